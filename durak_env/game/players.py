"""What an agent is, and `Player`, through which everything calls one."""

import copy
import functools
import os
import pickle
from importlib.metadata import entry_points
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from durak_env import checks
from durak_env.engine import seating
from durak_env.engine.compiled_agents import address_of
from durak_env.engine.randomness import as_key
from durak_env.engine.state import MAX_PLAYERS
from durak_env.errors import AgentError, DurakError, IllegalMoveError, SettingError
from durak_env.game import actions, text
from durak_env.game.actions import Indices
from durak_env.game.notation import Move
from durak_env.game.rules import Rules, resolve_rules
from durak_env.game.view import View
from durak_env.game.views import ViewBatch
from durak_env.pickling import pickled

# These say what another method would do, so they lapse once a subclass or a wrapper replaces it.
_FOLLOWS: dict[str, tuple[str, ...]] = {
    "act_batch": ("act",),
    "act_compiled": ("act",),
    "policy": ("act",),
    "policy_batch": ("act", "policy"),
}


@runtime_checkable
class Agent(Protocol):
    """Anything with `act(view)`.

    It may add `reset(seed)`, called before each game; `policy(view)` and `values(view)`, which
    map each legal move to its probability or value; `check(rules)`, which raises if it cannot
    play by them; and `act_batch(views)`, which returns an action for each decision of a
    `ViewBatch` and keeps no state between calls. With `needs_history = False`, those views
    are made faster, without their tokens and worlds. A batched agent may also give its choice as
    `act_compiled`, a Numba function of a `durak_env.core` position and its `decision_key`, which
    environments and playouts then call without leaving compiled code.
    `policy_batch(views)` is `policy` for a batch, as an array (decisions, actions).
    `report_counts()` gives numbers by name for its latest move or batch, which results add up.
    """

    def act(self, view: View) -> Move | str:
        """One of `view.legal_moves()`, or its notation."""
        ...


AgentLike = Agent | str | os.PathLike[str]  # an agent, or a name or a path to load one from


@pickled
class Player:
    """An agent at a table with these `rules`: loaded if it is a name, and its answers checked.

    An illegal answer raises an `AgentError` whose `cause` is "illegal". What the agent itself
    raises is passed on. With `batched=False` it is asked one view at a time, whatever it offers.

    >>> from durak_env import Game
    >>> game = Game.from_position(hands=["7S 9D", "8H 6C"], trump="S")
    >>> Player("greedy", game.rules).act(game.view(0))
    Move('attack 9D')
    """

    max_open = 64  # seats at once, in one environment, for an agent that has something to `close`

    def __init__(
        self, agent: AgentLike, rules: Rules | None = None, *, batched: bool = True
    ) -> None:
        rules = resolve_rules(rules)
        given, found = (agent._given, agent.agent) if isinstance(agent, Player) else (agent, agent)
        self._hold(given, as_agent(found, rules), rules, batched)

    def _hold(self, given: AgentLike, agent: Any, rules: Rules, batched: bool) -> None:
        self._given, self.rules = given, rules
        self.agent: Any = agent
        self.name = self.name_of(given)
        self.batched = batched and self.offers("act_batch")

    @staticmethod
    def name_of(agent: AgentLike) -> str:
        """An agent as the user named it, without loading it."""
        if isinstance(agent, str | os.PathLike):
            return os.fspath(agent)
        return str(getattr(agent, "name", type(agent).__name__))

    def offers(self, method: str) -> bool:
        """Whether the agent has an optional method, such as `policy`, `values` or `belief`.

        An `act_batch` or a `policy` does not count if `act` has been overridden without it.
        """
        if not callable(getattr(self.agent, method, None)):
            return False
        followed = _FOLLOWS.get(method, ())
        return all(_depth(self.agent, method) <= _depth(self.agent, other) for other in followed)

    def reset(self, seed: int | None) -> None:
        """Tell the agent that a game begins."""
        if self.offers("reset"):
            self.agent.reset(seed)

    def act(self, view: View) -> Move:
        """The agent's move, which is legal."""
        answer = self.agent.act(view)
        try:
            move = view.rules.move(view.rules.action(answer))
        except DurakError as error:
            raise self._illegal(str(error)) from None
        if move not in view.legal_moves():
            raise self._illegal(text.refusal(view, move))
        return move

    def act_batch(self, views: ViewBatch) -> Indices:
        """A legal action for each decision. Only for a player that is `batched`."""
        if not self.batched:
            raise AgentError(f"{self.name} has no act_batch of its own; ask it by act(view)")
        answer, size = self.agent.act_batch(views), len(views)
        try:
            chosen = actions.as_integers(answer, size, "view")
            return actions.legal(views.rules, views._states, np.arange(size), chosen, "view")
        except IllegalMoveError as error:
            raise self._illegal(str(error)) from None

    def _illegal(self, reason: str) -> AgentError:
        error = AgentError(f"{self.name} made an illegal move: {reason}")
        error.cause, error.reason = "illegal", reason
        return error

    def another(self) -> "Player":
        """The same player for one more seat: loaded again, or copied if it can be `reset`."""
        twin = copy.copy(self)
        if self._is_named():
            twin.agent = as_agent(self._given, self.rules)
        elif self.offers("reset"):
            try:
                twin.agent = copy.deepcopy(self._given)
            except (TypeError, copy.Error, pickle.PicklingError) as error:
                raise AgentError(
                    f"each seat needs its own {type(self.agent).__name__}, which cannot be copied "
                    f"({error}); give it by name, as in 'my_bot.py:MyBot'"
                ) from None
        return twin

    def close(self) -> None:
        """Close an agent that was loaded by name. The caller's own object is left open."""
        if self._is_named() and self.offers("close"):
            self.agent.close()

    def _address(self) -> int:
        """That of `act_compiled`, or 0 if it has none or something would be bypassed by it."""
        if not (self.batched and self.offers("act_compiled")):
            return 0
        is_replaced = _depth(self.agent, "act_batch") < _depth(self.agent, "act_compiled")
        is_watched = type(self).act_batch is not Player.act_batch
        return 0 if is_replaced or is_watched else address_of(self.agent.act_compiled)

    def _is_named(self) -> bool:
        return isinstance(self._given, str | os.PathLike)

    @staticmethod
    def seeds(seed: int, games: ArrayLike, players: int, episodes: ArrayLike = 0) -> Indices:
        """(games, players): what to `reset` each seat with, in the games with these numbers.

        The run's `seed` can be worked out from them, so users' agents are handed others.
        """
        numbers, rounds = (np.array(part) for part in np.broadcast_arrays(games, episodes))
        if numbers.ndim != 1 or {numbers.dtype.kind, rounds.dtype.kind} - set("iu"):
            raise SettingError("games and episodes must be lists of whole numbers")
        shape = len(numbers), checks.integer("players", players, 1, MAX_PLAYERS)
        seeds, key = np.empty(shape, np.int64), as_key(checks.seed(seed))
        seating.agent_seeds(key, numbers.astype(np.int64), rounds.astype(np.int64), seeds)
        return seeds


def _depth(agent: object, method: str) -> int:
    """How far from the object itself `method` is defined; furthest if `__getattr__` finds it."""
    homes = [getattr(agent, "__dict__", {}), *map(vars, type(agent).__mro__)]
    return next((depth for depth, home in enumerate(homes) if method in home), len(homes))


@functools.cache
def _loader() -> Any:
    # The agents import this package, so it reaches them by an entry point.
    found = next(iter(entry_points(group="durak_env.agents", name="load")), None)
    return found and found.load()


def as_agent(agent: AgentLike, rules: Rules) -> Agent:
    """The agent itself, or a new one of that name, once it has accepted the `rules`."""
    found: Any = agent
    if isinstance(agent, str | os.PathLike):
        if _loader() is None:
            raise AgentError(
                f"cannot look up the agent {agent!r}: durak-env is not installed; "
                "install it with pip, or pass an agent object"
            )
        found = _loader()(agent)
    if isinstance(found, type):
        raise AgentError(f"{found.__name__} is a class; pass an instance: {found.__name__}()")
    if not callable(getattr(found, "act", None)):
        raise AgentError(f"{found!r} is not an agent: give a name or an object with act(view)")
    if hasattr(found, "check"):
        found.check(rules)
    return found


def as_player(agent: "AgentLike | Player", rules: Rules) -> Player:
    if not isinstance(agent, Player):
        return Player(agent, rules)
    if agent.rules != rules:
        raise AgentError(f"{agent.name} was made a Player for {agent.rules}, not for {rules}")
    return agent
