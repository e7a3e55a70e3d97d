"""Asking any agent for its move probabilities, and checking the answer."""

import functools
import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.baselines.rule_agent import RuleAgent
from durak_agents.seeded import DecisiveAgent
from durak_agents.user_code.code import describe_failure
from durak_env import AgentError, DurakError, Move, Player, Positions, View

Floats = NDArray[np.float64]

_TOLERANCE = 1e-5  # Room for a softmax in float32.


def probabilities(player: Player, view: View, question: int = 0) -> list[float]:
    """The chance of each of `view.legal_moves()`, summing to one.

    An agent without `policy` must have one move for each view. It is asked twice, after resets
    with seeds that follow from the number of the `question`, and refused if the answers differ.
    """
    moves = view.legal_moves()
    if len(moves) == 1:
        return [1.0]
    if player.offers("policy"):
        policy = _answer(player, view, lambda: player.agent.policy(view))
        return _checked(player, view, moves, policy)
    first, second = (
        _checked(player, view, moves, {_act(player, view, 2 * question + k): 1}) for k in range(2)
    )
    if first != second:
        raise _refusal(player, view, _at_random(moves[first.index(1)], moves[second.index(1)]))
    return first


class Policies:
    """`probabilities` in many positions, asked in batches where the agent allows that.

    It calls `advance` with the number of decisions answered.
    """

    def __init__(self, player: Player, advance: Callable[[int], Any] = lambda _: None) -> None:
        self._player, self._advance, self._asked = player, advance, 0
        policy = getattr(getattr(player.agent, "policy", None), "__func__", None)
        self._follows_rule = isinstance(player.agent, RuleAgent) and policy is DecisiveAgent.policy

    def at(self, positions: Positions) -> Floats:
        """(positions, actions): the chance of each action. No position may be over."""
        if self._player.offers("policy_batch"):
            return self._policies(positions)
        if self._player.batched and (self._follows_rule or not self._player.offers("policy")):
            return self._actions(positions)
        return self._one_by_one(positions)

    def chances(self, positions: Positions, actions: NDArray[np.int64]) -> Floats:
        """The chance of each of `actions` in its position."""
        return self.at(positions)[np.arange(len(actions)), actions]

    def _one_by_one(self, positions: Positions) -> Floats:
        masks = positions.action_mask()
        chances = np.zeros(masks.shape)
        for i, seat in enumerate(positions.to_play.tolist()):
            view = positions.game(i).view(seat)
            chances[i, masks[i] > 0] = probabilities(self._player, view, self._asked)
            self._count(1)
        return chances

    def _actions(self, positions: Positions) -> Floats:
        player, rules = self._player, positions.rules
        ask = functools.partial(self._guarded, "act_batch", positions.choose, player)
        first = ask(2 * self._asked)
        second = first if self._follows_rule else ask(2 * self._asked + 1)
        for i in np.flatnonzero(first != second):
            problem = _at_random(rules.move(first[i]), rules.move(second[i]))
            raise self._refusal(positions, i, problem)
        self._count(len(positions))
        return np.eye(rules.num_actions)[first]

    def _policies(self, positions: Positions) -> Floats:
        agent, masks = self._player.agent, positions.action_mask()
        views = positions.views(self._asked, history=getattr(agent, "needs_history", True))
        answer = self._policy_batch(views)
        chances = self._guarded("policy_batch", np.asarray, answer, np.float64)
        if chances.shape != masks.shape:
            raise AgentError(
                f"{self._player.name} returned the shape {chances.shape} from policy_batch, not "
                f"{masks.shape}: a probability for each action of each decision"
            )
        totals = chances.sum(axis=1)
        fits = (chances >= 0).all(axis=1) & (chances * (1 - masks) == 0).all(axis=1)
        for i in np.flatnonzero(~(fits & (abs(totals - 1) <= _TOLERANCE))):
            given = {
                str(positions.rules.move(a)): chances[i, a].item() for a in chances[i].nonzero()[0]
            }
            problem = f"gives {given} in policy_batch; the legal moves alone must share 1"
            raise self._refusal(positions, i, problem)
        self._count(len(positions))
        return chances / totals[:, None]

    def _policy_batch(self, views: Any) -> Any:
        """A subclass may watch what the agent reads."""
        return self._guarded("policy_batch", self._player.agent.policy_batch, views)

    def _count(self, decisions: int) -> None:
        self._asked += decisions
        self._advance(decisions)

    def _guarded(self, method: str, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            failure = error if isinstance(error, DurakError) else describe_failure(error)
            raise AgentError(f"{self._player.name} failed in {method}: {failure}") from error

    def _refusal(self, positions: Positions, i: Any, problem: str) -> AgentError:
        return _refusal(self._player, positions.game(i).view(positions.to_play[i]), problem)


def _act(player: Player, view: View, seed: int) -> Move:
    _answer(player, view, lambda: player.reset(seed))
    return _answer(player, view, lambda: player.act(view))


def _answer(player: Player, view: View, ask: Callable[[], Any]) -> Any:
    try:
        return ask()
    except (Exception, SystemExit) as error:
        failure = f"failed: {error}" if isinstance(error, DurakError) else None
        if isinstance(error, AgentError) and error.reason:
            failure = f"made an illegal move: {error.reason}"
        raise _refusal(player, view, failure or f"raised {describe_failure(error)}") from error


def _checked(player: Player, view: View, moves: list[Move], policy: Any) -> list[float]:
    if not isinstance(policy, Mapping):
        problem = f"returned {policy!r:.80} from policy, not a dict of each move's probability"
        raise _refusal(player, view, problem)
    chances = dict.fromkeys(moves, 0.0)
    for given, chance in policy.items():
        move = given if isinstance(given, Move) else _parsed(player, view, given)
        if not isinstance(chance, float | Real) or not 0 <= float(chance) <= 1 + _TOLERANCE:
            problem = f"gives {move} the probability {chance!r:.80}, not a number from 0 to 1"
            raise _refusal(player, view, problem)
        if chance:
            if move not in chances:
                problem = f"gives the illegal move {move} the probability {float(chance):g}"
                raise _refusal(player, view, f"{problem}; legal: {', '.join(map(str, moves))}")
            chances[move] += float(chance)
    total = math.fsum(chances.values())
    if abs(total - 1) > _TOLERANCE:
        raise _refusal(player, view, f"gives probabilities that sum to {total:g}, not 1")
    return [chance / total for chance in chances.values()]


def _parsed(player: Player, view: View, given: Any) -> Move:
    try:
        return view.rules.move(view.rules.action(given))
    except DurakError as error:
        raise _refusal(player, view, f"names no move: {error}") from None


def _at_random(first: Move, second: Move) -> str:
    return (
        f"chose {first} and then {second}; an agent that plays at random needs policy(view), "
        "a dict of each move's probability"
    )


def _refusal(player: Player, view: View, problem: str) -> AgentError:
    where = view.information_state()
    return AgentError(f"at the information set [{where}], {player.name} {problem}")
