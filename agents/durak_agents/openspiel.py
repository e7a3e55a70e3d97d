"""Our agents as OpenSpiel's bots and policies, and theirs as our agents."""

import copy
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from durak_agents.probabilities import probabilities
from durak_agents.seeded import SeededAgent, moves_to_choose
from durak_env import AgentError, AgentLike, Move, Player, Rules, View, checks
from durak_env.openspiel import DurakGame, DurakState, state_of
from durak_env.pickling import pickled

# isort: split
# After durak_env.openspiel, which says what to install if they are missing.
import pyspiel
from open_spiel.python.policy import Policy  # type: ignore[import-untyped, unused-ignore]

__all__ = ["AgentBot", "AgentPolicy", "BotAgent", "PolicyAgent"]


class AgentBot(pyspiel.Bot):
    """One of our agents as an OpenSpiel bot. It is shown only the view of the seat to play."""

    def __init__(self, game: DurakGame, agent: AgentLike, seed: int | None = None) -> None:
        super().__init__()
        self._player = Player(agent, _rules_of(game))
        self._seeds = np.random.default_rng(checks.seed(seed))
        self.restart()

    def restart(self) -> None:
        self._player.reset(int(self._seeds.integers(2**31)))

    def restart_at(self, state: DurakState) -> None:
        self.restart()

    def step(self, state: DurakState) -> int:
        view = _view(state)
        first, *others = moves_to_choose(view)
        return view.rules.action(self._player.act(view) if others else first)


@pickled
class AgentPolicy(Policy):
    """One of our agents as an OpenSpiel policy for every seat.

    An agent without `policy(view)` must always make the same move in the same view.
    """

    def __init__(self, game: DurakGame, agent: AgentLike, seed: int = 0) -> None:
        self._player = Player(agent, _rules_of(game))
        super().__init__(game, list(range(game.num_players())))
        self._player.reset(checks.seed(seed))

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if "_agent" in stored:  # as release 0.1 kept it
            stored["_player"] = Player(stored.pop("_agent"), stored["game"].rules)
        self.__dict__.update(stored)

    def action_probabilities(
        self, state: DurakState, player_id: int | None = None
    ) -> dict[int, float]:
        view = _view(state, player_id)
        actions = map(view.rules.action, moves_to_choose(view))
        question = zlib.crc32(state.information_state_string().encode()) >> 2
        return dict(zip(actions, probabilities(self._player, view, question), strict=True))


@pickled
class BotAgent(SeededAgent):
    """An OpenSpiel bot as one of our agents.

    `make_bot(game, seat, seed)` is called for each move, and the bot's `step` gets a state whose
    hidden cards are dealt afresh. So even a bot that looks at them learns nothing.
    """

    _runs_users_code = True

    def __init__(self, make_bot: Callable[[DurakGame, int, int], Any]) -> None:
        super().__init__()
        if not callable(make_bot):
            raise AgentError(f"give a function of (game, seat, seed) that makes {make_bot!r}")
        self._make_bot = make_bot

    def act(self, view: View) -> Move:
        moves_to_choose(view)
        state = state_of(view.sample_game(self._next_key() % 2**64))
        bot = self._make_bot(state.get_game(), view.seat, self._next_key() % 2**31)
        return view.rules.move(bot.step(state))


@pickled
class PolicyAgent(SeededAgent):
    """An OpenSpiel policy, such as the average policy of CFR, as one of our agents.

    It also takes the solvers of Deep CFR and ESCHER: `action_probabilities(state)` may give a dict
    or an array over all actions, and the legal actions' shares are scaled up to a sum of 1.
    """

    _runs_users_code = True

    def __init__(self, policy: Any) -> None:
        super().__init__()
        if not hasattr(policy, "action_probabilities"):
            raise AgentError(f"{policy!r} is no OpenSpiel policy: it has no action_probabilities")
        self._policy = policy

    def check(self, rules: Rules) -> None:
        """Raise if the policy is for another game. Those written in C++ do not say."""
        if hasattr(self._policy, "game") and (own := _rules_of(self._policy.game)) != rules:
            raise AgentError(f"the policy is for {own}, not {rules}")

    def act(self, view: View) -> Move:
        moves, random = moves_to_choose(view), np.random.default_rng(self._next_key() % 2**64)
        return moves[random.choice(len(moves), p=probabilities(Player(self, view.rules), view))]

    def policy(self, view: View) -> dict[Move, float]:
        moves, rules = moves_to_choose(view), view.rules
        given = self._policy.action_probabilities(state_of(view.sample_game(0)))
        if not isinstance(given, Mapping):
            if np.shape(given) != (rules.num_actions,):
                raise AgentError(
                    f"action_probabilities must give a dict, or an array of {rules.num_actions} "
                    f"numbers, one for each action; not {checks.quoted(given)}"
                )
            given = {action: given[action] for action in map(rules.action, moves)}
        chances = {rules.move(action): float(chance) for action, chance in given.items()}
        # The softmax of Deep CFR in torch also covers illegal actions, which leaves less than 1.
        total = sum(chances.values())
        return {move: c / total for move, c in chances.items()} if 0 < total < 1 else chances

    def __deepcopy__(self, memo: object) -> "PolicyAgent":
        """Each seat's copy shares the policy, which can be large."""
        return copy.copy(self)


def _rules_of(game: DurakGame) -> Rules:
    if not isinstance(game, DurakGame):
        raise AgentError(f"the game must come from pyspiel.load_game('durak'), not be {game!r}")
    return game.rules


def _view(state: DurakState, seat: int | None = None) -> View:
    game = state.to_game()
    return game.view((game.to_play or 0) if seat is None else seat)
