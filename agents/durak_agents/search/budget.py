"""A search's allowance of work and time."""

import math
import time
from typing import Any

from durak_env import checks
from durak_env.pickling import pickled

MAX_SECONDS = 10**6


def checked_seconds(seconds: Any) -> float | None:
    """`seconds` as a time limit, or None for none."""
    return None if seconds is None else checks.seconds("seconds", seconds, MAX_SECONDS)


def checked_work(name: str, given: Any, default: int, most: int, seconds: float | None) -> int:
    """The count of work to allow. A limit of time that is given alone is the only limit."""
    if given is None:
        given = default if seconds is None else most
    return checks.integer(name, given, 1, most)


@pickled
class Deadline:
    """A moment `seconds` from now, or never.

    Searches call their kernels in short slices and look at it in between, which is also when
    Python notices Ctrl-C.
    """

    def __init__(self, seconds: float | None) -> None:
        self._moment = math.inf if seconds is None else time.perf_counter() + seconds

    def has_passed(self) -> bool:
        return time.perf_counter() >= self._moment
