"""What an environment asks of an agent, and how it finds one by name."""

import copy
import os
import pickle
from importlib.metadata import entry_points
from typing import Any, Protocol, runtime_checkable

from durak_env.errors import AgentError, DurakError
from durak_env.game.notation import Move
from durak_env.game.rules import Rules
from durak_env.game.view import View


@runtime_checkable
class Agent(Protocol):
    """Anything with `act(view)`.

    It may add `reset(seed)`, called before each game; `policy(view)` and `values(view)`, which
    map each legal move to its probability or value; `check(rules)`, which raises if it cannot
    play by them; and `act_batch(views)`, which returns an action for each decision of a
    `ViewBatch` and keeps no state between calls.
    """

    def act(self, view: View) -> Move | str:
        """One of `view.legal_moves()`, or its notation."""
        ...


AgentLike = Agent | str | os.PathLike[str]


def name_of(agent: AgentLike) -> str:
    """An agent as the user named it."""
    if isinstance(agent, str | os.PathLike):
        return os.fspath(agent)
    return str(getattr(agent, "name", type(agent).__name__))


def as_agent(agent: AgentLike, rules: Rules) -> Agent:
    """The agent itself, or a new one of that name, once it has accepted the `rules`."""
    found: Any = agent
    if isinstance(agent, str | os.PathLike):
        # The agents import this package, so it reaches them by an entry point.
        loader = next(iter(entry_points(group="durak_env.agents", name="load")), None)
        if loader is None:
            raise AgentError(
                f"cannot look up the agent {agent!r}: durak-env is not installed; "
                "install it with pip, or pass an agent object"
            )
        found = loader.load()(agent)
    if isinstance(found, type):
        raise AgentError(f"{found.__name__} is a class; pass an instance: {found.__name__}()")
    if not callable(getattr(found, "act", None)):
        raise AgentError(f"{found!r} is not an agent: give a name or an object with act(view)")
    if hasattr(found, "check"):
        found.check(rules)
    return found


def another(agent: AgentLike, rules: Rules) -> Agent:
    """The same agent for one more seat: loaded again, or copied if it has a state to `reset`."""
    if isinstance(agent, str | os.PathLike) or not hasattr(agent, "reset"):
        return as_agent(agent, rules)
    try:
        return copy.deepcopy(agent)
    except (TypeError, copy.Error, pickle.PicklingError) as error:
        raise AgentError(
            f"each seat needs its own {type(agent).__name__}, which cannot be copied ({error}); "
            "give it by name, as in 'my_bot.py:MyBot'"
        ) from None


def ask(agent: Agent, view: View) -> int:
    """The action that `agent` chooses. An error names the agent if that is not a legal one."""
    move = agent.act(view)
    try:
        action = view.rules.action(move)
    except DurakError as error:
        raise AgentError(f"{type(agent).__name__}.act returned no move: {error}") from None
    if not view.action_mask()[action]:
        refusal = view.sample_game(0)._refusal(action)
        raise AgentError(f"{type(agent).__name__}.act returned an illegal move: {refusal}")
    return action
