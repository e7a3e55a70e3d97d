"""Checks on plain arguments, made before anything reaches compiled code."""

import contextlib
import difflib
import secrets
from collections.abc import Iterable
from typing import Any

import numpy as np

from durak_env.errors import DurakError, SettingError

MAX_SEED = 2**64 - 1
_MAX_QUOTED = 200
_INTEGERS = int, np.integer  # `int | np.integer` would be built anew at every call.


def quoted(value: object) -> str:
    """`repr(value)` for an error message: short, even if the value is a megabyte."""
    try:
        text = repr(value)
    except (RecursionError, ValueError):  # Python will not write a number of 5,000 digits.
        return f"a huge {type(value).__name__}"
    return text if len(text) <= _MAX_QUOTED else f"{text[: _MAX_QUOTED - 3]}..."


def plain(value: Any) -> Any:
    """The Python number in a scalar of NumPy, torch or JAX. Anything else stays as it is."""
    if getattr(value, "ndim", None) == 0:
        # A JAX key has no number, and a traced value has none yet.
        with contextlib.suppress(AttributeError, RuntimeError, TypeError, ValueError):
            return value.item()
    return value


def is_integer(value: object) -> bool:
    """Whether `value` is a Python or NumPy integer. A bool is not."""
    return isinstance(value, _INTEGERS) and not isinstance(value, bool)


def integer(
    name: str, value: Any, low: int, high: int, error: type[DurakError] = SettingError
) -> int:
    """`value`, which may be a scalar of torch or JAX, as an int from `low` to `high`."""
    if type(value) is int and low <= value <= high:  # the usual case, on every hot path
        return value
    if not is_integer(value):
        value = plain(value)
    if not is_integer(value) or not low <= value <= high:
        raise error(f"{name} must be a whole number from {low} to {high:,}, not {quoted(value)}")
    return int(value)


def number(name: str, value: Any, low: float, high: float) -> float:
    """`value` as a float from `low` to `high`."""
    if (
        not (is_integer(value) or isinstance(value, float | np.floating))
        or not low <= value <= high
    ):
        raise SettingError(f"{name} must be a number from {low:g} to {high:g}, not {quoted(value)}")
    return float(value)


def seconds(name: str, value: Any, most: int) -> float:
    """`value` as a time limit."""
    if not (is_integer(value) or isinstance(value, float | np.floating)) or not 0 < value <= most:
        raise SettingError(
            f"{name} must be above 0 and at most {most:,} seconds, not {quoted(value)}"
        )
    return float(value)


def flag(name: str, value: Any, error: type[DurakError] = SettingError) -> bool:
    """`value` as a bool."""
    if not isinstance(value, bool | np.bool_):
        raise error(f"{name} must be True or False, not {quoted(value)}")
    return bool(value)


def choice(
    name: str, value: Any, choices: Iterable[str], error: type[DurakError] = SettingError
) -> str:
    """`value` as one of `choices`, in any letter case."""
    word = value.strip().lower() if isinstance(value, str) else None
    if word is None or word not in choices:
        raise error(unknown(name, value, choices))
    return word


def unknown(kind: str, value: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among `choices`."""
    names = list(choices)
    close = difflib.get_close_matches(value.lower(), names, n=1) if isinstance(value, str) else []
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return f"unknown {kind} {quoted(value)}{hint}; choose from: {', '.join(names)}"


def unreadable_version(what: object, version: object, newest: int) -> str:
    """The message for stored data in a format that this release does not know."""
    return (
        f"{what} has format version {quoted(version)}, and this release reads up to version "
        f"{newest}; if it is newer, upgrade durak-env"
    )


def seed(value: Any) -> int:
    """`value` as a seed. None draws a fresh one from the operating system."""
    return secrets.randbits(63) if value is None else integer("seed", value, 0, MAX_SEED)
