"""Users' own features, appended to the observation."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from durak_env.errors import SettingError
from durak_env.game.game import Game
from durak_env.game.layout import Layout
from durak_env.game.rules import Rules

Fields = Mapping[str, NDArray[np.int8]]
FeatureFunction = Callable[[Fields], ArrayLike]


class Observer:
    """Turns the engine's observations into what the user asked for.

    A feature function is given the seat's own fields and nothing else, so it cannot leak.
    """

    def __init__(self, rules: Rules, history: int, features: FeatureFunction | None) -> None:
        self.layout = Layout(rules, history)
        self.history = self.layout.history
        self.features = features
        self.width = 0
        if features is not None:
            check_callable("features", features)
            # Three rows, so that a function which mixes up its axes is caught here.
            probe = [Game(rules, seed).view(0).observation(history) for seed in range(3)]
            self.width = self._compute(np.stack(probe)).shape[1]
        self.size = self.layout.size + self.width
        self.dtype = np.dtype(np.int8 if features is None else np.float32)

    def extend(self, observations: NDArray[np.int8]) -> NDArray[Any]:
        """A batch of observations with the features after them; itself if there are none."""
        if self.features is None:
            return observations
        if not len(observations):
            return np.empty((0, self.size), np.float32)
        values = self._compute(observations)
        if values.shape[1] != self.width:
            raise SettingError(
                f"features returned {values.shape[1]} columns after {self.width} before; "
                "it must always return the same number"
            )
        return np.concatenate([observations, values], axis=1, dtype=np.float32)

    def _compute(self, observations: NDArray[np.int8]) -> NDArray[np.float32]:
        assert self.features is not None
        values = as_numbers("features", self.features(fields_of(self.layout, observations)))
        if values.shape[:1] != (len(observations),) or not values.size:
            raise SettingError(
                f"features must return one row for each of the {len(observations)} "
                f"observations that it is given, not the shape {values.shape}"
            )
        return values.reshape(len(observations), -1)


def fields_of(layout: Layout, observations: NDArray[np.int8]) -> Fields:
    """The named fields of a batch, read-only."""
    frozen = observations.view()
    frozen.flags.writeable = False
    return layout.split(frozen)


def check_callable(name: str, function: object) -> None:
    if not callable(function):
        raise SettingError(f"{name} must be a function over a batch, not {function!r}")


def as_numbers(name: str, returned: Any) -> NDArray[np.float32]:
    """What the user's function `name` returned, as finite float32."""
    try:
        values = np.asarray(returned, np.float32)
    except (TypeError, ValueError) as error:
        raise SettingError(f"{name} must return an array of numbers: {error}") from None
    if returned is None or not np.isfinite(values).all():
        what = "None" if returned is None else "NaN or infinity"
        raise SettingError(f"{name} returned {what}; it must return finite numbers")
    return values
