"""Writing observations and masks. `Layout` names the same fields in the same order."""

from typing import Any

import numpy as np

from durak_env.compiler import compiled, compiled_apart
from durak_env.engine.bitboards import count, write_bits
from durak_env.engine.legal import legal_moves
from durak_env.engine.state import MAX_HISTORY, State, is_over, seat_after, talon_size

Row = Any  # A contiguous int8 array.

MOVE_KINDS = 6


@compiled
def write_mask(state: State, row: Row) -> None:
    n = state.cards + 0
    attacks, defences, transfers, words = legal_moves(state)
    write_bits(row, 0, attacks, n)
    write_bits(row, n, defences, n)
    write_bits(row, 2 * n, transfers | words << n, n + 3)


@compiled
def write_observation(state: State, seat: int, history: int, row: Row) -> int:
    """Write what `seat` sees and its last `history` moves; return how much that is."""
    n, players = state.cards + 0, state.players + 0
    live = not is_over(state)
    to_beat = 1 << state.attacks[state.beaten_count] if state.unbeaten else 0

    at = write_bits(row, 0, state.hands[seat], n)
    at = write_bits(row, at, state.hands[seat] & state.seen, n)
    at = write_bits(row, at, to_beat, n)
    at = write_bits(row, at, state.unbeaten ^ to_beat, n)
    at = write_bits(row, at, state.beaten, n)
    at = write_bits(row, at, state.defending, n)
    at = write_bits(row, at, 1 << state.trump_card if talon_size(state) else 0, n)
    at = write_bits(row, at, state.discards, n)
    for steps in range(1, players):
        at = write_bits(row, at, state.hands[seat_after(state, seat, steps)] & state.seen, n)

    # Unsigned places spare Numba's test for a negative index, here a good part of the work.
    for suit in range(state.suits):
        row[np.uint64(at + suit)] = suit == state.trump
    at += state.suits
    attacker, defender, to_play = state.attacker + 0, state.defender + 0, state.to_play + 0
    still_in, passed = state.still_in + 0, state.passed + 0
    for steps in range(players):
        other = seat_after(state, seat, steps)
        row[np.uint64(at + steps)] = count(state.hands[other])
        row[np.uint64(at + players + steps)] = still_in >> other & 1
        row[np.uint64(at + 2 * players + steps)] = live & (other == attacker)
        row[np.uint64(at + 3 * players + steps)] = live & (other == defender)
        row[np.uint64(at + 4 * players + steps)] = live & (other == to_play)
        row[np.uint64(at + 5 * players + steps)] = passed >> other & 1
    at += 6 * players
    row[np.uint64(at)] = talon_size(state)
    row[np.uint64(at + 1)] = state.limit - state.attack_count if live else 0
    row[np.uint64(at + 2)] = state.volley_open
    row[np.uint64(at + 3)] = state.taken
    row[np.uint64(at + 4)] = state.trump_shown
    row[np.uint64(at + 5)] = state.first_bout
    return write_history(state, seat, history, row, at + 6) if history else at + 6


@compiled_apart
def write_history(state: State, seat: int, history: int, row: Row, at: int) -> int:
    """The latest moves, newest first: who made each, then their kinds, then their cards."""
    n, players = state.cards, state.players
    kinds = at + history * players
    cards = kinds + history * MOVE_KINDS
    end = cards + history * n
    for i in range(at, end):
        row[i] = 0
    for age in range(min(history, state.moves)):
        move = state.recent[state.moves - 1 - age & MAX_HISTORY - 1]
        mover, action = move >> 8, move & 255
        row[at + age * players + (mover - seat) % players] = 1
        if action < 3 * n:
            row[kinds + age * MOVE_KINDS + action // n] = 1
            row[cards + age * n + action % n] = 1
        else:
            row[kinds + age * MOVE_KINDS + 3 + action - 3 * n] = 1
    return end


@compiled
def write_state(state: State, seat: int, row: Row) -> None:
    """The observation of `seat`, and then all that is hidden from it."""
    n = state.cards + 0
    at = write_observation(state, seat, 0, row)
    for steps in range(1, state.players):
        at = write_bits(row, at, state.hands[seat_after(state, seat, steps)], n)
    write_bits(row, at, 0, n)
    for i in range(state.drawn, n):
        row[at + state.deck[i]] = i - state.drawn + 1
    for other in range(state.players):
        row[at + n + other] = other == seat
