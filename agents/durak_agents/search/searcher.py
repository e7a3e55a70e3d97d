"""The base of the agents that search."""

from typing import Generic, TypeVar

from durak_agents.seeded import DecisiveAgent
from durak_env import View

Found = TypeVar("Found")


class Searcher(DecisiveAgent, Generic[Found]):
    """Keeps its latest search, so that a move and its values cost one search and agree."""

    def reset(self, seed: int | None) -> None:
        """Start the random stream of `seed`, or a fresh one."""
        super().reset(seed)
        self._latest: tuple[object, Found] | None = None

    def _search(self, view: View) -> Found:
        raise NotImplementedError

    def _found(self, view: View) -> Found:
        question = view._now.tobytes(), view._clues.tobytes()
        if self._latest is None or question != self._latest[0]:
            self._latest = question, self._search(view)
        return self._latest[1]
