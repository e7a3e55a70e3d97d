"""`ismcts`: information-set Monte Carlo tree search, as an agent."""

from typing import NamedTuple

import numpy as np

from durak_agents.search.budget import Deadline, checked_seconds, checked_work
from durak_agents.search.searcher import Searcher
from durak_agents.search.tree import NO_NODE, NODE, ROOT, grow
from durak_agents.search.worlds import uniform_belief
from durak_agents.seeded import moves_to_choose
from durak_env import Card, Move, View, core
from durak_env.pickling import pickled

ITERATIONS = 1000
MAX_ITERATIONS = 10**9
_MAX_NODES = 2**22  # 128 MB, touched only as the tree grows
_SLICE = 64


@pickled
class _MoveStatistics(NamedTuple):
    visits: int
    value: float


@pickled
class IsmctsAgent(Searcher[dict[Move, _MoveStatistics]]):
    """Searches one tree over many deals of the hidden cards, and plays its most visited move.

    A move gets `iterations` playouts or `seconds` of time, whichever ends first; 1,000 playouts
    if neither is given. Without `seconds`, the move is a fixed function of the seed and the view.
    """

    def __init__(self, iterations: int | None = None, seconds: float | None = None) -> None:
        super().__init__()
        self._seconds = checked_seconds(seconds)
        self._iterations = checked_work(
            "iterations", iterations, ITERATIONS, MAX_ITERATIONS, seconds
        )

    def act(self, view: View) -> Move:
        moves = moves_to_choose(view)
        return self.ranking(view)[0] if moves[1:] else moves[0]

    def values(self, view: View) -> dict[Move, float]:
        """The seat's mean reward in the playouts that began with each legal move."""
        moves, statistics = moves_to_choose(view), self._found(view)
        return {move: statistics[move].value for move in moves}

    def belief(self, view: View) -> dict[Card, tuple[float, ...]]:
        """For each card that the seat has not seen: the chance of each seat, then of the talon."""
        return uniform_belief(view, self._seed)

    def ranking(self, view: View) -> list[Move]:
        """The legal moves, the most visited first."""
        return sorted(moves_to_choose(view), key=self._found(view).__getitem__, reverse=True)

    def _search(self, view: View) -> dict[Move, _MoveStatistics]:
        deadline = Deadline(self._seconds)
        sampler, worlds = view.sampler(self._key(view)), core.empty(1)
        # Every move is tried once, however small the budget.
        left = max(self._iterations, len(view.legal_moves()))
        tree, size = np.empty(min(8 * left + 1024, _MAX_NODES), NODE), 1
        tree[ROOT] = 0
        while left:
            size = grow(tree, size, sampler, worlds, min(left, _SLICE))
            left = 0 if deadline.has_passed() else max(left - _SLICE, 0)

        statistics, child = {}, tree[ROOT]["child"]
        while child != NO_NODE:
            rewards, visits, _, _, _, child, action, _ = tree[child].item()
            statistics[view.rules.move(action)] = _MoveStatistics(visits, rewards / visits)
        return statistics
