"""Shuffling, dealing and the first lead; and going back to them."""

from durak_env.compiler import compiled, compiled_apart
from durak_env.engine.bout import clear_table, draw, lead
from durak_env.engine.legal import suit_cards
from durak_env.engine.randomness import roll
from durak_env.engine.state import MAX_CARDS, NOBODY, State


@compiled_apart
def deal(state: State, key: int) -> None:
    """Start the game that `key` stands for. Only the rules in `state` are read."""
    state.random = key
    for i in range(state.cards):
        j = roll(state, i + 1)
        state.deck[i] = state.deck[j]
        state.deck[j] = i

    if state.fixed_trump >= 0:
        relabel_trump(state)

    open_deck(state, NOBODY)


@compiled
def open_deck(state: State, lot: int) -> None:
    """Start the game whose deck is in `state`. `lot` is as in `choose_leader`."""
    state.trump_card = state.deck[state.cards - 1]
    state.trump = state.trump_card // state.ranks
    leader = choose_leader(state, lot) if state.first_attacker < 0 else state.first_attacker
    state.dealt, state.leader, state.first_discards = True, leader, 0
    state.first_seen, state.first_in = 1 << state.trump_card, (1 << state.players) - 1
    for seat in range(state.players):
        state.first_sizes[seat] = state.hand_size
    rewind(state)


@compiled
def relabel_trump(state: State) -> None:
    """Swap the suit that was turned up with the trump that the rules fix."""
    turned_up = state.deck[state.cards - 1] // state.ranks
    shift = (state.fixed_trump - turned_up) * state.ranks
    for i in range(state.cards):
        suit = state.deck[i] // state.ranks
        if suit == turned_up:
            state.deck[i] += shift
        elif suit == state.fixed_trump:
            state.deck[i] -= shift


@compiled_apart
def rewind(state: State) -> None:
    """Set up the opening. Only the rules and the fields in OPENING are read."""
    clear_table(state)
    state.drawn, state.discards = state.first_discards, 0
    for place in range(state.first_discards):
        state.discards |= 1 << state.deck[place]
    for seat in range(state.players):
        state.hands[seat] = 0
        draw(state, seat, state.first_sizes[seat])
    state.trumps = suit_cards(state, state.trump)
    state.seen, state.still_in, state.first_bout = state.first_seen, state.first_in, state.dealt
    state.moves = state.bouts = state.forfeited = 0
    state.durak = NOBODY
    lead(state, state.leader)


@compiled
def choose_leader(state: State, lot: int) -> int:
    """Who was dealt the lowest trump; or else `lot`, which is drawn now if it is NOBODY."""
    holder, best, trumps = NOBODY, MAX_CARDS, suit_cards(state, state.trump)
    for place in range(state.players * state.hand_size):
        card = state.deck[place]
        if trumps >> card & 1 and card < best:
            holder, best = place, card
    if holder != NOBODY:
        return holder // state.hand_size
    return roll(state, state.players) if lot == NOBODY else lot
