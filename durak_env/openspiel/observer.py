"""What OpenSpiel shows a seat: its observation, or with perfect recall its information state."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyspiel
from numpy.typing import NDArray

from durak_env import checks
from durak_env.errors import RulesError, SettingError
from durak_env.game.layout import Layout
from durak_env.game.rules import Rules
from durak_env.openspiel import recall
from durak_env.openspiel.state import DurakState


class SpielObserver:
    """While the cards are being dealt, nobody looks."""

    def __init__(self, rules: Rules, kind: Any, parameters: Any) -> None:
        if parameters:
            raise SettingError(f"Durak's observers take no parameters, not {parameters}")
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise SettingError("Durak's observers show what is public and one seat's own cards")
        self._perfect_recall = kind.perfect_recall
        self.tensor: NDArray[np.float32] | None = None
        self.dict: dict[str, NDArray[np.float32]] = {}
        if not kind.perfect_recall:
            self._allocate({"observation": (Layout(rules).size,)})
        elif recall.fits(rules):
            self._allocate(recall.shapes(rules))

    def _allocate(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        for (name, shape), part in zip(
            shapes.items(), np.split(self.tensor, ends[:-1]), strict=True
        ):
            self.dict[name] = part.reshape(shape)

    def set_from(self, state: DurakState, player: int) -> None:
        course = state._course
        if self.tensor is None:
            # Deep CFR and others ask without checking, and would train on an empty one.
            raise RulesError(
                f"games by {course.rules} are too long for an information_state_tensor: it would "
                f"have {recall.size(course.rules):,} values, and may have {recall.MAX_SIZE:,}. "
                "Use a preset, a smaller deck or max_bouts, or else observation_tensor"
            )
        self.tensor[:] = 0
        if course.game is not None:
            self.dict["observation"][:] = course.observation(
                checks.integer("seat", player, 0, course.rules.players - 1)
            )
            if self._perfect_recall:
                recall.write(self.dict, course.rules, course.dealt[0], course.recall(player))

    def string_from(self, state: DurakState, player: int) -> str:
        course = state._course
        if course.game is None:
            return f"seat {player}, {len(course.dealt)} cards dealt"
        if self._perfect_recall:
            return course.recall(player)
        view = course.game.view(player)
        # The picture leaves out the discards' names and who has passed; the numbers do not.
        return f"seat {player} sees\n{view}\n{' '.join(map(str, view.observation().tolist()))}"
