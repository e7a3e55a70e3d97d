"""Asking any agent for its move probabilities, and checking the answer."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from durak_agents.user_code.code import describe_failure
from durak_env import AgentError, DurakError, Move, Player, View

TOLERANCE = 1e-5  # Room for a softmax in float32.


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
        raise _refusal(
            player,
            view,
            f"chose {moves[first.index(1)]} and then {moves[second.index(1)]}; an agent that "
            "plays at random needs policy(view), a dict of each move's probability",
        )
    return first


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
        if not isinstance(chance, float | Real) or not 0 <= float(chance) <= 1 + TOLERANCE:
            problem = f"gives {move} the probability {chance!r:.80}, not a number from 0 to 1"
            raise _refusal(player, view, problem)
        if chance:
            if move not in chances:
                problem = f"gives the illegal move {move} the probability {float(chance):g}"
                raise _refusal(player, view, f"{problem}; legal: {', '.join(map(str, moves))}")
            chances[move] += float(chance)
    total = math.fsum(chances.values())
    if abs(total - 1) > TOLERANCE:
        raise _refusal(player, view, f"gives probabilities that sum to {total:g}, not 1")
    return [chance / total for chance in chances.values()]


def _parsed(player: Player, view: View, given: Any) -> Move:
    try:
        return view.rules.move(view.rules.action(given))
    except DurakError as error:
        raise _refusal(player, view, f"names no move: {error}") from None


def _refusal(player: Player, view: View, problem: str) -> AgentError:
    where = view.information_state()
    return AgentError(f"at the information set [{where}], {player.name} {problem}")
