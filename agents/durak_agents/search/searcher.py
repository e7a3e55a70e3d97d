"""The base of the agents that search."""

from typing import Generic, TypeVar

from durak_agents.seeded import DecisiveAgent
from durak_env import View, core
from durak_env.locking import exclusive

Found = TypeVar("Found")


class Searcher(DecisiveAgent, Generic[Found]):
    """Keeps its latest search, so that a move and its values cost one search and agree."""

    def reset(self, seed: int | None) -> None:
        """Start the random stream of `seed`, or a fresh one."""
        super().reset(seed)
        self._latest: tuple[object, Found] | None = None

    def _key(self, view: View) -> int:
        """The seed of a search. It does not depend on the searches before it."""
        return core.derive(self._seed, view.moves_made) % 2**64

    def _search(self, view: View) -> Found:
        raise NotImplementedError

    @exclusive
    def _found(self, view: View) -> Found:
        question = view.sampler(0).tobytes()  # all that a search can know
        if self._latest is None or question != self._latest[0]:
            self._latest = question, self._search(view)
        return self._latest[1]
