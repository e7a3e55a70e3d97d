"""The moves that the solver tries, best first.

It leaves out a move when another is at least as good against every reply, with all cards open:

- The cards of a volley are laid in one order, since the defender beats all of them or takes.
- The defender takes at once or not at all: beating some first only lets more ranks in.
- One card is laid at a time, if the rest can follow whatever the defender does.
- Of two neighbours in a hand whose ranks nobody else holds, the lower stands for both.
"""

from typing import Any

from durak_agents.baselines.expert import can_beat_all
from durak_env.engine.bitboards import Cards, count, lowest
from durak_env.engine.compiler import compiled, compiled_apart
from durak_env.engine.legal import beaters, legal_moves, same_rank
from durak_env.engine.state import (
    ANSWERING,
    DEFEND,
    MAX_CARDS,
    NONE,
    PASS,
    SHOW,
    TAKE,
    TRANSFER,
    State,
)

MAX_MOVES = MAX_CARDS + 4
NO_MOVE = -1

Moves = Any  # An array of MAX_MOVES numbers, each a move's cost * 256 + its action.


@compiled
def without_twins(state: State, cards: Cards) -> Cards:
    """`cards` less those that play just like the next lower live card, which is also there."""
    live = (1 << state.cards) - 1 & ~state.discards
    once = twice = 0
    for suit in range(state.suits):
        ranks = live >> suit * state.ranks & (1 << state.ranks) - 1
        twice |= once & ranks
        once |= ranks
    lonely = cards & (once & ~twice) * state.lowest_rank
    # Adding carries each lonely card up through the discards above it, as far as its suit goes.
    gaps = state.discards & ~state.lowest_rank
    next_live = gaps + (lonely << 1 & ~state.lowest_rank)
    return cards & ~(lonely & next_live & ~state.lowest_rank)


@compiled
def can_wait(state: State) -> bool:
    """Whether the attacker loses nothing by ending the open volley and throwing in later."""
    if state.taken or state.throwers == NONE or not state.throw_after_take:
        return False
    may_transfer = state.transfers and not state.beaten
    return not (may_transfer and state.hands[state.defender] & state.table_ranks)


@compiled
def offer(moves: Moves, size: int, action: int, cost: int) -> int:
    """Put `action` among the `size` moves so far, the cheapest last; return the new size."""
    move, place = cost * 256 + action, size
    while place and moves[place - 1] < move:
        moves[place] = moves[place - 1]
        place -= 1
    moves[place] = move
    return size + 1


@compiled
def card_cost(state: State, card: int, W) -> int:
    return 4 * (card % state.ranks - state.ranks + 9) + W[0] * (state.trumps >> card & 1)


@compiled
def attack_cost(state: State, card: int, W) -> int:
    mine, theirs = state.hands[state.attacker], state.hands[state.defender]
    cost, rank = card_cost(state, card, W), same_rank(state, card)
    answers = theirs & beaters(state, card)
    if state.taken:
        return (
            cost
            + W[1]
            + W[2] * count(theirs & rank)
            + W[3] * count(mine & rank)
            + W[17] * (count(mine) <= state.limit - state.attack_count)
        )
    if state.attack_count:
        return (
            cost
            + W[4]
            + W[5] * (answers == 0)
            + W[6] * (answers & ~state.trumps == 0)
            + W[20] * count(answers)
        )
    return (
        cost
        + W[7] * count(mine & rank)
        + W[8] * (answers == 0)
        + W[9] * (answers & ~state.trumps == 0)
        + W[10] * (theirs & rank != 0)
        + W[18] * count(answers)
        + W[21] * (state.transfers and theirs & rank != 0)
        + W[22]
        * count(
            theirs
            & (~beaters(state, card))
            & (((1 << state.ranks) - 1) << card // state.ranks * state.ranks)
        )
    )


@compiled
def defence_cost(state: State, card: int, W) -> int:
    rank = same_rank(state, card)
    opened = state.hands[state.attacker] & rank & ~state.table_ranks
    return (
        card_cost(state, card, W)
        + W[11] * count(opened)
        + W[12] * count(state.hands[state.defender] & rank)
        + W[19] * (opened & ~state.trumps != 0)
    )


@compiled_apart
def list_moves(state: State, previous: int, moves: Moves, W) -> int:
    """Write the moves worth trying, the most promising last; return how many.

    `previous` is the action that led here, or NO_MOVE if the search did not choose it.
    """
    n, size = state.cards + 0, 0
    attacks, defences, transfers, words = legal_moves(state)
    if state.phase == ANSWERING:
        has_begun = DEFEND * n <= previous < TRANSFER * n
        defences = without_twins(state, defences) if can_beat_all(state) else 0
        if not (has_begun and defences):
            size = offer(
                moves, size, 3 * n + TAKE, W[13] + W[23] * count(state.hands[state.attacker])
            )
        elif not defences:
            pass
        if words >> SHOW & 1:
            size = offer(moves, size, 3 * n + SHOW, -50)
    elif not state.attack_count:
        attacks = without_twins(state, attacks)
    else:
        size = offer(moves, size, 3 * n + PASS, 40)
        if state.volley_open and can_wait(state):
            attacks = 0
        elif 0 <= previous < n:
            attacks &= -(1 << previous)

    while attacks:
        size = offer(moves, size, lowest(attacks), attack_cost(state, lowest(attacks), W))
        attacks &= attacks - 1
    while defences:
        card = lowest(defences)
        size = offer(moves, size, DEFEND * n + card, defence_cost(state, card, W))
        defences &= defences - 1
    while transfers:
        card = lowest(transfers)
        size = offer(moves, size, TRANSFER * n + card, card_cost(state, card, W) + W[14])
        transfers &= transfers - 1
    return size
