"""Shuffling, dealing and the first lead."""

from durak_env.compiler import compiled, compiled_apart
from durak_env.engine.bout import attack_with, clear_table, draw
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

    state.trump_card = state.deck[state.cards - 1]
    state.trump = state.trump_card // state.ranks
    if state.fixed_trump >= 0:
        relabel_trump(state)

    state.drawn = state.discards = 0
    for seat in range(state.players):
        state.hands[seat] = 0
        draw(state, seat, state.hand_size)
    state.first_bout = True
    set_table(state)

    attack_with(state, choose_leader(state) if state.first_attacker < 0 else state.first_attacker)


@compiled
def relabel_trump(state: State) -> None:
    """Swap the suit that was turned up with the trump that the rules fix."""
    shift = (state.fixed_trump - state.trump) * state.ranks
    for i in range(state.cards):
        suit = state.deck[i] // state.ranks
        if suit == state.trump:
            state.deck[i] += shift
        elif suit == state.fixed_trump:
            state.deck[i] -= shift
    state.trump_card += shift
    state.trump = state.fixed_trump


@compiled
def set_table(state: State) -> None:
    """Make all ready for a lead, once the hands, the talon and the trump are in place."""
    clear_table(state)
    state.trumps = suit_cards(state, state.trump)
    state.seen = state.discards | (1 << state.trump_card if state.trump_card >= 0 else 0)
    state.moves = state.bouts = state.still_in = 0
    state.durak = NOBODY
    for seat in range(state.players):
        state.still_in |= (state.hands[seat] != 0) << seat


@compiled
def choose_leader(state: State) -> int:
    """Who was dealt the lowest trump, or a seat drawn by lot if nobody was dealt one."""
    holder, best = NOBODY, MAX_CARDS
    for place in range(state.players * state.hand_size):
        card = state.deck[place]
        if state.trumps >> card & 1 and card < best:
            holder, best = place, card
    return roll(state, state.players) if holder == NOBODY else holder // state.hand_size
