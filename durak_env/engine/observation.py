"""Writing observations and masks."""

from typing import Any

import numpy as np

from durak_env.compiler import compiled, compiled_apart
from durak_env.engine.actions import (
    ATTACK,
    DEFEND,
    MOVE_KINDS,
    SHOW,
    TRANSFER,
    action_of,
    card_of,
    kind_of,
)
from durak_env.engine.bitboards import count, write_bits, write_eight_bits
from durak_env.engine.fields import dimensions, start
from durak_env.engine.legal import legal_moves
from durak_env.engine.state import MAX_HISTORY, State, is_over, seat_after, talon_size

Row = Any  # A contiguous int8 array.


@compiled
def put(row: Row, at: int, value: int) -> None:
    # An unsigned place spares Numba's test for a negative index, here a good part of the work.
    row[np.uint64(at)] = value


@compiled
def write_seats(row: Row, at: int, seats: int, first: int, players: int) -> None:
    """Write a set of seats clockwise from `first`, as the start of eight bytes."""
    write_eight_bits(row, at, (seats | seats << players) >> first)


@compiled
def write_mask(state: State, row: Row) -> tuple[int, int, int]:
    """Write the mask, and return it as three sets: from the first attack, defence and transfer."""
    n = state.cards
    attacks, defences, transfers, words = legal_moves(state)
    others = transfers | (words >> SHOW << n)
    write_bits(row, action_of(n, ATTACK, 0), attacks, n)
    write_bits(row, action_of(n, DEFEND, 0), defences, n)
    write_bits(row, action_of(n, TRANSFER, 0), others, n + 3)
    return attacks, defences, others


@compiled
def write_observation(state: State, seat: int, history: int, row: Row) -> None:
    """Write what `seat` sees and its last `history` moves."""
    n, players, sizes = state.cards, state.players, dimensions(state, history)
    live = not is_over(state)
    to_beat = state.unbeaten & 1 << state.attacks[state.beaten_count]
    face_up = 1 << state.trump_card if talon_size(state) else 0

    write_bits(row, start(sizes, "hand"), state.hands[seat], n)
    write_bits(row, start(sizes, "exposed"), state.hands[seat] & state.seen, n)
    write_bits(row, start(sizes, "to_beat"), to_beat, n)
    write_bits(row, start(sizes, "unbeaten"), state.unbeaten ^ to_beat, n)
    write_bits(row, start(sizes, "beaten"), state.beaten, n)
    write_bits(row, start(sizes, "defending"), state.defending, n)
    write_bits(row, start(sizes, "trump_card"), face_up, n)
    write_bits(row, start(sizes, "discards"), state.discards, n)
    at = start(sizes, "known")
    for steps in range(1, players):
        at = write_bits(row, at, state.hands[seat_after(state, seat, steps)] & state.seen, n)

    # These write eight bytes, and so into the fields that follow: keep them in the fields' order.
    write_eight_bits(row, start(sizes, "trump"), 1 << state.trump)
    for steps in range(players):
        hand = state.hands[seat_after(state, seat, steps)]
        put(row, start(sizes, "hand_sizes") + steps, count(hand))
    write_seats(row, start(sizes, "still_in"), state.still_in, seat, players)
    write_seats(row, start(sizes, "attacker"), 1 << state.attacker if live else 0, seat, players)
    write_seats(row, start(sizes, "defender"), 1 << state.defender if live else 0, seat, players)
    write_seats(row, start(sizes, "to_play"), 1 << state.to_play if live else 0, seat, players)
    write_seats(row, start(sizes, "passed"), state.passed, seat, players)
    put(row, start(sizes, "talon_size"), talon_size(state))
    put(row, start(sizes, "room"), state.limit - state.attack_count if live else 0)
    put(row, start(sizes, "volley_open"), state.volley_open)
    put(row, start(sizes, "taken"), state.taken)
    put(row, start(sizes, "trump_shown"), state.trump_shown)
    put(row, start(sizes, "first_bout"), state.first_bout)
    if history:
        write_history(state, seat, history, row)


@compiled_apart
def write_history(state: State, seat: int, history: int, row: Row) -> None:
    """The latest moves, newest first: who made each, then their kinds, then their cards."""
    n, players, sizes = state.cards, state.players, dimensions(state, history)
    seats, kinds = start(sizes, "history_seat"), start(sizes, "history_kind")
    cards = start(sizes, "history_card")
    for at in range(seats, cards + history * n):
        put(row, at, 0)
    for age in range(min(history, state.moves)):
        mover, action = divmod(state.recent[(state.moves - 1 - age) % MAX_HISTORY], 256)
        put(row, seats + age * players + (mover - seat) % players, 1)
        put(row, kinds + age * MOVE_KINDS + kind_of(n, action), 1)
        if kind_of(n, action) < SHOW:
            put(row, cards + age * n + card_of(n, action), 1)


@compiled
def write_state(state: State, seat: int, row: Row) -> None:
    """The observation of `seat`, and then all that is hidden from it."""
    n, sizes = state.cards, dimensions(state, 0)
    write_observation(state, seat, 0, row)
    at = start(sizes, "other_hands")
    for steps in range(1, state.players):
        at = write_bits(row, at, state.hands[seat_after(state, seat, steps)], n)
    write_bits(row, start(sizes, "talon_order"), 0, n)
    for place in range(state.drawn, n):
        put(row, start(sizes, "talon_order") + state.deck[place], place - state.drawn + 1)
    for other in range(state.players):
        put(row, start(sizes, "seat") + other, int(other == seat))
