"""What OpenSpiel shows a seat: its observation, or with perfect recall its information state."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyspiel
from numpy.typing import NDArray

from durak_env import checks
from durak_env.errors import RulesError, SettingError
from durak_env.game.array import GameArray
from durak_env.game.layout import Layout
from durak_env.game.recall import PerfectRecall
from durak_env.game.rules import Rules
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
        present = {"observation": (Layout(rules).size,)}
        if not kind.perfect_recall:
            self._allocate(present)
        elif PerfectRecall.fits(rules):
            self._recall = PerfectRecall(rules)
            self._allocate(present | self._recall.shapes)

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
                f"games by {course.rules} are too long for an information_state_tensor, which "
                f"may recall {PerfectRecall.max_size:,} values. "
                "Use a preset, a smaller deck or max_bouts, or else observation_tensor"
            )
        self.tensor[:] = 0
        if course.game is not None:
            seat = checks.integer("seat", player, 0, course.rules.players - 1)
            self.dict["observation"][:] = course.observation(seat)
            if self._perfect_recall:
                games = GameArray.of([course.game])
                tokens, _ = games.tokens(games.all, np.array([seat]))
                self.tensor[-self._recall.size :] = self._recall.encode(tokens, seat)[0]

    def string_from(self, state: DurakState, player: int) -> str:
        course = state._course
        if course.game is None:
            return f"seat {player}, {len(course.dealt)} cards dealt"
        if self._perfect_recall:
            return course.recall(player)
        view = course.game.view(player)
        # The picture leaves out the discards' names and who has passed; the numbers do not.
        return f"seat {player} sees\n{view}\n{' '.join(map(str, view.observation().tolist()))}"
