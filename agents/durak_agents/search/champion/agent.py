"""`champion`, as an agent."""

import copy
import functools
import os
from typing import Any

import numpy as np

from durak_agents.evaluator import Evaluator
from durak_agents.loading.load import load
from durak_agents.networks import choice, restless
from durak_agents.networks.agent import own_evaluator
from durak_agents.networks.model import Model
from durak_agents.networks.pretrained import pretrained
from durak_agents.search.budget import checked_seconds, checked_work
from durak_agents.search.champion.endgame import Endgame, is_open
from durak_agents.search.champion.late import LateLookahead
from durak_agents.search.champion.lookahead import Lookahead
from durak_agents.search.champion.playouts import Playouts
from durak_agents.search.ismcts import IsmctsAgent
from durak_agents.search.searcher import Searcher
from durak_agents.search.solver.solution import solve
from durak_agents.search.worlds import holder_shares, require_view
from durak_agents.seeded import moves_to_choose
from durak_agents.user_code import code
from durak_env import AgentError, Card, Move, Rules, SettingError, View, checks
from durak_env.pickling import pickled

WORLDS = 72
MAX_WORLDS = 10**8
_ITERATIONS_PER_WORLD = 10
_BELIEF_WORLDS = 4000
_RELEASED_SWEEPS = 6  # The moves of a champion with its own network depend on this way of dealing.


@functools.cache
def _own_evaluator(name: str) -> Evaluator:
    # The search makes up for house rules that the network never met, so they are no news here.
    model = pretrained(name)
    return own_evaluator(model)(model, strict=False, warn=False)


def _evaluator_of(model: Any, settings: dict[str, Any]) -> Evaluator:
    if isinstance(model, str) and code.is_reference(model) and not settings:
        found = code.import_object(model, AgentError)
        with code.reported_as(AgentError, f"cannot create {model}"):
            found = found() if isinstance(found, type) else found
    elif isinstance(model, str | os.PathLike):
        found = load(model, **settings)
    elif settings:
        raise SettingError(f"{' and '.join(settings)} can be set only for a model that is named")
    else:
        found = model
    evaluator = found if isinstance(found, Evaluator) else getattr(found, "evaluator", None)
    if not isinstance(evaluator, Evaluator) or isinstance(evaluator, type):
        raise SettingError(
            f"champion cannot search with {checks.quoted(model)}; as its model give a run folder, "
            "a model file, or an object with priors(views)"
        )
    return evaluator


@pickled
class ChampionAgent(Searcher[Move]):
    """Plays as its network does unless playouts find better, and solves the endgame.

    A move gets up to `worlds` deals of the hidden cards or `seconds` of time, whichever ends
    first. `model` is a run folder, a model file or an `Evaluator`; `features`, `strict` and
    `trust_agents` are that model's settings. Without one it uses `net`, and `ismcts` takes its
    place where that cannot judge: with another deck, or in teams.
    """

    _default_model = "net-v1"
    _lookahead: type[Lookahead] = Lookahead
    _nodes_per_world = 5000
    _evaluator: Any = None

    def __init__(
        self,
        worlds: int | None = None,
        seconds: float | None = None,
        model: Evaluator | str | os.PathLike[str] | None = None,
        features: Any = None,
        strict: bool | None = None,
        trust_agents: bool | None = None,
    ) -> None:
        super().__init__()
        self._seconds = checked_seconds(seconds)
        self._worlds = checked_work("worlds", worlds, WORLDS, MAX_WORLDS, seconds)
        given = {"features": features, "strict": strict, "trust_agents": trust_agents}
        settings = {name: value for name, value in given.items() if value is not None}
        if model is not None or settings:
            self._evaluator = _evaluator_of(model, settings)

    def check(self, rules: Rules) -> None:
        """Raise if its `model` was made for other rules."""
        if callable(getattr(self._evaluator, "check", None)):
            self._evaluator.check(rules)

    def outside_rules(self, rules: Rules) -> str | None:
        """If its network was not trained on `rules`, a sentence that says how they differ."""
        if self._evaluator is not None:
            model = getattr(self._evaluator, "model", None)
            return model.outside_rules(rules) if isinstance(model, Model) else None
        mismatch = pretrained(self._default_model).outside_rules(rules)
        return mismatch if self._playouts(rules) else f"{mismatch}, so ismcts played in its place"

    def _playouts(self, rules: Rules) -> Playouts | None:
        if self._evaluator is not None:
            self.check(rules)
            return Playouts(self._evaluator, _RELEASED_SWEEPS if self._is_given_own else None)
        model = pretrained(self._default_model)
        if not model.can_read(rules) or (rules.teams and not any(r.teams for r in model.rules)):
            return None
        return Playouts(_own_evaluator(self._default_model), _RELEASED_SWEEPS)

    @functools.cached_property
    def _is_given_own(self) -> bool:
        """Whether the `model` that it was given is its own network, with its belief untouched."""
        given, own = self._evaluator, pretrained(self._default_model)
        if type(given) is not own_evaluator(own) or "belief" in vars(given):
            return False
        theirs = given.model.weights
        return all(np.array_equal(theirs.get(name, ()), each) for name, each in own.weights.items())

    def __deepcopy__(self, memo: dict[int, Any]) -> "ChampionAgent":
        """Each seat's copy shares the evaluator, which keeps no state and can be large."""
        twin = copy.copy(self)
        vars(twin)["_won"] = copy.deepcopy(self._won, memo)
        return twin

    def reset(self, seed: int | None) -> None:
        """Start a game with the random stream of `seed`, or a fresh one."""
        super().reset(seed)
        self._won: Endgame | None = None

    def act(self, view: View) -> Move:
        moves = moves_to_choose(view)
        self.check(view.rules)
        return self._found(view) if moves[1:] else moves[0]

    def values(self, view: View) -> dict[Move, float]:
        """The seat's expected reward after each legal move: proved, or else from playouts."""
        moves, seconds = moves_to_choose(view), self._seconds
        most = max(view.rules.rewards(0))  # the reward of one who has not lost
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
        if not (playouts := self._playouts(view.rules)):
            return self._stand_in(None).belief(view)
        return holder_shares(view, playouts.sampler(view, self._key(view)), _BELIEF_WORLDS)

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
        if playouts := self._playouts(view.rules):
            return self._lookahead(playouts, view, self._key(view), self._worlds, seconds).ranking()
        return list(map(view.rules.action, self._stand_in(seconds).ranking(view)))

    def _estimates(self, view: View, seconds: float | None) -> dict[Move, float]:
        if playouts := self._playouts(view.rules):
            found = self._lookahead(playouts, view, self._key(view), self._worlds, seconds).values()
            return {view.rules.move(action): value for action, value in found.items()}
        return self._stand_in(seconds).values(view)

    def _solver_budget(self) -> tuple[int, float | None]:
        return self._worlds * self._nodes_per_world, self._seconds and self._seconds / 3

    def _stand_in(self, seconds: float | None) -> IsmctsAgent:
        agent = IsmctsAgent(self._worlds * _ITERATIONS_PER_WORLD, seconds)
        agent.reset(self._seed % 2**64)
        return agent


@pickled
class ChampionAgentV2(ChampionAgent):
    """The same search around `net-v2`."""

    _default_model = "net-v2"


@pickled
class ChampionAgentV3(ChampionAgent):
    """Plays as `net-v3` does early in a game. Late, it searches lines that end in solved duels.

    The settings are those of the earlier versions. It needs no stand-in for any deck or table.
    """

    _default_model = "net-v3"
    _lookahead = LateLookahead
    _nodes_per_world = 10_000

    def _search(self, view: View) -> Move:
        won, best = self._won, super()._search(view)
        if view.bouts <= restless.CALM_BOUTS or self._won is not won:  # A proved win has an end.
            return best
        playouts: Any = self._playouts(view.rules)
        actions, logits = playouts.logits(view)
        rows, keys = np.zeros_like(actions), np.array([self._key(view) >> 1])
        chances = restless.chances(logits.astype(np.float32), rows, 0.0, view)
        return view.rules.move(actions[choice.draw(chances, rows, keys)[0]])
