"""Users' own rewards, computed between one decision of a seat and its next."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from durak_env.batch.features import Fields, as_numbers, check_callable, fields_of
from durak_env.errors import SettingError
from durak_env.game.actions import Indices
from durak_env.game.array import Bytes
from durak_env.game.layout import Layout
from durak_env.pickling import pickled

RewardFunction = Callable[[Fields, Fields, NDArray[np.float32]], ArrayLike]


@pickled
class Shaper:
    """Remembers what each seat of each game saw at its last decision."""

    def __init__(self, function: RewardFunction, layout: Layout, games: int, seats: int) -> None:
        check_callable("reward", function)
        self._function, self._layout = function, layout
        self._last = np.zeros((games, seats, layout.size), np.int8)
        self._has_decided = np.zeros((games, seats), bool)

    def forget(self, which: Indices) -> None:
        """These games have started anew."""
        self._has_decided[which] = False

    def rewards(
        self, which: Indices, seats: Indices, after: Bytes, results: ArrayLike = 0.0
    ) -> NDArray[np.float32]:
        """The rewards of seats that now see `after`. One yet to decide gets its true result."""
        rewards = np.full(len(which), results, np.float32)
        rows = np.flatnonzero(self._has_decided[which, seats])
        if len(rows):
            before = fields_of(self._layout, self._last[which[rows], seats[rows]])
            returned = self._function(before, fields_of(self._layout, after[rows]), rewards[rows])
            shaped = as_numbers("reward", returned)
            if shaped.shape != rows.shape:
                raise SettingError(
                    f"reward must return one number for each of the {len(rows)} rows "
                    f"that it is given, not the shape {shaped.shape}"
                )
            rewards[rows] = shaped
        self._last[which, seats] = after
        self._has_decided[which, seats] = True
        return rewards
