"""`Lobby`: what a server offers, and the games and records that are open on it."""

import itertools
import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from durak_agents.loading import builtin
from durak_env import AgentLike, DurakError, Game, Player, Rules, SettingError, checks
from durak_experiments.analysis import Analysis, analyse
from durak_experiments.analysis.adviser import strongest
from durak_experiments.analysis.review import check_length
from durak_experiments.records import Record
from durak_experiments.table.move_log import labels_for, log_of
from durak_experiments.table.pace import DEFAULT_PACE, checked_pace
from durak_experiments.table.series import checked_custom
from durak_experiments.table.session import HUMAN, GameSession, seat_opponents

MAX_OPEN = 32
IDLE_MINUTES = 30
MAX_UPLOAD = 2_000_000  # bytes, packed and unpacked


class GoneError(DurakError, LookupError):
    """No open game has this key."""


class FullError(DurakError, RuntimeError):
    """As many games are open as may be."""


class Review:
    """A record that is open for stepping through."""

    def __init__(self, record: Record, adviser: AgentLike) -> None:
        check_length(record)
        self.record, self.log = record, log_of(record.game)
        self.labels = labels_for(record.agents)
        self.you = record.agents.index(HUMAN) if record.agents.count(HUMAN) == 1 else None
        self._adviser, self._lock = adviser, threading.Lock()
        self._analysis: Analysis | None = None

    def analysis(self) -> Analysis:
        with self._lock:
            if self._analysis is None:
                self._analysis = analyse(self.record, self._adviser)
            return self._analysis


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
        if adviser is not None:
            Player(adviser, self.rules)
        self._lock = threading.Lock()
        self._open: dict[str, GameSession | Review] = {}
        self._used: dict[str, float] = {}

    def _offer(self, agent: AgentLike) -> str:
        Player(agent, self.rules)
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

    def review(self, record: Record, replaces: str = "") -> str:
        return self.add(Review(record, self.adviser), replaces)

    def review_place(self, record: Record, seat: int | None) -> str:
        """Open a record, and give the end of the page's address for it."""
        key = self.review(record)
        if seat is None:
            return f"#review={key}"
        return f"#review={key}&seat={checks.integer('seat', seat, 0, len(record.agents) - 1)}"

    def add(self, opened: GameSession | Review, replaces: str = "") -> str:
        with self._lock:
            if replaces in self._open:
                self._drop(replaces)
            elif len(self._open) >= MAX_OPEN:
                oldest = min(self._used, key=self._used.__getitem__)
                if time.monotonic() - self._used[oldest] < 60 * IDLE_MINUTES:
                    raise FullError(
                        f"{MAX_OPEN} games are open, which is the limit; start this one from the "
                        f"tab of another, or wait until one has lain for {IDLE_MINUTES} minutes"
                    )
                self._drop(oldest)
            key = secrets.token_hex(12)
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
        del self._open[key], self._used[key]
