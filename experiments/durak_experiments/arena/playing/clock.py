"""Timing the agents' decisions."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_env import ViewBatch
from durak_experiments.arena.playing.entrants import Entrant


class Clock:
    """How long each entrant has thought, and which was asked last."""

    def __init__(self, entrants: Sequence[Entrant]) -> None:
        # Our own agents think in this thread, whose CPU time a busy machine does not stretch.
        self.readers = [
            time.thread_time if entrant.kind in ("built-in", "model") else time.perf_counter
            for entrant in entrants
        ]
        self.decisions: Counter[int] = Counter()
        self.seconds: defaultdict[int, float] = defaultdict(float)
        self.last: int | None = None

    def totals(self) -> list[tuple[int, int, float]]:
        return [(entrant, n, self.seconds[entrant]) for entrant, n in self.decisions.items()]


class Clocked:
    """An agent whose answers are timed."""

    def __init__(self, agent: Any, entrant: int, clock: Clock) -> None:
        self.agent, self._entrant, self._clock = agent, entrant, clock

    def act(self, view: Any) -> Any:
        return self._timed(self.agent.act, view, 1)

    def act_batch(self, views: ViewBatch) -> NDArray[np.int64]:
        return self._timed(self.agent.act_batch, views, len(views))

    def _timed(self, method: Any, argument: Any, decisions: int) -> Any:
        clock, now = self._clock, self._clock.readers[self._entrant]
        clock.last, start = self._entrant, now()
        answer = method(argument)
        clock.seconds[self._entrant] += now() - start
        clock.decisions[self._entrant] += decisions
        return answer
