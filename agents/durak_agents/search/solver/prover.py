"""`Prover`: runs the compiled proof search in slices, within a budget, giving it room to work."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from durak_agents.search.budget import Deadline
from durak_agents.search.solver import proof
from durak_agents.search.solver.memo import ENTRY, move_entries
from durak_agents.search.solver.memory import MEMO, PATH, workspace
from durak_env import core
from durak_env.compiler import brief_kernel
from durak_env.pickling import pickled

SLACKS = 0, 1, 2, 3, 4, 6, proof.UNLIMITED

_SLICE = 2**15  # nodes: a few milliseconds
_MAX_ENTRIES = 2**22  # 128 MB
_MAX_FRAMES = 2**15
_MAX_ASSUMPTIONS = 2**20
_NODES_PER_ENTRY = 3


@brief_kernel
def bouts_played(positions: Any) -> int:
    return core.bout(positions[0]).number


@brief_kernel
def play(positions: Any, action: int) -> int:
    """Make a move in the one position; return the seat that is then to play, or -1."""
    core.play(positions[0], action)
    return core.to_play(positions[0])


@brief_kernel
def result(positions: Any, seat: int) -> int:
    """+1, 0 or -1, as the one position has ended for `seat`."""
    reward = core.reward(positions[0], seat)
    return (reward > 0) - (reward < 0)


class UndecidedError(Exception):
    """The budget ran out, or the answer lies further ahead than the search can look."""


@pickled
class Answer(NamedTuple):
    seat: int
    wins: bool | None  # None if the search gave up for lack of slack
    bout: int  # if the seat wins, it does so by the end of this many bouts of the game
    action: int  # a best one for the seat to play


@pickled
class Prover:
    """Answers questions about the positions of one game, and remembers what it has proved.

    A position is `positions[0]`: the game is not over there, and exactly two players are still in.
    """

    def __init__(self, nodes: int, seconds: float | None = None) -> None:
        self.nodes = 0
        self._work = workspace()
        self.allow(nodes, seconds)

    def allow(self, nodes: int, seconds: float | None) -> None:
        """Set the budget for the questions from now on."""
        self._budget, self._deadline = self.nodes + nodes, Deadline(seconds)

    def find_win(self, positions: Any, seats: Sequence[int], by_bout: int) -> Answer | None:
        """A win that one of `seats` can force, or None if it is proved that there is none."""
        for slack in SLACKS:
            for seat in seats:
                answer = self.can_win(positions, seat, by_bout, slack)
                if answer.wins:
                    return answer
                if answer.wins is False:
                    seats = [other for other in seats if other != seat]
        return None

    def can_win(self, positions: Any, seat: int, by_bout: int, slack: int) -> Answer:
        """Whether `seat` can force a win with so much `slack`."""
        horizon = min(by_bout, bouts_played(positions) + proof.MAX_BOUTS)
        proof.begin(self._work, positions, seat, horizon, slack)
        status = proof.OPEN
        while status >= proof.OPEN:
            if self.nodes >= self._budget or self._deadline.has_passed():
                raise UndecidedError
            if status == proof.OUT_OF_ROOM:
                self._lengthen_path()
            nodes = min(self._budget - self.nodes, self._room_in_memo(), _SLICE)
            status, bout, action, self.nodes = proof.resume(self._work, nodes)
        if status == proof.NOT_IN_TIME and horizon < by_bout:
            raise UndecidedError
        return Answer(seat, None if status == proof.GAVE_UP else status == proof.WINS, bout, action)

    def __setstate__(self, stored: dict[str, Any]) -> None:
        # The path is written anew for each question, and may be another engine's.
        work = list(stored["_work"])
        work[PATH] = core.empty(len(work[PATH]))
        vars(self).update(stored, _work=tuple(work))

    def _room_in_memo(self) -> int:
        """Grow the memo in step with the search, so that a small one stays in the cache."""
        memo = self._work[MEMO]
        if len(memo) == _MAX_ENTRIES:
            return _SLICE
        if self.nodes >= _NODES_PER_ENTRY * len(memo):
            old, memo = memo, np.zeros(min(4 * len(memo), _MAX_ENTRIES), ENTRY)
            move_entries(old, memo)
            self._work = (*self._work[:-1], memo)
        return _NODES_PER_ENTRY * len(memo) - self.nodes

    def _lengthen_path(self) -> None:
        question, path, frames, assumptions, memo = self._work
        if question["assumed"][0] == len(assumptions):
            assumptions = _doubled(assumptions, _MAX_ASSUMPTIONS)
        else:
            path, frames = _doubled(path, _MAX_FRAMES), _doubled(frames, _MAX_FRAMES)
        self._work = question, path, frames, assumptions, memo


def _doubled(array: Any, limit: int) -> Any:
    if len(array) >= limit:
        raise UndecidedError
    return np.frombuffer(bytearray(array.tobytes()) * 2, array.dtype)
