"""A game's history as tokens of four bytes: kind, seat, rank and suit.

A token cache holds them for all seats at once, with absolute seats and every drawn card. Only what
`write_tokens` makes of it may reach a player.
"""

from typing import Any

import numpy as np

from durak_env.compiler import compiled, compiled_apart
from durak_env.engine.actions import MOVE_KINDS, card_of, kind_of
from durak_env.engine.bitboards import Cards, lowest
from durak_env.engine.state import MAX_HISTORY, State, rank_of, suit_of

# Kind 0 is padding, and the kinds of moves follow it.
DRAW, DEALT, SET_UP, DISCARDED = range(MOVE_KINDS + 1, MOVE_KINDS + 5)
_SECRET = 64  # added to the kind where only that seat saw the card
_ACE = 14
_BLOCK = 16

# How far a game's token cache has got.
MARKS = np.dtype(
    [
        ("is_begun", "?"),
        ("drawn", "i1"),  # These four describe the game at its latest token.
        ("bouts", "i4"),
        ("moves", "i8"),
        ("length", "i8"),
        ("trail_length", "i8"),  # The trail may lag behind: it is at this token,
        ("trail_read", "i8"),  # and has read so much of the log.
    ],
    align=True,
)

Tokens = Any  # An int32 array.


@compiled
def token(state: State, kind: int, seat: int, card: int) -> int:
    if card < 0:
        return kind | (seat << 8)
    suit, rank = suit_of(state, card), rank_of(state, card)
    return kind | (seat << 8) | ((_ACE + 1 - state.ranks + rank) << 16) | ((suit + 1) << 24)


@compiled
def move_token(state: State, seat: int, action: int) -> int:
    n = state.cards
    return token(state, kind_of(n, action) + 1, seat, card_of(n, action))


@compiled_apart
def add_cards(state: State, kind: int, seat: int, cards: Cards, tokens: Tokens, at: int) -> int:
    while cards:
        tokens[at] = token(state, kind, seat, lowest(cards))
        cards &= cards - 1
        at += 1
    return at


@compiled
def add_draw(state: State, seat: int, cards: Cards, tokens: Tokens, at: int) -> int:
    # Face-up cards come last: their places among the sorted others would tell of those.
    at = add_cards(state, DRAW + _SECRET, seat, cards & ~state.seen, tokens, at)
    return add_cards(state, DRAW, seat, cards & state.seen, tokens, at)


@compiled_apart
def add_opening(state: State, tokens: Tokens) -> int:
    """The trump and the leader, any discards, and the hands; return how many tokens that is."""
    tokens[0] = token(state, DEALT if state.dealt else SET_UP, state.leader, state.trump_card)
    tokens[0] |= (state.trump + 1) << 24
    at = add_cards(state, DISCARDED, 0, state.discards, tokens, 1)
    for seat in range(state.players):
        at = add_draw(state, seat, state.hands[seat], tokens, at)
    return at


@compiled_apart
def add_refill(state: State, since: int, tokens: Tokens, at: int) -> int:
    """The cards drawn from place `since` of the deck on, seat by seat in the order of drawing."""
    fresh = 0
    for place in range(since, state.drawn):
        fresh |= 1 << state.deck[place]
    for place in range(since, state.drawn):
        for seat in range(state.players):
            if (state.hands[seat] & fresh) >> state.deck[place] & 1:
                at = add_draw(state, seat, state.hands[seat] & fresh, tokens, at)
                fresh &= ~state.hands[seat]
    return at


@compiled
def add_recent(state: State, marks: Any, tokens: Tokens) -> int:
    """Add what has happened since `marks` without replaying it, or return -1 if that is unclear."""
    is_after_refill = state.bouts == marks.bouts + 1 and not state.table_ranks
    if state.moves - marks.moves > MAX_HISTORY or not (
        state.drawn == marks.drawn or is_after_refill
    ):
        return -1
    at = marks.length
    for move in range(marks.moves, state.moves):
        seat, action = divmod(state.recent[move % MAX_HISTORY], 256)
        tokens[at] = move_token(state, seat, action)
        at += 1
    return at if state.drawn == marks.drawn else add_refill(state, marks.drawn, tokens, at)


@compiled
def write_tokens(cached: Tokens, length: int, seat: int, players: int, row: Tokens) -> None:
    """Fill `row` with the first `length` tokens as `seat` knows them, and then with zeros."""
    # Without branches, in 32 bits and in whole blocks, this runs eight tokens at a time.
    own, around, last = np.int32(seat << 8), np.int32(players << 8), np.int32(length)
    end = min((length + _BLOCK - 1) // _BLOCK * _BLOCK, len(cached), len(row))
    for k in range(end):
        known = cached[k]
        steps = np.int32(np.int32(known & 0xFF00) - own)
        is_hidden = (np.int32(known & _SECRET) != 0) & (steps != 0)
        steps = np.int32(steps + (around if steps < 0 else np.int32(0)))
        steps = np.int32(0) if np.int32(known & 0xFF) == DISCARDED else steps
        card = np.int32(0) if is_hidden else np.int32(known & -0x10000)
        seen = np.int32(np.int32(known & (_SECRET - 1)) | steps | card)
        row[k] = seen if np.int32(k) < last else np.int32(0)
    rest = row[end:]
    for k in range(len(rest)):
        rest[k] = 0
