"""`Lobby`: what a server offers, and the games and records that are open on it."""

import dataclasses
import itertools
import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from durak_agents.internal.names import builtin
from durak_env import AgentLike, DurakError, Game, Player, Rules, SettingError, checks
from durak_experiments.analysis.adviser import Adviser, strongest
from durak_experiments.records import Record
from durak_experiments.table.pace import DEFAULT_PACE, checked_pace
from durak_experiments.table.picking import FileGame
from durak_experiments.table.series import checked_custom
from durak_experiments.table.session import GameSession, seat_opponents
from durak_experiments.table.web.review import Review

MAX_OPEN = 32
IDLE_MINUTES = 30
MAX_UPLOAD = 2_000_000  # bytes, packed and unpacked
CLOSING_SECONDS = 2  # how long the server's end waits for agents that are still searching


class GoneError(DurakError, LookupError):
    """No open game has this key."""


class FullError(DurakError, RuntimeError):
    """As many games are open as may be."""


_Open = TypeVar("_Open", GameSession, Review)


class Lobby:
    """A browser names an agent only by its key in `offered`, which is fixed at the start."""

    def __init__(
        self,
        opponents: AgentLike | Sequence[AgentLike] | None = None,
        rules: Rules | None = None,
        *,
        seed: int | None = None,
        adviser: AgentLike | None = None,
        pace: float = DEFAULT_PACE,
        series: str | None = None,
        partner: AgentLike | None = None,
    ) -> None:
        self.series = checked_custom(series)
        self.rules, self.pace = Rules.of(rules), checked_pace(pace)
        self.adviser = strongest() if adviser is None else adviser
        self._seed = None if seed is None else checks.seed(seed)
        self.episodes = itertools.count()
        seated = seat_opponents(opponents, self.rules, partner)
        self.offered: dict[str, AgentLike] = {name: name for name in builtin.NEWEST}
        self.proposed = [self._offer(agent) for agent in seated]
        with Adviser(self.adviser, self.rules) as advice:
            advice.require("values")
            self.has_beliefs = advice.offers("belief")
        self._lock = threading.Lock()
        self._open: dict[str, GameSession | Review] = {}
        self._used: dict[str, float] = {}
        self._closers: list[threading.Thread] = []

    def close(self) -> None:
        """Close every open game, with its agents."""
        with self._lock:
            for key in list(self._open):
                self._drop(key)
        deadline = time.monotonic() + CLOSING_SECONDS
        for closer in self._closers:
            closer.join(deadline - time.monotonic())

    def _offer(self, agent: AgentLike) -> str:
        Player(agent, self.rules).close()
        name = Player.name_of(agent)
        while self.offered.setdefault(name, agent) != agent:
            name += "'"
        return name

    def offered_as(self, agent: AgentLike) -> str | None:
        return next((name for name, other in self.offered.items() if other == agent), None)

    def deal(
        self,
        fields: Mapping[str, Any],
        opponents: Sequence[str],
        replaces: str = "",
        series: str | None = None,
    ) -> str:
        """Open a new game, in the place of any other that the page had open."""
        for name in opponents:
            if name not in self.offered:
                raise SettingError(f"that opponent is not on offer: {', '.join(self.offered)} are")
        rules = Rules.of(self.rules, **fields)
        seated = seat_opponents([self.offered[name] for name in opponents], rules)
        seed, episode = checks.seed(self._seed), next(self.episodes)
        game = Game(rules, seed, episode=episode)
        return self.add(GameSession(game, seated, self.adviser, seed, episode, series), replaces)

    def review(self, game: Record | FileGame, replaces: str = "") -> str:
        return self.add(Review(game, self.adviser), replaces)

    def review_played(self, key: str) -> str:
        """Open the game that has ended under `key`. Asked again, this gives the same review."""
        session = self.find(key, GameSession)
        review_key = f"{key}-{session.state().revision}"
        with self._lock:
            earlier = next((other for other in self._open if other.startswith(f"{key}-")), "")
        if earlier == review_key:
            return earlier
        return self.add(Review(session.finished_record(), self.adviser), earlier, review_key)

    def review_another(self, key: str, number: int) -> str:
        """Open another game of the file that is under review, in its place."""
        file = self.find(key, Review).file
        if file is None:
            raise SettingError("this game was not opened from a file")
        return self.review(dataclasses.replace(file, number=number), key)

    def review_place(self, game: Record | FileGame, seat: int | None) -> str:
        """Open a record, and give the end of the page's address for it."""
        key = self.review(game)
        if seat is None:
            return f"#review={key}"
        seats = len(self.find(key, Review).labels)
        return f"#review={key}&seat={checks.integer('seat', seat, 0, seats - 1)}"

    def add(self, opened: GameSession | Review, replaces: str = "", key: str = "") -> str:
        with self._lock:
            if replaces in self._open:
                self._drop(replaces)
            elif len(self._open) >= MAX_OPEN:
                oldest = min(self._used, key=self._used.__getitem__)
                if time.monotonic() - self._used[oldest] < 60 * IDLE_MINUTES:
                    opened.close()
                    raise FullError(
                        f"{MAX_OPEN} games are open, which is the limit; start this one from the "
                        f"tab of another, or wait until one has lain for {IDLE_MINUTES} minutes"
                    )
                self._drop(oldest)
            key = key or secrets.token_hex(12)
            self._open[key], self._used[key] = opened, time.monotonic()
            return key

    def find(self, key: str, kind: type[_Open]) -> _Open:
        with self._lock:
            found = self._open.get(key)
            if not isinstance(found, kind):
                raise GoneError("that game is no longer open; start a new one")
            self._used[key] = time.monotonic()
            return found

    def _drop(self, key: str) -> None:
        # Closing waits for a search that is under way, which no request should do.
        closer = threading.Thread(target=self._open.pop(key).close, daemon=True)
        del self._used[key]
        closer.start()
        self._closers = [*filter(threading.Thread.is_alive, self._closers), closer]
