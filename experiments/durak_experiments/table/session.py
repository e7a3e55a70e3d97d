"""`GameSession`: a game or a series of a person, in seat 0, against agents."""

import contextlib
import functools
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from durak_agents.internal.names import describe_failure
from durak_env import (
    AgentError,
    AgentLike,
    Card,
    DurakError,
    Game,
    IllegalMoveError,
    Move,
    Player,
    Rules,
    SettingError,
    View,
)
from durak_env.secrecy import hashed_seeds
from durak_experiments.analysis.adviser import Adviser, own_player, strongest
from durak_experiments.analysis.ranking import MoveValue, advised_ranking
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.records import Record
from durak_experiments.table.move_log import HUMAN, LogEntry, labels_for, log_of, play_logged
from durak_experiments.table.series import Series, checked_custom

YOU = 0


class StaleError(IllegalMoveError):
    """A request that was made for an earlier state of the game."""


class OpponentError(AgentError):
    """An opponent raised or moved illegally. The message may name its cards."""


class SessionState(NamedTuple):
    """All that the person may be shown: their view, or the whole game once it is over."""

    table: View | Game
    log: tuple[LogEntry, ...]
    revision: int
    can_undo: bool
    series: Series | None  # with this game, once it is over


def seat_opponents(
    given: AgentLike | Sequence[AgentLike] | None, rules: Rules, partner: AgentLike | None = None
) -> list[AgentLike]:
    """An agent for each seat after the first, from one for all or a list.

    A `partner` takes the seats of the person's team, and leaves only the others to fill.
    """
    if partner is not None and not rules.teams:
        raise SettingError("a partner needs a game of teams; add --teams, or teams=True to Rules")
    seats = range(1, rules.players)
    free = [seat for seat in seats if partner is None or seat not in rules.team(YOU)]
    listed: list[Any] = [] if given is None else [given]
    if isinstance(given, list | tuple):
        listed = list(given)
    if len(listed) <= 1:
        listed = (listed or [strongest()]) * len(free)
    if len(listed) != len(free):
        whom = "other seat" if partner is None else "seat of the other team"
        raise SettingError(
            f"{len(listed)} opponents were named for {rules.players} players; "
            f"name one for all, or one for each {whom}"
        )
    return [listed[free.index(seat)] if seat in free else partner for seat in seats]  # type: ignore[misc]


class GameSession:
    """Safe to share between threads. No lock that a look at the table needs is held by a search.

    Every change raises the revision; a request that names an older one is refused.
    """

    def __init__(
        self,
        game: Game,
        opponents: AgentLike | Sequence[AgentLike] | None,
        adviser: AgentLike | None,
        seed: int,
        episode: int = 0,
        series: str | None = None,
    ) -> None:
        self.rules = rules = game.rules  # of the first game
        custom = checked_custom(series)
        self._series = None if custom is None else Series(rules, custom)  # without this game
        self.opponents = seated = seat_opponents(opponents, rules)
        self._given_adviser = strongest() if adviser is None else adviser
        self.adviser_name = Player.name_of(self._given_adviser)
        self.labels = labels_for([HUMAN, *map(Player.name_of, seated)], YOU)
        entrants = [Entrant.of(agent) for agent in seated]
        self._names = [HUMAN, *(entrant.recorded_name for entrant in entrants)]
        self._users = [seat for seat, entrant in enumerate(entrants, 1) if not entrant.is_ours]

        self._seed, self._revision = seed, 0
        self._lock, self._thinking, self._advising = (threading.Lock() for _ in range(3))
        self._begin(game.copy(), episode)
        with contextlib.ExitStack() as closing:
            self._agents = {
                seat: closing.enter_context(own_player(agent, rules))
                for seat, agent in enumerate(seated, 1)
            }
            self._closing = closing.pop_all()

    def close(self) -> None:
        """Close the opponents and the adviser, once any search of theirs has ended."""
        with self._lock:
            self._revision += 1  # A request that is waiting must not start a program again.
        with self._thinking, self._advising:
            self._closing.close()

    def _begin(self, game: Game, episode: int) -> None:
        self._game, self._log = game, log_of(game)
        self._choices: list[int] = []  # how many moves came before each of the person's choices
        players = game.rules.players
        seeds = Player.seeds(self._seed, [0], players, episode)[0]
        seeds[self._users] = hashed_seeds(self._seed, [(0, episode)], players)[0, self._users]
        self._seeds = seeds.tolist()
        self._needs_reset = True

    def state(self, revision: int | None = None) -> SessionState:
        with self._lock:
            self._check(revision)
            table = self._game.copy() if self._game.is_over else self._game.view(YOU)
            series = self._series
            if series is not None and table.is_over:
                series = series.after(self._game)
            return SessionState(
                table, tuple(self._log), self._revision, bool(self._choices), series
            )

    def record(self) -> Record:
        """The game so far, hidden cards and all."""
        with self._lock:
            return Record(self._game.copy(), self._names)

    def finished_record(self) -> Record:
        if not (record := self.record()).game.is_over:
            raise IllegalMoveError("the record shows every card, so it waits for the game's end")
        return record

    def play(self, move: Move, revision: int | None = None) -> LogEntry:
        """Make the person's move."""
        with self._lock:
            self._check(revision)
            # The game's own refusal would list the cards of whoever is to play.
            self._require_turn()
            chosen = len(self._game.legal_moves()) > 1
            entry = self._make(move)
            self._choices += [len(self._log) - 1] * chosen
            return entry

    def advance(self, revision: int | None = None) -> LogEntry:
        """Make one move of the opponent who is to play."""
        with self._thinking:
            with self._lock:
                self._check(revision)
                revision, seat = self._revision, self._game.to_play
                if seat is None or seat == YOU:
                    raise IllegalMoveError("no opponent is to play")
                view, reset, self._needs_reset = self._game.view(seat), self._needs_reset, False
            move = self._think(view, reset)
            with self._lock:
                self._check(revision)
                return self._make(move)

    def undo(self, revision: int | None = None) -> None:
        """Go back to just before the person's last choice."""
        with self._lock:
            self._check(revision)
            if not self._choices:
                raise IllegalMoveError("there is no choice of yours to take back")
            moves = self._choices.pop()
            self._game, self._log = self._game.rewound(moves), self._log[:moves]
            self._revision += 1
            self._needs_reset = True  # An agent must not remember moves that were never made.

    def deal_next(self, episodes: Iterator[int], revision: int | None = None) -> None:
        """Count the game that is over, and deal the next of the series from the next episode."""
        with self._lock:
            self._check(revision)
            if self._series is None:
                raise IllegalMoveError("this game is not part of a series; start a new one")
            if not self._game.is_over:
                raise IllegalMoveError("the next game must wait for the end of this one")
            self._series, episode = self._series.after(self._game), next(episodes)
            self._begin(Game(self._series.next_rules(), self._seed, episode=episode), episode)
            self._revision += 1

    def hint(self, revision: int | None = None) -> list[MoveValue]:
        with self._lock:
            self._check(revision)
            self._require_turn()
            view = self._game.view(YOU)
        with self._advising:
            return advised_ranking(view, self._adviser)

    def belief(self, revision: int | None = None) -> Mapping[Card, tuple[float, ...]]:
        table = self.state(revision).table
        with self._advising:
            return self._adviser.belief(table) if isinstance(table, View) else {}

    @functools.cached_property
    def _adviser(self) -> Adviser:
        return self._closing.enter_context(Adviser(self._given_adviser, self.rules))

    def _think(self, view: View, reset: bool) -> Move:
        try:
            for seat, agent in self._agents.items():
                if reset:
                    agent.reset(self._seeds[seat])
            moves = view.legal_moves()
            return self._agents[view.seat].act(view) if moves[1:] else moves[0]
        except Exception as cause:
            failure = str(cause) if isinstance(cause, DurakError) else describe_failure(cause)
            raise OpponentError(f"{self.labels[view.seat]} failed: {failure}") from cause

    def _make(self, move: Move) -> LogEntry:
        self._log.append(play_logged(self._game, move))
        self._revision += 1
        return self._log[-1]

    def _check(self, revision: int | None) -> None:
        if revision not in (None, self._revision):
            raise StaleError("the game has moved on since that was asked; nothing was changed")

    def _require_turn(self) -> None:
        if self._game.to_play != YOU:
            why = "the game is over" if self._game.is_over else "it is not your turn"
            raise IllegalMoveError(why)
