"""What OpenSpiel shows a seat: its observation, or with perfect recall its information state."""

from typing import Any

import numpy as np
import pyspiel

from durak_env.errors import SettingError
from durak_env.game.layout import Layout
from durak_env.game.rules import Rules
from durak_env.openspiel.state import DurakState


class Observer:
    """An information state is text only. While the cards are being dealt, nobody looks."""

    def __init__(self, rules: Rules, kind: Any, parameters: Any) -> None:
        if parameters:
            raise SettingError(f"Durak's observers take no parameters, not {parameters}")
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise SettingError("Durak's observers show what is public and one seat's own cards")
        self._perfect_recall = kind.perfect_recall
        self._values = np.zeros(0 if kind.perfect_recall else Layout(rules).size, np.float32)
        self.tensor = None if kind.perfect_recall else self._values
        self.dict = {} if kind.perfect_recall else {"observation": self._values}

    def set_from(self, state: DurakState, player: int) -> None:
        if not self._perfect_recall:
            game = state._course.game
            self._values[:] = 0 if game is None else game.view(player).observation()

    def string_from(self, state: DurakState, player: int) -> str:
        course = state._course
        if course.game is None:
            return f"seat {player}, {len(course.dealt)} cards dealt"
        if self._perfect_recall:
            return course.recalled[player]
        view = course.game.view(player)
        # The picture leaves out the discards' names and who has passed; the numbers do not.
        return f"seat {player} sees\n{view}\n{' '.join(map(str, view.observation().tolist()))}"
