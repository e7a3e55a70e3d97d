"""`solve`: the value of a game under best play, with all cards open."""

import functools
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from durak_agents.search.budget import checked_seconds
from durak_agents.search.solver.moves import NO_MOVE
from durak_agents.search.solver.proof import MAX_BOUTS, UNLIMITED
from durak_agents.search.solver.prover import (
    SLACKS,
    Answer,
    Prover,
    UndecidedError,
    bouts_played,
    play,
    result,
)
from durak_env import Game, Move, PositionError, checks, core
from durak_env.compiler import kernel
from durak_env.pickling import pickled

NODES = 50_000_000
MAX_NODES = 10**15


@pickled
@dataclass(frozen=True)
class Solution:
    """What `solve` proved. Values are +1, 0 or -1 for the seat to play, or None if unknown."""

    value: int | None
    line: tuple[Move, ...]  # best play by both, forced moves included; empty if `value` is None
    nodes: int  # the positions searched for these two
    _find_values: Callable[[], dict[Move, int | None]] = field(repr=False, compare=False)

    @functools.cached_property
    def values(self) -> dict[Move, int | None]:
        """The value of each legal move.

        A bad move is often far harder to judge than the best one, so these are worked out when
        first read, with the same budget again.
        """
        return self._find_values()


def solve(game: Game, *, nodes: int = NODES, seconds: float | None = None) -> Solution:
    """Solve a game in which two players are still in, as if both saw every card, the talon too.

    +1 means that the seat to play can make the other the durak before `max_bouts` cuts the game
    off, -1 the reverse, and 0 that neither can: a draw, or play without end. The search stops
    after `nodes` positions or `seconds`, and whatever it has not proved by then is None.

    >>> solution = solve(Game.from_position(hands=["7H AS", "8H 6C"], trump="S"))
    >>> solution.value, solution.values
    (1, {Move('attack AS'): 1, Move('attack 7H'): 0})
    """
    nodes, seconds = checks.integer("nodes", nodes, 1, MAX_NODES), checked_seconds(seconds)
    _check(game)
    duel, prover = _Duel(game.copy()), Prover(nodes, seconds)
    value: int | None = None
    line: tuple[Move, ...] = ()
    with suppress(UndecidedError):
        value, line = duel.best_play(prover)
    find_values = functools.partial(duel.values, value, line, nodes, seconds)
    return Solution(value, line, prover.nodes, find_values)


def _check(game: Game) -> None:
    if not isinstance(game, Game):
        raise PositionError(
            f"solve needs a Game, with all its cards, not {game!r}; "
            "for a view, solve view.sample_game()"
        )
    if game.is_over:
        raise PositionError("the game is over; solve an earlier position, from game.rewound(moves)")
    if (players := len(game.still_in)) > 2:
        raise PositionError(
            f"cannot solve a game with {players} players still in: its result would depend on "
            "whom each prefers as the durak; play on until two are left"
        )


@kernel
def _only_action(positions: Any) -> int:
    return core.nth_legal(positions[0], 0) if core.legal_count(positions[0]) == 1 else NO_MOVE


@pickled
class _Duel:
    """Values and lines of one game, from a prover's answers about who can win."""

    def __init__(self, game: Game) -> None:
        self._game, self._last_bout = game, game.rules.max_bouts
        self._seat = game.to_play or 0
        (self._other,) = set(game.still_in) - {self._seat}

    def best_play(self, prover: Prover) -> tuple[int, tuple[Move, ...]]:
        # The smaller hand has fewer moves, so its question is the quicker to answer.
        seats = sorted((self._seat, self._other), key=self._game.hand_sizes.__getitem__)
        win = prover.find_win(self._game.to_core(), seats, self._last_bout)
        actions = self._winning_line(prover, win) if win else self._drawing_line(prover)
        return self._value(win.seat) if win else 0, tuple(map(self._game.rules.move, actions))

    def values(
        self, best: int | None, line: tuple[Move, ...], nodes: int, seconds: float | None
    ) -> dict[Move, int | None]:
        values: dict[Move, int | None] = dict.fromkeys(self._game.legal_moves())
        if best is None or best == -1:
            return dict.fromkeys(values, best)
        values[line[0]] = best
        open_moves = {}
        for move in values:
            after = self._game.to_core()
            if play(after, self._game.rules.action(move)) < 0:
                values[move] = result(after, self._seat)
            elif move != line[0]:
                open_moves[move] = after

        prover = Prover(nodes, seconds)
        with suppress(UndecidedError):
            # All moves get a little slack before any gets more, so a hard one starves no other.
            for slack in SLACKS:
                for move, after in open_moves.items():
                    if values[move] is None:
                        values[move] = self._value_within(prover, after, slack, best)
        return values

    def _value(self, winner: int) -> int:
        return 1 if winner == self._seat else -1

    def _value_within(self, prover: Prover, positions: Any, slack: int, best: int) -> int | None:
        is_proved = True
        for seat in (self._seat, self._other) if best == 1 else (self._other,):
            wins = prover.can_win(positions, seat, self._last_bout, slack).wins
            if wins:
                return self._value(seat)
            is_proved &= wins is not None
        return 0 if is_proved else None

    def _winning_line(self, prover: Prover, win: Answer) -> Iterator[int]:
        positions, action = self._game.to_core(), win.action
        yield action
        while play(positions, action) >= 0:
            if (action := _only_action(positions)) == NO_MOVE:
                # Holding the winner to the bout that it promised keeps it from going in circles.
                found = prover.find_win(positions, [win.seat], win.bout)
                assert found is not None
                win, action = found, found.action
            yield action

    def _drawing_line(self, prover: Prover) -> Iterator[int]:
        positions, mover = self._game.to_core(), self._seat
        while mover >= 0 and bouts_played(positions) < self._game.bouts + MAX_BOUTS:
            opponent = self._seat + self._other - mover
            action = prover.can_win(positions, opponent, self._last_bout, UNLIMITED).action
            yield action
            mover = play(positions, action)
