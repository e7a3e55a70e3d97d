"""The transposition table: what has been proved about positions, under their exact keys."""

from typing import Any

import numpy as np

from durak_env.compiler import compiled, compiled_apart, kernel
from durak_env.engine.bitboards import lowest
from durak_env.engine.state import MAX_CARDS, THROWING, State, talon_size

# The two sides are numbered by role, 0 for the attacker and 1 for the defender, not by seat.
ENTRY = np.dtype(
    [
        ("key", "i8", 2),
        ("assumption", "i4", 2),  # where the search assumes that a side cannot win, or 0
        ("cannot_within", "i2", 2),  # bouts in which a side cannot force a win
        ("wins_within", "i2"),  # bouts in which the attacker can; negative for the defender
        ("slack_needed", "i1"),  # at least, for the attacker to win; negative for the defender
        ("work", "u1"),  # grows with the nodes that this took; 0 marks an empty slot
    ],
    align=True,
)
Table = Any  # An array of ENTRY, whose length is a power of two.

FOR_EVER = 2**15 - 1  # as a number of bouts
MAX_WORK = 255
_BUCKET = 4


@compiled
def has_key(state: State) -> bool:
    """Whether the attacker is to lead, or to throw in with all beaten: where lines of play meet."""
    may_throw = state.hands[state.attacker] & state.table_ranks != 0 or not state.attack_count
    return state.phase == THROWING and not state.unbeaten and may_throw


@compiled
def position_key(state: State) -> tuple[int, int]:
    """Two numbers that are equal only for positions that play alike, within one game."""
    table = state.beaten | state.defending
    first, second = state.hands[state.attacker] | table, state.hands[state.defender] | table
    if not talon_size(state):
        first, second = close_ranks(state, first, second)
        first, second = sort_plain_suits(state, first, second)
    room = state.limit - state.attack_count
    return first | (2 * room + state.first_bout) << MAX_CARDS, second | state.drawn << MAX_CARDS


@compiled
def close_ranks(state: State, first: int, second: int) -> tuple[int, int]:
    """Move the cards down over the ranks that have left the game."""
    ranks = 0
    for suit in range(state.suits):
        ranks |= (first | second) >> suit * state.ranks
    ranks &= (1 << state.ranks) - 1
    while ranks & ranks + 1:
        below = (1 << lowest(~ranks)) - 1
        staying = below * state.lowest_rank
        first = first & staying | (first & ~staying) >> 1
        second = second & staying | (second & ~staying) >> 1
        ranks = ranks & below | (ranks & ~below) >> 1
    return first, second


@compiled
def sort_plain_suits(state: State, first: int, second: int) -> tuple[int, int]:
    """Put the trumps first and the other three suits, which are alike, in order."""
    trumps = suit_of_both(state, first, second, state.trump)
    a = suit_of_both(state, first, second, state.trump + 1 & 3)
    b = suit_of_both(state, first, second, state.trump + 2 & 3)
    c = suit_of_both(state, first, second, state.trump + 3 & 3)
    low, high = min(a, b, c), max(a, b, c)
    return trumps << MAX_CARDS // 2 | low, (a + b + c - low - high) << MAX_CARDS // 2 | high


@compiled
def suit_of_both(state: State, first: int, second: int, suit: int) -> int:
    shift, cards = suit * state.ranks, (1 << state.ranks) - 1
    return (first >> shift & cards) << state.ranks | second >> shift & cards


@compiled_apart
def claim(table: Table, first: int, second: int) -> int:
    """The slot of a key. A new key displaces the entry of its bucket that took least work."""
    mixed = (first * 0x2545F4914F6CDD1D ^ second) * 0x5851F42D4C957F2D
    mixed = (mixed ^ mixed >> 29) * 0x2545F4914F6CDD1D
    bucket = mixed >> 32 & len(table) - _BUCKET
    cheapest = bucket
    for slot in range(bucket, bucket + _BUCKET):
        entry = table[slot]
        if entry.key[0] == first and entry.key[1] == second:
            return slot
        if entry.work < table[cheapest].work:
            cheapest = slot
        if not entry.work:
            break
    entry = table[cheapest]
    entry.key[0], entry.key[1], entry.work, entry.wins_within = first, second, 1, 0
    entry.slack_needed = 0
    for side in range(2):
        entry.assumption[side] = entry.cannot_within[side] = 0
    return cheapest


@kernel
def move_entries(old: Table, new: Table) -> None:
    for entry in old:
        if entry.work:
            new[claim(new, entry.key[0], entry.key[1])] = entry
