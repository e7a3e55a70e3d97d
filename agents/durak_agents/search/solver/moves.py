"""The moves that the solver tries, best first.

It leaves out a move when another is at least as good against every reply, with all cards open:

- The cards of a volley are laid in one order, since the defender beats all of them or takes.
- The defender takes at once or not at all: beating some first only lets more ranks in.
- One card is laid at a time, if the rest can follow whatever the defender does.
- Of two neighbours in a hand whose ranks nobody else holds, the lower stands for both.
"""

from typing import Any

from durak_agents.baselines.expert import can_beat_all
from durak_agents.search.solver import ordering
from durak_env.compiler import compiled, compiled_apart
from durak_env.engine.bitboards import Cards, lowest
from durak_env.engine.legal import legal_moves
from durak_env.engine.state import (
    ANSWERING,
    DEFEND,
    MAX_CARDS,
    NONE,
    SHOW,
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
def useful_moves(state: State, previous: int) -> tuple[Cards, Cards, Cards, int]:
    """`legal_moves`, less those that another move stands for."""
    attacks, defences, transfers, words = legal_moves(state)
    if state.phase == ANSWERING:
        defences = without_twins(state, defences) if can_beat_all(state) else 0
        if defences and DEFEND * state.cards <= previous < TRANSFER * state.cards:
            words = 0
    elif not state.attack_count:
        attacks = without_twins(state, attacks)
    elif state.volley_open and can_wait(state):
        attacks = 0
    elif 0 <= previous < state.cards:
        attacks &= -(1 << previous)
    return attacks, defences, transfers, words


@compiled_apart
def list_moves(state: State, previous: int, moves: Moves) -> int:
    """Write the moves worth trying, the most promising last; return how many.

    `previous` is the action that led here, or NO_MOVE if the search did not choose it.
    """
    n, size = state.cards + 0, 0
    attacks, defences, transfers, words = useful_moves(state, previous)
    if words >> SHOW & 1:
        size = offer(moves, size, 3 * n + SHOW, 0)
        words ^= 1 << SHOW
    cards, first = attacks | defences, DEFEND * n if defences else 0
    if not cards | transfers:
        return offer(moves, size, 3 * n + lowest(words), 0)

    kind, hands = ordering.kind_of_choice(state), ordering.survey(state)
    if words:
        size = offer(moves, size, 3 * n + lowest(words), ordering.stop_cost(state, hands, kind))
    while cards:
        card = lowest(cards)
        size = offer(moves, size, first + card, ordering.card_cost(state, hands, card, kind))
        cards &= cards - 1
    while transfers:
        card = lowest(transfers)
        cost = ordering.card_cost(state, hands, card, ordering.PASS_ON)
        size = offer(moves, size, TRANSFER * n + card, cost)
        transfers &= transfers - 1
    return size
