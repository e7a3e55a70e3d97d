"""Users' own features, appended to the observation."""

import contextlib
from collections import UserDict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from durak_env import checks
from durak_env.errors import SettingError
from durak_env.game.game import Game
from durak_env.game.layout import Layout
from durak_env.game.rules import Rules
from durak_env.pickling import pickled

Fields = Mapping[str, NDArray[np.int64]]
FeatureFunction = Callable[[Fields], ArrayLike]


@pickled
class Observer:
    """Turns the engine's observations into what the user asked for.

    A feature function is given the seat's own fields and nothing else, so it cannot leak.
    """

    bounds: tuple[NDArray[np.float32], NDArray[np.float32]] | None = None  # if it declares them

    def __init__(self, rules: Rules, history: int, features: FeatureFunction | None) -> None:
        self.layout = Layout(rules, history)
        self.history = self.layout.history
        self.features = features
        self.width = 0
        if features is not None:
            check_callable("features", features)
            self._probe(rules)
        self.size = self.layout.size + self.width
        self.dtype = np.dtype(np.int8 if features is None else np.float32)

    def _probe(self, rules: Rules) -> None:
        """Learn the width, on batches of two sizes: swapped axes can fit one of them."""
        rows = np.stack([Game(rules, seed).view(0).observation(self.history) for seed in range(3)])
        values = self._compute(rows)
        self.width = values.shape[1]
        self.bounds = _declared_bounds(self.features, self.width)
        fewer = self._checked(rows[1:])
        repeats_itself = np.array_equal(values, self._checked(rows))  # Noise is no mistake.
        if repeats_itself and not np.allclose(values[1:], fewer, rtol=1e-2, atol=1e-3):
            raise SettingError(
                "features gives an observation other values in another batch, so it mixes games; "
                "compute each row from that row alone, and stack columns with axis=1"
            )

    def extend(self, observations: NDArray[np.int8]) -> NDArray[Any]:
        """A batch of observations with the features after them; itself if there are none."""
        if self.features is None:
            return observations
        if not len(observations):
            return np.empty((0, self.size), np.float32)
        return np.concatenate([observations, self._checked(observations)], 1, dtype=np.float32)

    def _checked(self, observations: NDArray[np.int8]) -> NDArray[np.float32]:
        values = self._compute(observations)
        if values.shape[1] != self.width:
            raise SettingError(
                f"features returned {values.shape[1]} columns after {self.width} before; "
                "it must always return the same number"
            )
        if self.bounds is not None:
            low, high = self.bounds
            if (outside := (values < low) | (values > high)).any():
                row, column = np.argwhere(outside)[0]
                raise SettingError(
                    f"features returned {values[row, column]:g} in column {column}, outside its "
                    f"bounds of {low[column]:g} to {high[column]:g}; widen them"
                )
        return values

    def _compute(self, observations: NDArray[np.int8]) -> NDArray[np.float32]:
        assert self.features is not None
        values = as_numbers("features", self.features(fields_of(self.layout, observations)))
        if values.shape[:1] != (len(observations),) or not values.size:
            raise SettingError(
                f"features must return one row for each of the {len(observations)} "
                f"observations that it is given, not the shape {values.shape}"
            )
        return values.reshape(len(observations), -1)


def _declared_bounds(function: Any, width: int) -> Any:
    """`function.bounds` as the least and the greatest value of each column, or None."""
    if (declared := getattr(function, "bounds", None)) is None:
        return None
    with contextlib.suppress(TypeError, ValueError):
        low, high = (np.full(width, np.asarray(bound, np.float32)) for bound in declared)
        if (low <= high).all():
            return low, high
    raise SettingError(
        "the bounds of features must be (low, high), each one number or one for each of its "
        f"{width} columns, not {checks.quoted(declared)}"
    )


class _WideFields(UserDict[str, NDArray[Any]]):
    """Gives `int64`, as arithmetic on `int8` wraps at 127. Only what is read is converted."""

    def __getitem__(self, name: str) -> NDArray[Any]:
        field = self.data[name]
        if getattr(field, "dtype", None) == np.int8:
            field = self.data[name] = field.astype(np.int64)
            field.flags.writeable = False
        return field


def fields_of(layout: Layout, observations: NDArray[np.int8]) -> Fields:
    """The named fields of a batch, read-only."""
    fields = _WideFields()
    fields.data = layout.split(observations)
    return fields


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
