"""The moves that the solver tries, best first.

It leaves out a move when another is at least as good against every reply, with all cards open:

- The cards of a volley are laid in one order, since the defender beats all of them or takes.
- The defender takes at once or not at all: beating some first only lets more ranks in.
- One card is laid at a time, if the rest can follow whatever the defender does.
- Of two neighbours in a hand whose ranks nobody else holds, the lower stands for both.
"""

from typing import Any

from durak_agents.baselines.expert import can_beat_all
from durak_agents.baselines.rule_agent import Position
from durak_agents.search.solver import ordering
from durak_env import core
from durak_env.compiler import compiled, compiled_apart
from durak_env.core import ATTACK, DEFEND, MAX_CARDS, SHOW, TRANSFER, lowest

MAX_MOVES = MAX_CARDS + 4
NO_MOVE = -1

Moves = Any  # An array of MAX_MOVES numbers, each a move's cost * 256 + its action.


@compiled
def without_twins(position: Position, cards: int) -> int:
    """`cards` less those that play just like the next lower live card, which is also there."""
    deck, discards = core.deck(position), core.discards(position)
    live = deck.cards & ~discards
    once = twice = 0
    for suit in range(deck.suits):
        ranks = (live >> (suit * deck.ranks)) & ((1 << deck.ranks) - 1)
        twice |= once & ranks
        once |= ranks
    lonely = cards & (once & ~twice) * deck.lowest_rank
    # Adding carries each lonely card up through the discards above it, as far as its suit goes.
    gaps = discards & ~deck.lowest_rank
    next_live = gaps + ((lonely << 1) & ~deck.lowest_rank)
    return cards & ~(lonely & next_live & ~deck.lowest_rank)


@compiled
def can_wait(position: Position) -> bool:
    """Whether the attacker loses nothing by ending the open volley and throwing in later."""
    rules, bout = core.rules(position), core.bout(position)
    if bout.taken or not rules.throw_in or not rules.throw_after_take:
        return False
    may_transfer = rules.transfers and not bout.beaten
    return not (may_transfer and core.hand(position, bout.defender) & bout.ranks)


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
def useful_moves(position: Position, previous: int) -> tuple[int, int, int, int]:
    """`legal_moves`, less those that another move stands for."""
    attacks, defences, transfers, words = core.legal_moves(position)
    bout = core.bout(position)
    if bout.answering:
        defences = without_twins(position, defences) if can_beat_all(position) else 0
        if defences and previous != NO_MOVE and core.kind_of(position, previous) == DEFEND:
            words = 0
    elif not bout.attacks:
        attacks = without_twins(position, attacks)
    elif bout.volley_open and can_wait(position):
        attacks = 0
    elif previous != NO_MOVE and core.kind_of(position, previous) == ATTACK:
        attacks &= -(1 << core.card_of(position, previous))
    return attacks, defences, transfers, words


@compiled_apart
def list_moves(position: Position, previous: int, moves: Moves) -> int:
    """Write the moves worth trying, the most promising last; return how many.

    `previous` is the action that led here, or NO_MOVE if the search did not choose it.
    """
    size = 0
    attacks, defences, transfers, words = useful_moves(position, previous)
    if words >> SHOW & 1:
        size = offer(moves, size, core.action(position, SHOW, -1), 0)
        words ^= 1 << SHOW
    cards, laying = attacks | defences, DEFEND if defences else ATTACK
    stop = core.action(position, lowest(words), -1) if words else NO_MOVE
    if not cards | transfers:
        return offer(moves, size, stop, 0)
    if not (size or words or transfers or cards & (cards - 1)):  # One move needs no ordering.
        return offer(moves, size, core.action(position, laying, lowest(cards)), 0)

    kind, hands = ordering.kind_of_choice(position), ordering.survey(position)
    if words:
        size = offer(moves, size, stop, ordering.stop_cost(position, hands, kind))
    while cards:
        card = lowest(cards)
        cost = ordering.card_cost(position, hands, card, kind)
        size = offer(moves, size, core.action(position, laying, card), cost)
        cards &= cards - 1
    while transfers:
        card = lowest(transfers)
        cost = ordering.card_cost(position, hands, card, ordering.PASS_ON)
        size = offer(moves, size, core.action(position, TRANSFER, card), cost)
        transfers &= transfers - 1
    return size
