"""`champion`, as an agent."""

import functools

from durak_agents.networks.pretrained import pretrained
from durak_agents.search.budget import checked_seconds, checked_work
from durak_agents.search.champion.belief import LikelyWorlds
from durak_agents.search.champion.endgame import Endgame, is_open
from durak_agents.search.champion.lookahead import Lookahead
from durak_agents.search.champion.playouts import Playouts
from durak_agents.search.ismcts import IsmctsAgent
from durak_agents.search.searcher import Searcher
from durak_agents.search.solver.solution import solve
from durak_agents.search.worlds import holder_shares, require_view
from durak_agents.seeded import moves_to_choose
from durak_env import Card, Move, Rules, View
from durak_env.engine.randomness import derive

WORLDS = 72
MAX_WORLDS = 10**8
_NODES_PER_WORLD = 5000
_ITERATIONS_PER_WORLD = 10
_BELIEF_WORLDS = 4000


@functools.lru_cache(maxsize=32)
def _playouts(model_name: str, rules: Rules) -> Playouts | None:
    model = pretrained(model_name)
    return Playouts(model, rules) if model.can_read(rules) else None


class ChampionAgent(Searcher[Move]):
    """Plays as `net` does unless playouts find better, and solves the endgame.

    A move gets up to `worlds` deals of the hidden cards or `seconds` of time, whichever ends
    first. With a deck that the network cannot read, `ismcts` takes its place.
    """

    _model_name = "net-v1"

    def __init__(self, worlds: int | None = None, seconds: float | None = None) -> None:
        super().__init__()
        self._seconds = checked_seconds(seconds)
        self._worlds = checked_work("worlds", worlds, WORLDS, MAX_WORLDS, seconds)

    def reset(self, seed: int | None) -> None:
        """Start a game with the random stream of `seed`, or a fresh one."""
        super().reset(seed)
        self._won: Endgame | None = None

    def act(self, view: View) -> Move:
        moves = moves_to_choose(view)
        return self._found(view) if moves[1:] else moves[0]

    def values(self, view: View) -> dict[Move, float]:
        """The seat's expected reward after each legal move: proved, or else from playouts."""
        moves, seconds = moves_to_choose(view), self._seconds
        most = 1 / (view.rules.players - 1)  # the reward of one who is not the durak
        values: dict[Move, float] = {}
        if is_open(view):
            nodes, seconds = self._solver_budget()
            solution = solve(view.sample_game(0), nodes=nodes, seconds=seconds)
            values = {move: value for move, value in solution.values.items() if value is not None}
            most = most if solution.value is None else min(most, solution.value)
        if len(values) < len(moves):
            values = self._estimates(view, seconds) | values
        return {move: float(min(max(values[move], -1), most)) for move in moves}

    def belief(self, view: View) -> dict[Card, tuple[float, ...]]:
        """For each card that the seat has not seen: the chance of each seat, then of the talon."""
        require_view(view)
        if not (playouts := _playouts(self._model_name, view.rules)):
            return self._stand_in(None).belief(view)
        source = LikelyWorlds(playouts.network, view, playouts.decision(view), self._key(view))
        return holder_shares(view, source.draw(_BELIEF_WORLDS))

    def _search(self, view: View) -> Move:
        if not is_open(view):
            return view.rules.move(self._ranking(view, self._seconds)[0])
        nodes, seconds = self._solver_budget()  # Each of the three steps has a third of the time.
        endgame = Endgame(view, nodes, seconds, self._won)
        if endgame.winning_action is not None:
            self._won = endgame
            return view.rules.move(endgame.winning_action)
        # Where no win is proved, the best hope is the move after which the network does best.
        return view.rules.move(endgame.first_safe(self._ranking(view, seconds)))

    def _ranking(self, view: View, seconds: float | None) -> list[int]:
        if playouts := _playouts(self._model_name, view.rules):
            return Lookahead(playouts, view, self._key(view), self._worlds, seconds).ranking()
        return list(map(view.rules.action, self._stand_in(seconds)._ranking(view)))

    def _estimates(self, view: View, seconds: float | None) -> dict[Move, float]:
        if playouts := _playouts(self._model_name, view.rules):
            found = Lookahead(playouts, view, self._key(view), self._worlds, seconds).values()
            return {view.rules.move(action): value for action, value in found.items()}
        return self._stand_in(seconds).values(view)

    def _solver_budget(self) -> tuple[int, float | None]:
        return self._worlds * _NODES_PER_WORLD, self._seconds and self._seconds / 3

    def _key(self, view: View) -> int:
        return derive(self._seed, len(view._actions))

    def _stand_in(self, seconds: float | None) -> IsmctsAgent:
        agent = IsmctsAgent(self._worlds * _ITERATIONS_PER_WORLD, seconds)
        agent.reset(self._seed % 2**64)
        return agent


class ChampionAgentV2(ChampionAgent):
    """The same search around `net-v2`."""

    _model_name = "net-v2"
