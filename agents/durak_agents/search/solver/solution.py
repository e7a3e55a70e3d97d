"""`solve`: the value of a game under best play, with all cards open."""

from contextlib import suppress
from dataclasses import dataclass

from durak_agents.search.budget import checked_seconds
from durak_agents.search.solver.proof import MAX_BOUTS
from durak_agents.search.solver.prover import Answer, Prover, UndecidedError
from durak_env import Game, Move, checks
from durak_env.engine import single
from durak_env.engine.state import States, copy_states
from durak_env.errors import PositionError
from durak_env.game.rules import bits

NODES = 50_000_000
MAX_NODES = 10**15


@dataclass(frozen=True)
class Solution:
    """What `solve` proved. Values are +1, 0 or -1 for the seat to play, or None if unknown."""

    value: int | None
    values: dict[Move, int | None]  # after each legal move
    line: tuple[Move, ...]  # best play by both, forced moves included; empty if `value` is None
    nodes: int  # the positions searched


def solve(game: Game, *, nodes: int = NODES, seconds: float | None = None) -> Solution:
    """Solve a game in which two players are still in, as if both saw every card, the talon too.

    +1 means that the seat to play can make the other the durak before `max_bouts` cuts the game
    off, -1 the reverse, and 0 that neither can: a draw, or play without end. The search stops
    after `nodes` positions or `seconds`, and whatever it has not proved by then is None.

    >>> solution = solve(Game.from_position(hands=["7H AS", "8H 6C"], trump="S"))
    >>> solution.value, solution.values
    (1, {Move('attack AS'): 0, Move('attack 7H'): 1})
    """
    nodes, seconds = checks.integer("nodes", nodes, 1, MAX_NODES), checked_seconds(seconds)
    _check(game)
    analysis = _Analysis(game, Prover(nodes, seconds))
    value, line = None, ()
    values: dict[Move, int | None] = dict.fromkeys(game.legal_moves())
    with suppress(UndecidedError):
        value, line = analysis.best_play()
        for move in values:
            values[move] = value if value == -1 or move == line[0] else None
        for move in values:
            if values[move] is None:
                values[move] = analysis.value_after(move, at_most=value)
    return Solution(value, values, line, analysis.prover.nodes)


def _check(game: Game) -> None:
    if not isinstance(game, Game):
        raise PositionError(
            f"solve needs a Game, with all its cards, not {game!r}; "
            "for a view, solve view.sample_game()"
        )
    if game.is_over:
        raise PositionError("the game is over; solve an earlier position, from game.rewound(moves)")
    if (players := int(game._fields["still_in"]).bit_count()) > 2:
        raise PositionError(
            f"cannot solve a game with {players} players still in: its result would depend on "
            "whom each prefers as the durak; play on until two are left"
        )


class _Analysis:
    """Values and lines, from a prover's answers about who can win."""

    def __init__(self, game: Game, prover: Prover) -> None:
        self.prover = prover
        self._rules, self._now, self._last_bout = game.rules, game._now, game.rules.max_bouts
        self._seat = int(game._fields["to_play"])
        (self._other,) = bits(int(game._fields["still_in"]) ^ 1 << self._seat)

    def best_play(self) -> tuple[int, tuple[Move, ...]]:
        for value, seat in (1, self._seat), (-1, self._other):
            answer = self.prover.can_win(self._now, seat, self._last_bout)
            if answer.wins:
                return value, self._winning_line(seat, answer)
        return 0, self._drawing_line()

    def value_after(self, move: Move, at_most: int) -> int:
        after = copy_states(self._now)
        if single.step(after, self._rules.action(move), False) == single.OVER:
            return {self._other: 1, self._seat: -1}.get(int(after["durak"][0]), 0)
        if at_most == 1 and self.prover.can_win(after, self._seat, self._last_bout).wins:
            return 1
        return -1 if self.prover.can_win(after, self._other, self._last_bout).wins else 0

    def _winning_line(self, winner: int, answer: Answer) -> tuple[Move, ...]:
        states, actions = copy_states(self._now), [answer.action]
        while single.step(states, answer.action, False) != single.OVER:
            # Holding the winner to the bout that it promised keeps it from going in circles.
            answer = self.prover.can_win(states, winner, answer.bout)
            actions.append(answer.action)
        return tuple(map(self._rules.move, actions))

    def _drawing_line(self) -> tuple[Move, ...]:
        states: States = copy_states(self._now)
        mover, stop, actions = self._seat, int(states["bouts"][0]) + MAX_BOUTS, []
        while mover != single.OVER and states["bouts"][0] < stop:
            opponent = self._seat + self._other - mover
            actions.append(self.prover.can_win(states, opponent, self._last_bout).action)
            mover = single.step(states, actions[-1], False)
        return tuple(map(self._rules.move, actions))
