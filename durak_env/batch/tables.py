"""`Tables`: an array of games, any of which can be dealt, played or observed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_env import checks
from durak_env.engine import many
from durak_env.engine.randomness import PURPOSES, as_key
from durak_env.engine.state import FINISHED, FORFEIT, TRUNCATED, States
from durak_env.errors import IllegalMoveError, SettingError
from durak_env.game.game import Game
from durak_env.game.layout import Layout, observation_size
from durak_env.game.rules import Rules, blank_states

MAX_GAMES = 1_000_000
_FORMAT_VERSION = 1

Indices = NDArray[np.int64]
Bytes = NDArray[np.int8]


class Tables:
    """Game i is the deal (`purpose`, `seed`, `slots[i]`, `episodes[i]`) and a log of choices.

    Methods take `which`, the indices of the games concerned, on trust. Nothing restarts by itself.
    """

    def __init__(
        self, rules: Rules, size: int, seed: int | None, *, purpose: str, skip_forced: bool
    ) -> None:
        self.rules = rules
        self.size = checks.integer("the number of games", size, 1, MAX_GAMES)
        self.seed = checks.seed(seed)
        self.purpose = checks.choice("purpose", purpose, PURPOSES)
        self.skip_forced = checks.flag("skip_forced", skip_forced)
        self.all = np.arange(self.size)
        self.slots = np.arange(self.size)
        self.episodes = np.full(self.size, -1)
        self.states = blank_states(rules, self.size)
        self.logs = np.zeros((self.size, 128), np.uint8)
        self.lengths = np.zeros(self.size, np.int64)
        self._placed: dict[int, Game] = {}  # games that began from a position, not from a deal

    def reseed(self, seed: int) -> None:
        """Make the next deal of every game the first of `seed`."""
        self.seed = checks.seed(seed)
        self.episodes[:] = -1

    def deal(self, which: Indices) -> None:
        """Start the next episode of these games."""
        self.episodes[which] += 1
        self._deal_into(self.states, which, self.slots, self.episodes)
        if self._placed:
            self._placed = {i: game for i, game in self._placed.items() if i not in which}
        self._open(which)

    def place(self, i: int, game: Game) -> None:
        """Put a copy of `game` in place of game i."""
        self._placed[i] = game.copy()
        self.states[i] = game._now[0]
        self._open(self.all[i : i + 1])

    def _deal_into(self, states: States, which: Indices, slots: Indices, episodes: Indices) -> None:
        many.start(states, which, PURPOSES[self.purpose], as_key(self.seed), slots, episodes)

    def _open(self, which: Indices) -> None:
        self.lengths[which] = 0
        many.open_games(self.states, which, self.skip_forced)

    def as_actions(self, actions: Any, which: Indices) -> Indices:
        """A private int64 copy of `actions`, one in range for each of the games `which`."""
        try:
            array = np.asarray(actions)
        except (ValueError, TypeError, RuntimeError) as error:
            raise IllegalMoveError(f"actions must be an array of integers: {error}") from None
        if array.shape != which.shape:
            raise IllegalMoveError(
                f"expected one action for each of {len(which)} games, not the shape {array.shape}"
            )
        if array.dtype.kind not in "iu" or isinstance(actions, list | tuple):
            for i, action in zip(which, actions, strict=True):
                if not checks.is_integer(action):
                    raise IllegalMoveError(f"game {i}: an action is an integer, not {action!r}")
        if array.min() < 0 or array.max() >= self.rules.num_actions:
            k = np.flatnonzero((array < 0) | (array >= self.rules.num_actions))[0]
            raise IllegalMoveError(
                f"game {which[k]}: action {array[k]} is out of range; "
                f"actions run from 0 to {self.rules.num_actions - 1}"
            )
        return array.astype(np.int64)

    def check_legal(self, which: Indices, actions: Indices) -> None:
        k = many.first_illegal(self.states, which, actions)
        if k >= 0:
            refusal = self.game(which[k])._refusal(actions[k])
            raise IllegalMoveError(f"game {which[k]}: action {actions[k]} is illegal: {refusal}")

    def play(self, which: Indices, actions: Indices) -> None:
        """Make a move in each of these unfinished games. An illegal one forfeits."""
        self.make_room(
            many.play_each(self.states, which, actions, self.skip_forced, self.logs, self.lengths)
        )

    def make_room(self, longest: int) -> None:
        """See that every log, the `longest` too, can take one more move."""
        if longest == self.logs.shape[1]:
            self.logs = np.pad(self.logs, ((0, 0), (0, longest // 2)))

    def to_play(self, which: Indices) -> Indices:
        """The seat to play in each game, or NOBODY if it is over."""
        seats = np.empty(len(which), np.int64)
        many.seats_to_play(self.states, which, seats)
        return seats

    def observe(self, which: Indices, seats: Indices, history: int) -> Bytes:
        return observe(self.rules, self.states, which, seats, history)

    def masks(self, which: Indices) -> Bytes:
        return masks(self.rules, self.states, which)

    def rewards(self, which: Indices) -> NDArray[np.float32]:
        return rewards(self.rules, self.states, which)

    def terminated(self) -> NDArray[np.bool_]:
        return self.states["phase"] == FINISHED

    def truncated(self) -> NDArray[np.bool_]:
        return self.states["phase"] == TRUNCATED

    def index(self, i: Any) -> int:
        return checks.integer("the index of a game", i, 0, self.size - 1)

    def game(self, i: int) -> Game:
        """A copy of game i, with its whole history."""
        state = self.states[i]
        return self.rebuild(i, self.episodes[i], state["moves"], state["phase"] >= FINISHED)

    def rebuild(self, i: int, episode: int, moves: int, over: bool) -> Game:
        """The game that log i records, after `moves` moves."""
        if i in self._placed:
            game = self._placed[i].copy()
        else:
            slot = self.slots[i]
            game = Game(self.rules, self.seed, slot=slot, episode=episode, purpose=self.purpose)
        game._follow(self.logs[i], True, moves, over)
        return game

    def replay(self, which: Indices, episodes: Indices, moves: Indices, over: Any) -> States:
        """As `rebuild`, for many dealt games, as bare states."""
        states, rows = blank_states(self.rules, len(which)), np.arange(len(which))
        self._deal_into(states, rows, self.slots[which], episodes)
        many.catch_up(states, which, self.logs, moves)
        forfeited = np.flatnonzero(over & (states["phase"] < FINISHED))
        if len(forfeited):
            unused = np.zeros((len(which), 1), np.uint8), np.zeros(len(which), np.int64)
            many.play_each(states, forfeited, np.full(len(forfeited), FORFEIT), False, *unused)
        return states

    # A pickle holds moves and not states, so that it outlives changes to the engine's record.
    def __getstate__(self) -> dict[str, Any]:
        stored = {name: value for name, value in vars(self).items() if name != "states"}
        over = self.states["phase"] >= FINISHED
        return stored | {"version": _FORMAT_VERSION, "moves": self.states["moves"], "over": over}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if stored.pop("version") != _FORMAT_VERSION:
            raise SettingError("these games were pickled by a newer release; upgrade durak-env")
        moves, over = np.array(stored.pop("moves")), stored.pop("over")
        vars(self).update(stored)
        dealt_moves = moves.copy()
        dealt_moves[list(self._placed)] = 0
        self.states = self.replay(self.all, self.episodes, dealt_moves, over)
        for i in self._placed:
            self.states[i] = self.rebuild(i, 0, moves[i], over[i])._now[0]


def observe(rules: Rules, states: States, which: Indices, seats: Indices, history: int) -> Bytes:
    rows = np.empty((len(which), observation_size(rules, history)), np.int8)
    many.observe_each(states, which, seats, int(history), rows)
    return rows


def masks(rules: Rules, states: States, which: Indices) -> Bytes:
    rows = np.empty((len(which), rules.num_actions), np.int8)
    many.mask_each(states, which, rows)
    return rows


def rewards(rules: Rules, states: States, which: Indices) -> NDArray[np.float32]:
    rows = np.empty((len(which), rules.players), np.float32)
    many.reward_each(states, which, rows)
    return rows


def full_states(layout: Layout, states: States) -> Bytes:
    rows = np.empty((len(states), layout.size), np.int8)
    many.state_each(states, rows)
    return rows


def forfeits(on_illegal: str) -> bool:
    """Whether the setting `on_illegal` asks for a forfeit in place of an error."""
    return checks.choice("on_illegal", on_illegal, ("raise", "forfeit")) == "forfeit"
