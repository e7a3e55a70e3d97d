"""The memo, a transposition table: what is proved about positions, under their exact keys."""

from typing import Any

import numpy as np

from durak_agents.baselines.rule_agent import Position
from durak_env import core
from durak_env.compiler import compiled, compiled_apart, kernel
from durak_env.core import MAX_CARDS, lowest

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
Memo = Any  # An array of ENTRY, whose length is a power of two.

FOR_EVER = 2**15 - 1  # as a number of bouts
MAX_WORK = 255
_BUCKET = 4


@compiled
def has_key(position: Position) -> bool:
    """Whether the attacker is to lead, or to throw in with all beaten: where lines of play meet."""
    bout = core.bout(position)
    may_throw = core.hand(position, bout.attacker) & bout.ranks != 0 or not bout.attacks
    return not bout.unbeaten and may_throw


@compiled
def position_key(position: Position) -> tuple[int, int]:
    """Two numbers that are equal only for positions that play alike, within one game."""
    bout, deck, talon = core.bout(position), core.deck(position), core.talon_size(position)
    on_table = bout.beaten | bout.defending
    first = core.hand(position, bout.attacker) | on_table
    second = core.hand(position, bout.defender) | on_table
    if not talon:
        first, second = close_ranks(deck, first, second)
        first, second = sort_plain_suits(deck, first, second)
    room, drawn = bout.limit - bout.attacks, deck.size - talon
    return first | (2 * room + bout.is_first) << MAX_CARDS, second | drawn << MAX_CARDS


@compiled
def close_ranks(deck: core.Deck, first: int, second: int) -> tuple[int, int]:
    """Move the cards down over the ranks that have left the game."""
    ranks = 0
    for suit in range(deck.suits):
        ranks |= (first | second) >> suit * deck.ranks
    ranks &= (1 << deck.ranks) - 1
    while ranks & ranks + 1:
        below = (1 << lowest(~ranks)) - 1
        staying = below * deck.lowest_rank
        first = first & staying | (first & ~staying) >> 1
        second = second & staying | (second & ~staying) >> 1
        ranks = ranks & below | (ranks & ~below) >> 1
    return first, second


@compiled
def sort_plain_suits(deck: core.Deck, first: int, second: int) -> tuple[int, int]:
    """Put the trumps first and the other three suits, which are alike, in order."""
    trumps = suit_of_both(deck, first, second, deck.trump)
    a = suit_of_both(deck, first, second, deck.trump + 1 & 3)
    b = suit_of_both(deck, first, second, deck.trump + 2 & 3)
    c = suit_of_both(deck, first, second, deck.trump + 3 & 3)
    low, high = min(a, b, c), max(a, b, c)
    return trumps << MAX_CARDS // 2 | low, (a + b + c - low - high) << MAX_CARDS // 2 | high


@compiled
def suit_of_both(deck: core.Deck, first: int, second: int, suit: int) -> int:
    shift, cards = suit * deck.ranks, (1 << deck.ranks) - 1
    return (first >> shift & cards) << deck.ranks | second >> shift & cards


@compiled_apart
def claim(memo: Memo, first: int, second: int) -> int:
    """The slot of a key. A new key displaces the entry of its bucket that took least work."""
    mixed = (first * 0x2545F4914F6CDD1D ^ second) * 0x5851F42D4C957F2D
    mixed = (mixed ^ mixed >> 29) * 0x2545F4914F6CDD1D
    bucket = mixed >> 32 & len(memo) - _BUCKET
    cheapest = bucket
    for slot in range(bucket, bucket + _BUCKET):
        entry = memo[slot]
        if entry.key[0] == first and entry.key[1] == second:
            return slot
        if entry.work < memo[cheapest].work:
            cheapest = slot
        if not entry.work:
            break
    entry = memo[cheapest]
    entry.key[0], entry.key[1], entry.work, entry.wins_within = first, second, 1, 0
    entry.slack_needed = 0
    for side in range(2):
        entry.assumption[side] = entry.cannot_within[side] = 0
    return cheapest


@kernel
def move_entries(old: Memo, new: Memo) -> None:
    for entry in old:
        if entry.work:
            new[claim(new, entry.key[0], entry.key[1])] = entry
