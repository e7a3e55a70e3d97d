"""`Roster`: the copies of the agents that sit at the tables.

A user's bot could remember a deal from one seat, and know those cards from the next. So no copy of
it is given a deal twice: it has a copy for each seat of each game of a deal, and a copy that comes
to a deal that it has seen is replaced. Our own agents remember nothing, and need few copies.
Each thread that plays has its own.
"""

import contextlib
import copy
import sys
import threading
from collections.abc import Hashable, Iterable, Set
from dataclasses import dataclass, field
from typing import Any

import durak_agents
from durak_agents import TextAgent
from durak_agents.internal.names import files_named
from durak_env import AgentError, ModelError, Player, Rules
from durak_experiments.arena.playing.contestant import Contestant, Session
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.forks import ForkServer
from durak_experiments.arena.playing.hosted import HOST, HostedAgent
from durak_experiments.arena.playing.schedule import Table, Terms

_MOST_DEALS = 100_000  # A copy is replaced after these, so that the list of them stays short.


@dataclass
class _Copy:
    agent: Any
    seen: set[Hashable] = field(default_factory=set)
    contestants: dict[tuple[Rules, bool], Contestant] = field(default_factory=dict)


class Roster:
    def __init__(self, terms: Terms, session: Session) -> None:
        self._terms, self._session, self._forks = terms, session, ForkServer(HOST)
        self._copies: dict[tuple[int, ...], _Copy] = {}  # by entrant, thread, turn and seat
        self._lock = threading.Lock()
        self._hosted: dict[int, HostedAgent] = {}  # each entrant's latest
        self._dismissed: set[int] = set()

    def seat(
        self, table: Table, turn: int, batched: bool, deals: Set[Hashable] = frozenset()
    ) -> list[Contestant]:
        """A player for each of the table's `seated`, in game number `turn` of each of `deals`."""
        with self._lock:
            self._session.require_running()
            self._keep_only(table.seated)
            return [
                self.contestant(k, table.rules, batched, turn, table.seated[:place].count(k), deals)
                for place, k in enumerate(table.seated)
            ]

    def contestant(
        self,
        index: int,
        rules: Rules,
        batched: bool = True,
        turn: int = 0,
        seat: int = 0,
        deals: Set[Hashable] = frozenset(),
    ) -> Contestant:
        """The entrant's player in the `seat`th of its seats. It raises if that cannot be loaded."""
        entrant = self._terms.entrants[index]
        if entrant.is_ours:
            # One that acts a view at a time may keep state within a game, so each seat has its own.
            turn, seat, deals = 0, 0 if batched else seat, frozenset()
        found = self._copies.get(key := (index, threading.get_ident(), turn, seat))
        if found and (len(found.seen) > _MOST_DEALS or not found.seen.isdisjoint(deals)):
            self._dismiss(key)
        try:
            if key not in self._copies:
                if index in self._dismissed:
                    entrant.require_same_files()
                self._copies[key] = _Copy(self._new_agent(index, rules))
            found = self._copies[key]
            if (rules, batched) not in found.contestants:
                contestant = Contestant(found.agent, rules, batched, index, self._session)
                found.contestants[rules, batched] = contestant
        except ModelError as error:
            named = error if entrant.name in str(error) else f"{entrant.name}: {error}"
            raise ModelError(named) from None
        found.seen |= deals
        return found.contestants[rules, batched]

    def _new_agent(self, index: int, rules: Rules) -> Any:
        entrant = self._terms.entrants[index]
        given, time_limit = entrant.given, self._terms.time_limit
        if time_limit and entrant.kind == "program":
            return durak_agents.load(entrant.id, time_limit=time_limit)
        is_untimed = entrant.kind == "llm" or (
            isinstance(given, TextAgent) and not self._terms.times_text
        )
        if time_limit and not (entrant.is_ours or is_untimed):
            agent = HostedAgent(entrant, self._terms, self._forks, self._hosted.get(index))
            self._hosted[index] = agent
            return agent
        if entrant.is_named:
            return _loaded_afresh(entrant)
        if not entrant.is_ours:
            return _separate_copy(Player(given, rules).agent)
        is_seated = any(given is other.agent for other in self._copies.values())
        return Player(given, rules).another().agent if is_seated else Player(given, rules).agent

    def _keep_only(self, entrants: Iterable[int]) -> None:
        """Dismiss the others' copies that have played. Their next table has the same deals."""
        for key in [key for key, found in self._copies.items() if found.seen]:
            if key[0] not in entrants and key[1] == threading.get_ident():
                self._dismiss(key)

    def _dismiss(self, key: tuple[int, ...]) -> None:
        agent, entrant = self._copies.pop(key).agent, self._terms.entrants[key[0]]
        self._dismissed.add(key[0])
        if isinstance(agent, HostedAgent) or entrant.kind in ("program", "llm"):
            agent.close()

    def close(self) -> None:
        """End the agents' processes."""
        self._session.is_over = True
        with self._lock, contextlib.ExitStack() as stack:
            stack.callback(self._forks.close)
            for key in self._copies:
                stack.callback(self._dismiss, key)


def _loaded_afresh(entrant: Entrant) -> Any:
    """A bot's file is run again, so that it shares no class or global with another copy."""
    own = [] if entrant.is_ours else [file for text in entrant.files for file in files_named(text)]
    paths = {str(file.resolve()) for file in own}
    # Only the files that `load` has run have no spec, beside a script.
    earlier = {
        name: sys.modules.pop(name)
        for name, module in list(sys.modules.items())
        if paths and name != "__main__" and getattr(module, "__spec__", True) is None
        if vars(module).get("__file__") in paths
    }
    try:
        return durak_agents.load(entrant.given)  # type: ignore[arg-type]
    finally:
        sys.modules.update(earlier)


def _separate_copy(agent: Any) -> Any:
    """A deep copy, which shares only the attributes that cannot be copied, such as a connection."""
    with contextlib.suppress(Exception):
        return copy.deepcopy(agent)
    try:
        return copy.deepcopy(agent, _uncopyable_parts(agent, {}))
    except Exception as error:
        raise AgentError(
            f"each game of a deal needs its own {type(agent).__name__}, which cannot be copied "
            f"({error}); give it by name, as in 'my_bot.py:MyBot'"
        ) from None


def _uncopyable_parts(agent: Any, owners: dict[int, Any]) -> dict[int, Any]:
    """By their ids, as `deepcopy` takes them. An agent within an agent is looked into as well."""
    owners, found = owners | {id(agent): agent}, dict[int, Any]()
    for part in vars(agent).values():
        try:
            copy.deepcopy(part, dict(owners))
        except Exception:
            found |= _uncopyable_parts(part, owners) if hasattr(part, "act") else {id(part): part}
    return found
