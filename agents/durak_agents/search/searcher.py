"""The base of the agents that search."""

from typing import Generic, TypeVar

from durak_agents.seeded import SeededAgent
from durak_env import Move, View

Found = TypeVar("Found")


class Searcher(SeededAgent, Generic[Found]):
    """Keeps its latest search, so that a move and its values cost one search and agree."""

    def reset(self, seed: int | None) -> None:
        """Start the random stream of `seed`, or a fresh one."""
        super().reset(seed)
        self._latest: tuple[object, Found] | None = None

    def act(self, view: View) -> Move:
        raise NotImplementedError

    def policy(self, view: View) -> dict[Move, float]:
        """1 for the move that `act` makes, and 0 for the others."""
        chosen = self.act(view)
        return {move: float(move == chosen) for move in view.legal_moves()}

    def _search(self, view: View) -> Found:
        raise NotImplementedError

    def _found(self, view: View) -> Found:
        question = view._now.tobytes(), view._clues.tobytes()
        if self._latest is None or question != self._latest[0]:
            self._latest = question, self._search(view)
        return self._latest[1]
