"""The agent whose opinion stands behind hints, beliefs and analysis."""

import contextlib
import math
import statistics
from collections.abc import Iterator, Mapping
from typing import Any, Self

from durak_agents.internal.names import builtin, reported_as
from durak_env import AgentError, AgentLike, Card, Move, Player, Rules, View, checks
from durak_env.secrecy import hashed_seeds
from durak_experiments.arena.playing.entrants import Entrant

OPINIONS = 5


def strongest() -> str:
    """The default opponent and adviser. The built-in agents are listed weakest first."""
    return next(reversed(builtin.NEWEST))


@contextlib.contextmanager
def own_player(agent: AgentLike, rules: Rules) -> Iterator[Player]:
    """A player that no other game shares. What was loaded or copied for it is closed afterwards."""
    with contextlib.closing(Player(agent, rules)) as given:
        player = given.another()
    try:
        yield player
    finally:
        if player.agent is not given.agent and player.offers("close"):
            player.agent.close()


class Adviser:
    """Asks an agent, and checks its answers. The same view always gets the same answer."""

    def __init__(self, agent: AgentLike | None, rules: Rules, seed: int = 0) -> None:
        agent = strongest() if agent is None else agent
        self.name = Player.name_of(agent)
        seed, self._closing = checks.seed(seed), contextlib.ExitStack()
        self._seeds = [(seed * OPINIONS + number) % checks.MAX_SEED for number in range(OPINIONS)]
        if not Entrant.of(agent).is_ours:  # The game may have been dealt by the same seed.
            self._seeds = hashed_seeds(seed, [()], OPINIONS)[0].tolist()
        self._player = self._closing.enter_context(own_player(agent, rules))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._closing.close()

    def offers(self, method: str) -> bool:
        return self._player.offers(method)

    def require(self, method: str) -> None:
        if not self.offers(method):
            raise AgentError(
                f"{self.name} cannot advise, since it has no {method}(view); "
                f"choose an adviser that searches, such as {strongest()}"
            )

    def values(self, view: View) -> dict[Move, float]:
        """The seat's expected reward after each legal move: the median of a few opinions.

        A search may drop a sound move after a few unlucky playouts, and call it a blunder.
        """
        opinions = [self._opinion(view, number) for number in range(2)]
        if opinions[0] != opinions[1]:
            opinions += [self._opinion(view, number) for number in range(2, OPINIONS)]
        return {move: statistics.median(o[move] for o in opinions) for move in opinions[0]}

    def _opinion(self, view: View, number: int) -> dict[Move, float]:
        given = self._ask("values", view, number)
        try:
            by_action = {view.rules.action(move): float(value) for move, value in given.items()}
            values = {move: by_action[view.rules.action(move)] for move in view.legal_moves()}
        except (KeyError, TypeError, ValueError):
            values = {}
        if not values or not all(map(math.isfinite, values.values())):
            raise AgentError(f"{self.name}'s values(view) must give each legal move a number")
        return values

    def belief(self, view: View) -> Mapping[Card, tuple[float, ...]]:
        """For each card that the seat cannot place: the chance of each seat, then of the talon."""
        given, places = self._ask("belief", view), view.rules.players + 1
        try:
            # In the deck's order, whatever the adviser's.
            belief = {c: tuple(map(float, given[c])) for c in view.rules.cards if c in given}
        except (TypeError, ValueError):
            belief = {}
        if len(belief) < len(given) or not all(
            len(chances) == places and all(map(math.isfinite, chances))
            for chances in belief.values()
        ):
            raise AgentError(f"{self.name}'s belief(view) must map Cards to {places} numbers each")
        return belief

    def _ask(self, method: str, view: View, number: int = 0) -> Mapping[Any, Any]:
        self.require(method)
        with reported_as(AgentError, f"{self.name}'s {method}(view) failed"):
            self._player.reset(self._seeds[number])
            return dict(getattr(self._player.agent, method)(view))
