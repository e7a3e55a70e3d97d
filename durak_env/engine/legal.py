"""Which moves are legal."""

from typing import NamedTuple

from durak_env.compiler import compiled
from durak_env.engine.actions import (
    ATTACK,
    DEFEND,
    NO_ACTION,
    PASS,
    SHOW,
    TAKE,
    TRANSFER,
    action_of,
)
from durak_env.engine.bitboards import Cards, count, lowest, nth
from durak_env.engine.outcome import team
from durak_env.engine.state import (
    ANSWERING,
    FIRST_BOUT,
    FIRST_DISCARD,
    THROWING,
    State,
    next_of,
    rank_of,
    suit_of,
)


class Moves(NamedTuple):
    """The legal moves of the seat to play."""

    attacks: Cards
    defences: Cards
    transfers: Cards
    words: int  # a set of the kinds SHOW, TAKE and PASS: `words >> TAKE & 1` if it may take


@compiled
def same_rank(state: State, card: int) -> Cards:
    """Every card of the rank of `card`."""
    return state.lowest_rank << rank_of(state, card)


@compiled
def suit_cards(state: State, suit: int) -> Cards:
    return ((1 << state.ranks) - 1) << (suit * state.ranks)


@compiled
def beaters(state: State, card: int) -> Cards:
    """The higher cards of its suit and, if it is no trump, every trump."""
    higher = suit_cards(state, suit_of(state, card)) & -(2 << card)
    return higher if state.trumps >> card & 1 else higher | state.trumps


@compiled
def attack_limit(state: State, defender: int) -> int:
    """How many attacking cards the bout may hold if `defender` becomes the defender now."""
    limit = min(count(state.hands[defender]), state.max_attacks)
    if (state.five_card_limit == FIRST_BOUT and state.first_bout) or (
        state.five_card_limit == FIRST_DISCARD and not state.discards
    ):
        return min(limit, 5)
    return limit


@compiled
def next_partner(state: State, seat: int) -> int:
    """The next of a seat's team who is still in, which may be that seat itself."""
    return next_of(state.still_in & team(state, seat), seat)


@compiled
def next_defender(state: State) -> int:
    """Whom the defender would attack after a transfer."""
    if state.teams:
        return next_partner(state, state.attacker)
    return next_of(state.still_in, state.defender)


@compiled
def legal_moves(state: State) -> Moves:
    hand = state.hands[state.to_play]
    if state.phase == THROWING:
        if state.attack_count == 0:
            return Moves(hand, 0, 0, 0)
        attacks = hand & state.table_ranks if state.attack_count < state.limit else 0
        return Moves(attacks, 0, 0, 1 << PASS)
    if state.phase != ANSWERING:
        return Moves(0, 0, 0, 0)

    defences = hand & beaters(state, state.attacks[state.beaten_count])
    transfers, words = 0, 1 << TAKE
    if state.transfers and not state.beaten and (state.first_bout_transfer or not state.first_bout):
        led_rank = hand & state.table_ranks
        room = attack_limit(state, next_defender(state)) - state.attack_count
        if room >= 1:
            transfers = led_rank
        if room >= 0 and state.show_trump and not state.trump_shown and led_rank & state.trumps:
            words |= 1 << SHOW
    return Moves(0, defences, transfers, words)


@compiled
def is_legal(state: State, action: int) -> bool:
    n = state.cards
    attacks, defences, transfers, words = legal_moves(state)
    if not 0 <= action <= action_of(n, PASS, 0):
        return False
    if action < action_of(n, DEFEND, 0):
        return attacks >> action & 1 == 1
    if action < action_of(n, TRANSFER, 0):
        return defences >> (action - action_of(n, DEFEND, 0)) & 1 == 1
    if action < action_of(n, SHOW, 0):
        return transfers >> (action - action_of(n, TRANSFER, 0)) & 1 == 1
    return words >> (action - action_of(n, SHOW, 0) + SHOW) & 1 == 1


@compiled
def legal_count(state: State) -> int:
    attacks, defences, transfers, words = legal_moves(state)
    return count(attacks | defences) + count(transfers) + count(words)


@compiled
def nth_legal(state: State, n: int) -> int:
    """The legal action with `n` lower ones."""
    attacks, defences, transfers, words = legal_moves(state)
    if n < count(attacks | defences):
        return action_of(state.cards, DEFEND if defences else ATTACK, nth(attacks | defences, n))
    n -= count(attacks | defences)
    if n < count(transfers):
        return action_of(state.cards, TRANSFER, nth(transfers, n))
    return action_of(state.cards, nth(words, n - count(transfers)), 0)


@compiled
def forced_action(state: State) -> int:
    """The only legal action, or NO_ACTION if there is a choice or the game is over."""
    attacks, defences, transfers, words = legal_moves(state)
    if count(attacks | defences) + count(transfers) + count(words) != 1:
        return NO_ACTION
    # A defender may always take, so a lone card can only be a lead.
    return action_of(state.cards, ATTACK if attacks else lowest(words), lowest(attacks))
