"""`champion`, as an agent."""

import copy
import functools
import os
from typing import Any

import numpy as np

from durak_agents.evaluator import CheckedEvaluator, Evaluator
from durak_agents.loading.load import load
from durak_agents.networks import choice
from durak_agents.networks.evaluator import NetworkEvaluator
from durak_agents.networks.model import Model
from durak_agents.networks.pretrained import pretrained
from durak_agents.search.budget import checked_seconds, checked_work
from durak_agents.search.champion.endgame import Endgame, is_open
from durak_agents.search.champion.lookahead import Lookahead
from durak_agents.search.champion.versions import VERSIONS, Version
from durak_agents.search.ismcts import IsmctsAgent
from durak_agents.search.searcher import Searcher
from durak_agents.search.solver.solution import solve
from durak_agents.search.worlds import holder_shares, require_view
from durak_agents.seeded import moves_to_choose
from durak_agents.user_code import code
from durak_env import AgentError, Card, Move, Rules, SettingError, View, checks
from durak_env.pickling import pickled

MAX_WORLDS = 10**8
_BELIEF_WORLDS = 4000


@functools.cache
def _own_evaluator(name: str) -> Evaluator:
    # The search makes up for house rules that the network never met, so they are no news here.
    return NetworkEvaluator(pretrained(name), strict=False, warn=False)


def _evaluator_of(model: Any, settings: dict[str, Any]) -> Evaluator:
    if isinstance(model, str) and code.is_reference(model):
        found = code.import_object(model, AgentError)
        if isinstance(found, type):
            with code.reported_as(AgentError, f"cannot create {model}"):
                found, settings = found(**settings), {}
    elif isinstance(model, str | os.PathLike):
        found, settings = load(model, **settings), {}
    else:
        found = model
    for name in settings:
        unknown = checks.unknown("setting of champion:", name, ("worlds", "seconds", "model"))
        raise SettingError(f"{unknown}; any other can be set only for a model that is named")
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
    first. `model` is a run folder, a model file or an `Evaluator`; any other settings, such as
    `network` or `features`, are that model's. Without one it uses the `net` of its `version`, and
    `ismcts` takes its place where that cannot judge: for the first two, another deck or teams.
    """

    _version = "champion-v1"
    _evaluator: Any = None

    def __init__(
        self,
        version: str,
        /,
        worlds: int | None = None,
        seconds: float | None = None,
        model: Evaluator | str | os.PathLike[str] | None = None,
        **model_settings: Any,
    ) -> None:
        super().__init__()
        self._version, self._seconds = version, checked_seconds(seconds)
        self._worlds = checked_work("worlds", worlds, self._settings.worlds, MAX_WORLDS, seconds)
        settings = {name: value for name, value in model_settings.items() if value is not None}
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
        mismatch = pretrained(self._settings.network).outside_rules(rules)
        return mismatch if self._judge(rules) else f"{mismatch}, so ismcts played in its place"

    @property
    def _settings(self) -> Version:
        return VERSIONS[self._version]

    def _judge(self, rules: Rules) -> CheckedEvaluator | None:
        """Its evaluator, unless that is its own and cannot read games by these rules."""
        if self._evaluator is not None:
            self.check(rules)
            return CheckedEvaluator(self._evaluator)
        model = pretrained(self._settings.network)
        if not model.can_read(rules) or (rules.teams and not any(r.teams for r in model.rules)):
            return None
        return CheckedEvaluator(_own_evaluator(self._settings.network))

    def _sampler(self, judge: CheckedEvaluator, view: View) -> Any:
        """Deals the hidden cards by the evaluator's belief, or else evenly."""
        if (odds := judge.odds(view)) is None:
            return view.sampler(self._key(view))
        sweeps = self._settings.sweeps if self._has_own_network else None
        return view.sampler(self._key(view), odds=odds, sweeps=sweeps)

    @functools.cached_property
    def _has_own_network(self) -> bool:
        """Also if that was given as its `model`, with the belief untouched."""
        given, own = self._evaluator, pretrained(self._settings.network)
        if type(given) is not NetworkEvaluator or "belief" in vars(given):
            return given is None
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
        if not (judge := self._judge(view.rules)):
            return self._stand_in(None).belief(view)
        return holder_shares(view, self._sampler(judge, view), _BELIEF_WORLDS)

    def _search(self, view: View) -> Move:
        endgame, seconds = None, self._seconds
        if is_open(view):
            nodes, seconds = self._solver_budget()  # Each of three steps has a third of the time.
            endgame = Endgame(view, nodes, seconds, self._won)
            if endgame.winning_action is not None:
                self._won = endgame
                return view.rules.move(endgame.winning_action)
        judge = self._judge(view.rules)
        if judge and self._settings.breaks_cycles and view.bouts > choice.CALM_BOUTS:
            actions, logits = judge.log_priors(view)
            rows, keys = np.zeros_like(actions), np.array([self._key(view) >> 1])
            chances = choice.anti_cycling_chances(logits.astype(np.float32), rows, 0.0, view)
            return view.rules.move(actions[choice.draw(chances, rows, keys)[0]])
        if judge:
            ranking = self._lookahead(judge, view, seconds).ranking()
        else:
            ranking = list(map(view.rules.action, self._stand_in(seconds).ranking(view)))
        # Where no win is proved, the best hope is the move after which the network does best.
        return view.rules.move(endgame.first_safe(ranking) if endgame else ranking[0])

    def _estimates(self, view: View, seconds: float | None) -> dict[Move, float]:
        if judge := self._judge(view.rules):
            found = self._lookahead(judge, view, seconds).values()
            return {view.rules.move(action): value for action, value in found.items()}
        return self._stand_in(seconds).values(view)

    def _lookahead(self, judge: CheckedEvaluator, view: View, seconds: float | None) -> Lookahead:
        sampler = functools.partial(self._sampler, judge, view)
        settings = self._settings.for_rules(view.rules)
        return Lookahead(settings, judge, view, sampler, self._worlds, seconds)

    def _solver_budget(self) -> tuple[int, float | None]:
        return self._worlds * self._settings.nodes_per_world, self._seconds and self._seconds / 3

    def _stand_in(self, seconds: float | None) -> IsmctsAgent:
        agent = IsmctsAgent(self._worlds * self._settings.iterations_per_world, seconds)
        agent.reset(self._seed % 2**64)
        return agent
