"""`DurakGame`: the facts that OpenSpiel wants about a set of rules."""

from collections.abc import Mapping
from typing import Any

import pyspiel

from durak_env.engine.state import MAX_PLAYERS
from durak_env.errors import PositionError, RulesError
from durak_env.game.game import Game
from durak_env.game.length import most_moves, most_moves_in_bout
from durak_env.game.recall import PerfectRecall
from durak_env.game.rules import Rules, resolve_rules
from durak_env.openspiel.observer import SpielObserver
from durak_env.openspiel.parameters import DEFAULTS, from_parameters, to_parameters
from durak_env.openspiel.state import DurakState
from durak_env.pickling import pickled

_LONGEST = 2**30  # OpenSpiel adds to the length in 32 bits.


def _game_type(has_tensor: bool) -> Any:
    return pyspiel.GameType(
        short_name="durak",
        long_name="Durak",
        dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
        chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
        utility=pyspiel.GameType.Utility.ZERO_SUM,
        reward_model=pyspiel.GameType.RewardModel.TERMINAL,
        max_num_players=MAX_PLAYERS,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=has_tensor,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=DEFAULTS,
    )


GAME_TYPE = _game_type(has_tensor=False)  # that of the default rules


@pickled
class DurakGame(pyspiel.Game):
    """What `pyspiel.load_game("durak", parameters)` returns. `rules` is what they come to."""

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        rules = self.rules = from_parameters(params or {})
        if most_moves(rules) > _LONGEST:
            bouts = _LONGEST // most_moves_in_bout(rules)
            raise RulesError(f"OpenSpiel cannot count so far; keep max_bouts to {bouts:,}")
        info = pyspiel.GameInfo(
            num_distinct_actions=rules.num_actions,
            max_chance_outcomes=rules.deck + rules.players,
            num_players=rules.players,
            min_utility=-1.0,
            max_utility=max(rules.rewards(0)),
            utility_sum=0.0,
            max_game_length=most_moves(rules),
        )
        super().__init__(_game_type(PerfectRecall.fits(rules)), info, to_parameters(rules))

    def new_initial_state(self) -> DurakState:
        return DurakState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self.rules.deck + 1

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> SpielObserver:
        if isinstance(iig_obs_type, dict):  # Without a type, C++ passes the parameters first.
            iig_obs_type, params = None, iig_obs_type
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        return SpielObserver(self.rules, kind, params)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_game, (self.rules,)


def load_game(rules: Rules | None = None) -> DurakGame:
    """The OpenSpiel game with these rules."""
    return DurakGame(to_parameters(resolve_rules(rules)))


def state_of(game: Game) -> DurakState:
    """The OpenSpiel state with the deal and the moves of `game`."""
    if not isinstance(game, Game):
        raise PositionError(f"give a Game, such as view.sample_game(), not {game!r}")
    if game.forfeited:
        raise PositionError("OpenSpiel has no forfeit; give the game before it, as game.rewound(n)")
    return load_game(game.rules).new_initial_state()._follow(game)
