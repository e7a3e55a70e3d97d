"""Asking any agent for its move probabilities, and checking the answer."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from durak_agents.loading.code import describe_failure
from durak_env import Agent, AgentError, DurakError, Move, View
from durak_env.batch.players import name_of

TOLERANCE = 1e-5  # Room for a softmax in float32.


def has_policy(agent: Agent) -> bool:
    return callable(getattr(agent, "policy", None))


def probabilities(agent: Agent, view: View, question: int = 0) -> list[float]:
    """The chance of each of `view.legal_moves()`, summing to one.

    An agent without `policy` must have one move for each view. It is asked twice, after resets
    with seeds that follow from the number of the `question`, and refused if the answers differ.
    """
    moves = view.legal_moves()
    if len(moves) == 1:
        return [1.0]
    if has_policy(agent):
        policy = _answer(agent, view, lambda: agent.policy(view))  # type: ignore[attr-defined]
        return _checked(agent, view, moves, policy)
    first, second = (
        _checked(agent, view, moves, {_act(agent, view, 2 * question + k): 1}) for k in range(2)
    )
    if first != second:
        raise _refusal(
            agent,
            view,
            f"chose {moves[first.index(1)]} and then {moves[second.index(1)]}; an agent that "
            "plays at random needs policy(view), a dict of each move's probability",
        )
    return first


def _act(agent: Agent, view: View, seed: int) -> Move | str:
    def ask() -> Any:
        if hasattr(agent, "reset"):
            agent.reset(seed)
        return agent.act(view)

    move = _answer(agent, view, ask)
    if not isinstance(move, Move | str):
        raise _refusal(agent, view, f"returned {move!r:.80}, not a Move or its notation")
    return move


def _answer(agent: Agent, view: View, ask: Callable[[], Any]) -> Any:
    try:
        return ask()
    except (Exception, SystemExit) as error:
        failure = f"failed: {error}" if isinstance(error, DurakError) else None
        raise _refusal(agent, view, failure or f"raised {describe_failure(error)}") from error


def _checked(agent: Agent, view: View, moves: list[Move], policy: Any) -> list[float]:
    if not isinstance(policy, Mapping):
        problem = f"returned {policy!r:.80} from policy, not a dict of each move's probability"
        raise _refusal(agent, view, problem)
    chances = dict.fromkeys(moves, 0.0)
    for given, chance in policy.items():
        move = given if isinstance(given, Move) else _parsed(agent, view, given)
        if not isinstance(chance, float | Real) or not 0 <= float(chance) <= 1 + TOLERANCE:
            problem = f"gives {move} the probability {chance!r:.80}, not a number from 0 to 1"
            raise _refusal(agent, view, problem)
        if chance:
            if move not in chances:
                problem = f"gives the illegal move {move} the probability {float(chance):g}"
                raise _refusal(agent, view, f"{problem}; legal: {', '.join(map(str, moves))}")
            chances[move] += float(chance)
    total = math.fsum(chances.values())
    if abs(total - 1) > TOLERANCE:
        raise _refusal(agent, view, f"gives probabilities that sum to {total:g}, not 1")
    return [chance / total for chance in chances.values()]


def _parsed(agent: Agent, view: View, given: Any) -> Move:
    try:
        return view.rules.move(view.rules.action(given))
    except DurakError as error:
        raise _refusal(agent, view, f"names no move: {error}") from None


def _refusal(agent: Agent, view: View, problem: str) -> AgentError:
    where = view.information_state()
    return AgentError(f"at the information set [{where}], {name_of(agent)} {problem}")
