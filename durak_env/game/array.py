"""`GameArray`: many games with their histories, any of which can be played or observed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_env import checks
from durak_env.engine import many
from durak_env.engine.state import FINISHED, OPENING, STATE, TRUNCATED, States
from durak_env.errors import PositionError, SettingError
from durak_env.game.actions import Indices
from durak_env.game.game import Game
from durak_env.game.layout import observation_size
from durak_env.game.rules import Rules, blank_states
from durak_env.game.token_cache import TokenCache, Tokens
from durak_env.game.view import View
from durak_env.pickling import pickled

Bytes = NDArray[np.int8]

FORMAT_VERSION = 2
MAX_BYTES = 2**32
_SPARE_MOVES = 96


@pickled
class GameArray:
    """Game i is a state and a log: all of its first `given[i]` moves, then those with a choice.

    Methods take `which`, the indices of the games concerned, on trust.
    """

    def __init__(self, rules: Rules, size: int, moves: int = 0, skip_forced: bool = True) -> None:
        """Blank games, with room in the logs for so many `moves`."""
        width = moves + _SPARE_MOVES
        if size * (STATE.itemsize + width) > MAX_BYTES:
            raise SettingError(
                f"{size:,} games of {moves:,} moves would take over {MAX_BYTES:,} bytes; "
                "work on fewer at once"
            )
        self.rules, self.size, self.skip_forced = rules, size, skip_forced
        self.all = np.arange(size)
        self.states = blank_states(rules, size)
        self.logs = np.zeros((size, width), np.uint8)
        self.lengths, self.given = np.zeros((2, size), np.int64)
        self._start_following()

    def _start_following(self) -> None:
        self._token_cache: TokenCache | None = None
        self._followers: dict[int, tuple[Game, int]] = {}  # each with how much log it has read

    @classmethod
    def of(cls, games: Sequence[Game]) -> "GameArray":
        """Copies of `games`, which share their rules."""
        games = [game.copy() for game in games]
        array = GameArray(games[0].rules, len(games), max(game.moves_made for game in games))
        array.states = np.frombuffer(bytearray().join(g._now.tobytes() for g in games), STATE)
        for i, game in enumerate(games):
            array.give_history(i, game._log.since()[:, 1])
        return array

    def give_history(self, rows: int | slice, actions: NDArray[np.uint8]) -> None:
        """Note that `actions`, forced ones included, led to the states in `rows`."""
        self.logs[rows, : len(actions)] = actions
        self.lengths[rows] = self.given[rows] = len(actions)

    def take(self, rows: Indices) -> "GameArray":
        """Copies of these games."""
        taken = GameArray(self.rules, len(rows), int(self.lengths[rows].max(initial=0)))
        taken.put(taken.all, self, rows)
        return taken

    def put(self, which: Indices, source: "GameArray", rows: Indices) -> None:
        """Replace these games with copies of the games `rows` of `source`."""
        lengths = source.lengths[rows]
        self.make_room(longest := int(lengths.max(initial=0)))
        many.copy_each(source.states, rows, self.states, which)
        self.logs[which, :longest] = source.logs[rows, :longest]
        self.lengths[which], self.given[which] = lengths, source.given[rows]
        self.forget(which)

    @property
    def is_followed(self) -> bool:
        return bool(self._token_cache or self._followers)

    def forget(self, which: Indices) -> None:
        """These games have been replaced, so what followed them no longer holds."""
        if self._token_cache:
            self._token_cache.forget(which)
        for i in which.tolist() if self._followers else ():
            self._followers.pop(i, None)

    def play(self, which: Indices, actions: Indices) -> None:
        """Make a move in each of these unfinished games. An illegal one forfeits."""
        self.make_room(
            many.play_each(self.states, which, actions, self.skip_forced, self.logs, self.lengths)
        )

    def make_room(self, longest: int) -> None:
        """See that every log, the `longest` too, can take one more move."""
        if longest >= self.logs.shape[1]:
            self.logs = np.pad(self.logs, ((0, 0), (0, longest * 3 // 2 - self.logs.shape[1])))

    def to_play(self, which: Indices) -> Indices:
        """The seat to play in each game, or NOBODY if it is over."""
        seats = np.empty(len(which), np.int64)
        many.seats_to_play(self.states, which, seats)
        return seats

    def movers(self) -> Indices:
        """The seat to play in each game, or the last to have played."""
        return self.states["to_play"].astype(np.int64)

    def observe(self, which: Indices, seats: Indices, history: int) -> Bytes:
        return observe(self.rules, self.states, which, seats, history)

    def masks(self, which: Indices) -> Bytes:
        return masks(self.rules, self.states, which)

    def rewards(self, which: Indices) -> NDArray[np.float32]:
        rows = np.empty((len(which), self.rules.players), np.float32)
        many.reward_each(self.states, which, rows)
        return rows

    def terminated(self) -> NDArray[np.bool_]:
        return self.states["phase"] == FINISHED

    def truncated(self) -> NDArray[np.bool_]:
        return self.states["phase"] == TRUNCATED

    def tokens(
        self, which: Indices, seats: Indices, last: int | None = None, trails: bool = False
    ) -> Tokens:
        self._token_cache = self._token_cache or TokenCache(self.size)
        return self._token_cache.tokens(
            (self.states, self.logs, self.given), which, seats, last, trails
        )

    def knowledge(self, which: Indices, seats: Indices) -> tuple[Tokens, Any]:
        """The tokens and the clues of a seat in each of these games."""
        tokens = self.tokens(which, seats, trails=True)
        assert self._token_cache is not None
        return tokens, self._token_cache.clues(which, seats)

    def game(self, i: int) -> Game:
        """A copy of game i, with its whole history."""
        return self._caught_up(i)[0]

    def view(self, i: int, seat: int) -> View:
        """As `game(i).view(seat)`, but replaying only the moves since the last such call."""
        self._followers[i] = self._caught_up(i, *self._followers.get(i, ()))
        return self._followers[i][0].view(seat)

    def _caught_up(self, i: int, game: Game | None = None, read: int = 0) -> tuple[Game, int]:
        if game is None:
            game = Game._opening_of(self.rules, self.states[i : i + 1])
            if given := int(self.given[i]):
                read = game._follow(self.logs[i], False, given)
        state = self.states[i]
        over = state["phase"] >= FINISHED
        return game, read + game._follow(self.logs[i, read:], True, state["moves"], over)

    def replay(self, moves: Indices, over: NDArray[np.bool_]) -> None:
        """Bring each game from its opening to where it stood after so many `moves` of its log."""
        if not many.replay(self.states, self.logs, self.given, moves, over):
            raise PositionError("the stored games are damaged: their moves are not legal")

    # A pickle holds openings and moves, so that it outlives changes to the engine's record.
    def __getstate__(self) -> dict[str, Any]:
        left_out = ("states", "_token_cache", "_followers")
        return {name: value for name, value in vars(self).items() if name not in left_out} | {
            "version": FORMAT_VERSION,
            "openings": {name: self.states[name].copy() for name in OPENING},
            "moves": self.states["moves"].copy(),
            "over": self.states["phase"] >= FINISHED,
        }

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if (version := stored.pop("version")) != FORMAT_VERSION:
            raise SettingError(checks.unreadable_version("the pickle", version, FORMAT_VERSION))
        openings, moves, over = (stored.pop(name) for name in ("openings", "moves", "over"))
        vars(self).update(stored)
        self._start_following()
        self.states = blank_states(self.rules, self.size)
        for name, values in openings.items():
            self.states[name] = values
        self.replay(moves, over)


def observe(rules: Rules, states: States, which: Indices, seats: Indices, history: int) -> Bytes:
    rows = np.empty((len(which), observation_size(rules, history)), np.int8)
    many.observe_each(states, which, seats, int(history), rows)
    return rows


def masks(rules: Rules, states: States, which: Indices) -> Bytes:
    rows = np.empty((len(which), rules.num_actions), np.int8)
    many.mask_each(states, which, rows)
    return rows


def full_states(rules: Rules, states: States) -> Bytes:
    rows = np.empty((len(states), observation_size(rules, 0, state=True)), np.int8)
    many.state_each(states, rows)
    return rows
