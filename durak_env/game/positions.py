"""`Positions`: many whole games as arrays, for search in NumPy or torch."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from durak_env import checks
from durak_env.engine import many
from durak_env.engine.randomness import PURPOSES
from durak_env.engine.state import FINISHED, NOBODY, States, copy_states
from durak_env.errors import PositionError, SettingError
from durak_env.game import actions as action_checks
from durak_env.game import array, dealing
from durak_env.game.actions import Indices
from durak_env.game.array import Bytes, GameArray
from durak_env.game.game import MAX_INDEX, Game
from durak_env.game.lineup import Lineup, ask_batch
from durak_env.game.notation import SUITS
from durak_env.game.players import AgentLike, Player, as_player
from durak_env.game.rules import Rules, require_same_rules, resolve_rules
from durak_env.game.token_cache import Tokens
from durak_env.game.view import View
from durak_env.game.views import ViewBatch, decision_keys
from durak_env.game.worlds import MAX_WORLDS
from durak_env.locking import exclusive
from durak_env.pickling import pickled


class _NoSuchPositionError(SettingError, IndexError):
    """Also an IndexError, which ends a loop over positions."""


@pickled
class Positions:
    """Games with all their cards and histories, under one `Rules`. None ever restarts.

    Make them by `of`, `along`, `deal` or `from_decks`, or by a view's `sample_positions`.
    A `where` argument picks some of them, by a mask or by indices; finished ones are left out.

    >>> game = Game.from_position(hands=["7H AS", "8H 6C"], trump="S")
    >>> tried = Positions.of([game]).repeat(2)
    >>> tried.step([game.rules.action(move) for move in game.legal_moves()])
    >>> tried.play_out("expert", seed=0).tolist()
    [[1.0, -1.0], [0.0, 0.0]]
    """

    _games: GameArray

    def __init__(self, *arguments: object) -> None:
        raise SettingError("make them with Positions.of(games) or view.sample_positions(count)")

    @classmethod
    def _holding(cls, games: GameArray) -> "Positions":
        positions = cls.__new__(cls)
        positions._games = games
        return positions

    @classmethod
    def of(cls, games: "Positions | Iterable[Game | Positions]") -> "Positions":
        """Copies of these games, or of several `Positions` one after another."""
        if isinstance(games, Positions):
            return games.copy()
        listed: Any = list(games) if isinstance(games, Iterable) else [None]
        if not all(isinstance(game, Game | Positions) for game in listed):
            raise PositionError(
                f"give a list of games, not {checks.quoted(games)}; "
                "for a view, use view.sample_positions(count)"
            )
        if not listed:
            raise PositionError("there are no games to make positions of; give at least one")
        rules = require_same_rules(game.rules for game in listed)
        if all(isinstance(game, Game) for game in listed):
            return cls._holding(GameArray.of(listed))
        parts = [GameArray.of([g]) if isinstance(g, Game) else g.copy()._games for g in listed]
        longest = max(int(part.lengths.max(initial=0)) for part in parts)
        joined, first = GameArray(rules, sum(part.size for part in parts), longest), 0
        for part in parts:
            joined.put(first + part.all, part, part.all)
            first += part.size
        return cls._holding(joined)

    @classmethod
    def along(cls, game: Game, moves: ArrayLike | None = None) -> "Positions":
        """`game.rewound(n)` for each n of `moves`; by default, the position before every move."""
        if not isinstance(game, Game):
            raise PositionError(f"give a Game, not {checks.quoted(game)}")
        whole = GameArray.of([game])
        made = int(whole.given[0])
        counts = np.arange(made) if moves is None else _whole_numbers("moves", moves, made)
        games = GameArray(game.rules, len(counts), made)
        games.give_history(slice(None), whole.logs[0, :made])
        games.lengths[:] = games.given[:] = counts
        many.retrace(whole.states, whole.logs[0], counts.argsort(), counts, games.states)
        return cls._holding(games)

    @classmethod
    def deal(
        cls,
        rules: Rules | None = None,
        slots: int | ArrayLike = 1,
        seed: int | None = None,
        *,
        purpose: str = "training",
        starts: "Starts | None" = None,
    ) -> "Positions":
        """`Game(rules, seed, slot=s, purpose=purpose)` for each of `slots`, a list or a count.

        Given `starts`, each slot draws one of those in place of a deal, as a `GameBatch` does.
        """
        rules = resolve_rules(rules)
        if checks.is_integer(slots):
            slots = np.arange(checks.integer("the number of slots", slots, 1, MAX_WORLDS))
        numbers = _whole_numbers("slots", slots, MAX_INDEX)
        games, purpose = GameArray(rules, len(numbers)), checks.choice("purpose", purpose, PURPOSES)
        deals = purpose, checks.seed(seed), numbers, np.zeros_like(numbers)
        dealing.begin(games, games.all, deals, checked_starts(starts, rules, copy=False))
        return cls._holding(games)

    @classmethod
    def from_decks(cls, rules: Rules, decks: ArrayLike, lots: ArrayLike = 0) -> "Positions":
        """A deal from each row of `decks`: the cards' indices, hand by hand and then the talon.

        The last card names the trump. Where nobody is dealt one, the seat in `lots` leads.
        """
        rules, cards = resolve_rules(rules), _as_array(decks)
        fits = cards.ndim == 2 and cards.shape[1] == rules.deck and cards.dtype.kind in "iu"
        if not fits or (np.sort(cards, axis=1) != np.arange(rules.deck)).any():
            raise PositionError(f"each deck must list the cards 0 to {rules.deck - 1}, each once")
        if rules.trump and (cards[:, -1] // rules.ranks != SUITS.index(rules.trump)).any():
            raise PositionError(f"the rules fix the trump, so each deck must end in {rules.trump}")
        if _as_array(lots).shape not in ((), (len(cards),)):
            raise SettingError("lots must be one seat, or one for each deck")
        seats = _whole_numbers(
            "lots", np.broadcast_to(_as_array(lots), len(cards)), rules.players - 1
        )
        games = GameArray(rules, len(cards))
        games.states["deck"][:, : rules.deck] = cards
        many.open_decks(games.states, seats)
        return cls._holding(games)

    # Copying

    def __len__(self) -> int:
        return self._games.size

    @exclusive
    def __getitem__(self, indices: Any) -> "Positions":
        """Copies of some positions, by an index, a slice, a list of indices or a mask."""
        return self._holding(self._games.take(self._rows(indices)))

    def copy(self) -> "Positions":
        """Independent positions, with the same histories."""
        return self[:]

    __copy__ = copy

    def repeat(self, times: int | ArrayLike) -> "Positions":
        """Each position so many `times` in a row, as `numpy.repeat` does."""
        if _as_array(times).shape not in ((), (len(self),)):
            raise SettingError(f"times must be one number, or one for each of {len(self)}")
        counts = _whole_numbers("times", np.broadcast_to(_as_array(times), len(self)), MAX_WORLDS)
        checks.integer("the number of positions", counts.sum(), 0, MAX_WORLDS)
        return self[self._games.all.repeat(counts)]

    @exclusive
    def game(self, i: int) -> Game:
        """A copy of position i as a `Game`, with its history."""
        return self._games.game(checks.integer("the index of a position", i, 0, len(self) - 1))

    @exclusive
    def to_core(self) -> States:
        """Copies without the histories, for the compiled functions of `durak_env.core`."""
        return copy_states(self._games.states)

    # Reading

    @property
    def rules(self) -> Rules:
        """The rules that all are played by."""
        return self._games.rules

    @property
    def decks(self) -> Bytes:
        """(positions, cards): the order of the cards as each game began, as in `from_decks`."""
        return self._games.states["deck"][:, : self.rules.deck].astype(np.int8, order="C")

    @property
    def to_play(self) -> Indices:
        """(positions,): the seat that must move, or -1 where the game is over."""
        return self._games.to_play(self._games.all)

    @property
    def is_over(self) -> NDArray[np.bool_]:
        """(positions,): whether the game has ended, or has been `truncated`."""
        return self._games.states["phase"] >= FINISHED

    @property
    def truncated(self) -> NDArray[np.bool_]:
        """(positions,): whether the game was cut off after `max_bouts` bouts."""
        return self._games.truncated()

    @property
    def talon_size(self) -> Indices:
        """(positions,): how many cards are left to draw, the face-up trump included."""
        return self.rules.deck - self._games.states["drawn"].astype(np.int64)

    @property
    def moves_made(self) -> Indices:
        """(positions,): the length of each history, forced moves included."""
        return self._games.states["moves"].astype(np.int64)

    @property
    def durak(self) -> Indices:
        """(positions,): the seat that is the durak, or -1."""
        return self._games.states["durak"].astype(np.int64)

    @property
    def rewards(self) -> NDArray[np.float32]:
        """(positions, players), by absolute seat: 0 until the end."""
        return self._games.rewards(self._games.all)

    @exclusive
    def observation(self, history: int = 0) -> Bytes:
        """(positions, values): what the seat to play sees or, at the end, the last to move."""
        return self._games.observe(self._games.all, self._games.movers(), history)

    @exclusive
    def action_mask(self) -> Bytes:
        """(positions, actions): 1 for each legal action; all 0 where the game is over."""
        return self._games.masks(self._games.all)

    @exclusive
    def state(self) -> Bytes:
        """The observation and then the hidden cards, as `Layout(rules, state=True)` names them."""
        return array.full_states(self.rules, self._games.states)

    @exclusive
    def tokens(self, last: int | None = None) -> Tokens:
        """The same seat's whole history, or its `last` tokens, as `GameBatch.tokens` gives it."""
        return self._games.tokens(self._games.all, self._games.movers(), last)

    @exclusive
    def views(
        self, seed: int | None = None, *, where: Any = None, history: bool = True
    ) -> ViewBatch:
        """The decisions of the positions that are not over, in their order.

        `seed` gives the `keys`. Without `history` it is quicker, and has no tokens or worlds.
        """
        which = self._live(where)
        return ViewBatch(self._games, which, checks.seed(seed), history)

    # Playing

    @exclusive
    def step(self, actions: ArrayLike, *, where: Any = None) -> None:
        """Play one action in each position, and then any forced moves.

        The actions of positions that are over, or not picked by `where`, are ignored. If any other
        is illegal, no position moves.
        """
        games, which = self._games, self._live(where)
        chosen = action_checks.as_integers(actions, games.size, "position").take(which)
        games.play(which, action_checks.legal(games.rules, games.states, which, chosen, "position"))

    @exclusive
    def reorder_talon(self, orders: ArrayLike) -> None:
        """Rearrange the top cards of each talon: the one at depth `orders[i, d]` goes to depth d.

        Each row lists 0 to n - 1, where n cards lie face down in every talon. The histories stay.
        """
        games = self._games
        shape = _as_array(orders[:1] if isinstance(orders, list) else orders).shape
        size = shape[1] if len(shape) == 2 else 1
        depths = _whole_numbers("orders", orders, size - 1, (len(self), size))
        if (np.sort(depths, axis=1) != np.arange(size)).any():
            raise SettingError(
                f"each of the orders must list the depths 0 to {size - 1}, each once"
            )
        tops, decks = games.states["drawn"].astype(np.int64)[:, None], games.states["deck"]
        if size and (short := tops + size >= self.rules.deck).any():
            raise PositionError(f"position {short.argmax()} has fewer than {size} cards face down")
        rows = games.all[:, None]
        decks[rows, tops + np.arange(size)] = decks[rows, tops + depths]
        games.forget(games.all)

    @exclusive
    def choose(
        self, agent: AgentLike | Player, seed: int | None = None, *, where: Any = None
    ) -> Indices:
        """(positions,): the action of `agent` in the seat to play, or -1 where it is not asked.

        The agent sees only that seat's view. One without `act_batch` is reset before each.
        """
        games, which, player = self._games, self._live(where), as_player(agent, self.rules)
        chosen, keys = np.full(len(self), NOBODY), decision_keys(seed, which)
        try:
            if player.batched and len(which):
                chosen[which] = ask_batch(player, games, which, keys)
            for i, key in () if player.batched else zip(which.tolist(), keys.tolist(), strict=True):
                game = games.game(i)
                player.reset(key % 2**31)
                chosen[i] = self.rules.action(player.act(game.view(game.to_play)))
        finally:
            if player is not agent:
                player.close()
        return chosen

    @exclusive
    def play_out(
        self,
        agents: AgentLike | Player | Sequence[AgentLike | Player],
        seed: int | ArrayLike | None = None,
        *,
        seating: ArrayLike | None = None,
    ) -> NDArray[np.float32]:
        """Play every position to its end, in place, and return the `rewards`.

        `agents` is one for all seats, or a list with one for each. With `seating`, of the shape
        (positions, players), each seat has the agent at that index of the list. `seed` may have
        that shape too, as from `Player.seeds`. Nobody is asked for a forced move. If an agent
        fails, the positions stay where the failure found them.
        """
        games, shape = self._games, (len(self), self.rules.players)
        is_list = isinstance(agents, Sequence) and not isinstance(agents, str | os.PathLike)
        listed: Any = agents if is_list else [agents]
        if seating is None:
            if is_list and len(listed) != shape[1]:
                raise SettingError(f"give one agent, or one for each of the {shape[1]} seats")
            seating = np.broadcast_to(np.arange(len(listed)), shape)
        seated = _whole_numbers("seating", seating, len(listed) - 1, shape)
        if _as_array(seed).ndim == 0:
            seeds = Player.seeds(checks.seed(seed), games.all, shape[1])
        else:
            seeds = _whole_numbers("seed", seed, MAX_INDEX, shape)

        lineup, live = Lineup(games, listed, at_once=1), self._live(None)
        try:
            many.skip_forced_moves(games.states, live)
            # Agents that act one view at a time need a copy for each seat, so games take turns.
            for which in [live] if lineup.is_batched else live[:, None]:
                lineup.seat(which, seated[which], seeds[which])
                lineup.play_on(which)
                if not lineup.is_batched:
                    lineup.vacate(int(which[0]))
                    games.forget(which)
        finally:
            lineup.close()
        return self.rewards

    def _rows(self, indices: Any) -> Indices:
        try:
            rows = self._games.all[indices]
        except (IndexError, TypeError, ValueError) as error:
            raise _NoSuchPositionError(
                f"cannot pick among {len(self)} positions: {error}"
            ) from None
        if rows.ndim > 1:
            raise _NoSuchPositionError(f"indices must have one axis, not the shape {rows.shape}")
        return np.ascontiguousarray(rows)

    def _live(self, where: Any) -> Indices:
        size = self._games.size
        if where is None:
            picked = np.ones(size, bool)
        elif type(where) is np.ndarray and where.dtype.kind == "b" and where.shape == (size,):
            picked = where.copy()
        else:
            picked = np.bincount(self._rows(where), minlength=size) > 0
        which = np.empty(size, np.int64)
        return which[: many.unfinished(self._games.states, picked, which)]

    def __repr__(self) -> str:
        return f"<Positions: {len(self):,} of {self.rules}, {self.is_over.sum():,} of them over>"


View._new_positions = lambda *shape: Positions._holding(GameArray(*shape))

Starts = Positions | Iterable[Game]


def checked_starts(starts: Starts | None, rules: Rules, copy: bool = True) -> GameArray | None:
    """The games that `starts=` names, if each is one that can be begun by these `rules`."""
    if starts is None:
        return None
    positions = starts if isinstance(starts, Positions) and not copy else Positions.of(starts)
    if not len(positions):
        raise PositionError("starts holds no positions; give at least one")
    if positions.rules != rules:
        raise PositionError(
            f"the starts are played by {positions.rules}, not by {rules}; give rules=starts.rules"
        )
    if positions.is_over.any():
        raise PositionError(
            f"start {positions.is_over.argmax()} is over; keep only those with a move to make, "
            "as in starts[~starts.is_over]"
        )
    return positions._games


def _as_array(given: Any) -> NDArray[Any]:
    try:
        return np.asarray(given)
    except ValueError:  # It is ragged, which the caller then refuses as no numbers.
        return np.asarray(None)


def _whole_numbers(
    name: str, given: Any, most: int, shape: tuple[int, ...] | None = None
) -> Indices:
    """`given` as a new array of this `shape`, or of one axis, with numbers from 0 to `most`."""
    numbers = _as_array(given)
    fits = numbers.shape == shape if shape else numbers.ndim == 1
    if fits and numbers.size:
        fits = numbers.dtype.kind in "iu" and numbers.min() >= 0 and numbers.max() <= most
    if not fits:
        raise SettingError(
            f"{name} must be whole numbers from 0 to {most:,}, "
            f"{f'in the shape {shape}' if shape else 'in a list'}; not {checks.quoted(given)}"
        )
    return numbers.astype(np.int64, order="C")
