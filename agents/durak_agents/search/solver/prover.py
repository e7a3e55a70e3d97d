"""`Prover`: runs the compiled proof search in slices, within a budget, giving it room to work."""

from typing import Any, NamedTuple

import numpy as np

from durak_agents.search.budget import Deadline
from durak_agents.search.solver import proof
from durak_agents.search.solver.table import ENTRY, move_entries
from durak_env.engine.state import STATE, States

_SLICE = 2**16  # nodes: a few milliseconds
_MAX_ENTRIES = 2**22  # 128 MB
_MAX_FRAMES = 2**15
_MAX_ASSUMPTIONS = 2**20
W = np.array(
    [36, 10, 0, 0, -10, -8, -4, -8, -8, -4, 2, 12, 2, 100, -20, 0, 0, 0, 0, 0, 0, 10, 0, 0]
)


class UndecidedError(Exception):
    """The budget ran out, or the answer lies further ahead than the search can look."""


class Answer(NamedTuple):
    wins: bool
    bout: int  # if the seat wins, it does so by the end of this many bouts of the game
    action: int  # a best one for the seat to play


def workspace(entries: int = 2**11, frames: int = 2**7, assumptions: int = 2**8) -> proof.Workspace:
    """Empty arrays for `proof.ask` and `proof.prove`. `entries` is a power of two, at least 4.

    The table's entries hold for one game: the same rules and trump, and the same talon.
    """
    return (
        np.zeros(1, proof.QUESTION),
        np.empty(frames, STATE),
        np.empty(frames, proof.FRAME),
        np.empty(assumptions, proof.ASSUMPTION),
        np.zeros(entries, ENTRY),
        W,
    )


class Prover:
    """Answers questions about the positions of one game, and remembers what it has proved."""

    def __init__(self, nodes: int, seconds: float | None = None) -> None:
        self.nodes = 0
        self._budget, self._deadline = nodes, Deadline(seconds)
        self._work = workspace()

    def can_win(self, states: States, seat: int, by_bout: int) -> Answer:
        """Whether `seat` can force a win from `states[0]`, where two are still in."""
        horizon = min(by_bout, int(states["bouts"][0]) + proof.MAX_BOUTS)
        proof.begin(self._work, states, seat, horizon)
        status = proof.PAUSED
        while status not in (proof.YES, proof.NO):
            if self.nodes >= self._budget or self._deadline.has_passed():
                raise UndecidedError
            if status == proof.OUT_OF_ROOM:
                self._lengthen_path()
            nodes = min(self._budget - self.nodes, self._room_in_table(), _SLICE)
            status, bout, action, self.nodes = proof.resume(self._work, nodes)
        if status == proof.NO and bout < by_bout:
            raise UndecidedError
        return Answer(status == proof.YES, bout, action)

    def _room_in_table(self) -> int:
        """Grow the table in step with the search, so that a small one stays in the cache."""
        old = self._work[4]
        if len(old) == _MAX_ENTRIES:
            return _SLICE
        if self.nodes >= 2 * len(old):
            new = np.zeros(min(4 * len(old), _MAX_ENTRIES), ENTRY)
            move_entries(old, new)
            self._work = (*self._work[:4], new, W)
        return 2 * len(self._work[4]) - self.nodes

    def _lengthen_path(self) -> None:
        question, path, frames, assumptions, table, _ = self._work
        if question["assumed"][0] == len(assumptions):
            assumptions = _doubled(assumptions, _MAX_ASSUMPTIONS)
        else:
            path, frames = _doubled(path, _MAX_FRAMES), _doubled(frames, _MAX_FRAMES)
        self._work = question, path, frames, assumptions, table, W


def _doubled(array: Any, limit: int) -> Any:
    if len(array) >= limit:
        raise UndecidedError
    return np.frombuffer(bytearray(array.tobytes()) * 2, array.dtype)
