"""What one seat knows: taking the secrets out of a game, and dealing them again.

A seat cannot name every card, but it saw where each place of the deck went. `CLUES` holds that,
and a deal is consistent with the view if every card that a player revealed lay at a place which
that player had drawn by then.
"""

from typing import Any

import numpy as np

from durak_env.compiler import compiled, compiled_apart
from durak_env.engine.bitboards import NO_CARD, Cards, count, lowest, nth
from durak_env.engine.bout import play
from durak_env.engine.deal import choose_leader, rewind
from durak_env.engine.randomness import roll
from durak_env.engine.state import MAX_CARDS, MAX_PLAYERS, NOBODY, STATE, State, copy_state

CLUES = np.dtype(
    [
        ("places", "i8", MAX_PLAYERS),  # the set of deck places that each seat received
        ("open_places", "i8"),  # the set of places whose card the seat cannot name
        ("never_seen", "i8"),  # the set of cards that it cannot locate
        ("leader", "i1"),  # who led by the lowest trump, or NOBODY if that rule did not decide
        ("reveals", "i1"),  # how many cards the others have played from hiding
        ("revealed_card", "i1", MAX_CARDS),
        ("revealed_by", "i1", MAX_CARDS),
        ("revealed_when", "i1", MAX_CARDS),  # how much of the deck had been drawn
        ("deck", "i1", MAX_CARDS),  # the card at each place, or NO_CARD at an open one
    ],
    align=True,
)

# A replay that follows a game, with the places and reveals of all seats. It is no player's.
TRAIL = np.dtype([("state", STATE), ("clues", CLUES)], align=True)

Clues = Any  # One CLUES record.
Trail = Any  # One TRAIL record.

EVEN_TRIES = 100_000


@compiled
def redact(state: State, seat: int) -> None:
    """Rearrange the cards that `seat` cannot see in a fixed order, which tells nothing."""
    hidden = ((1 << state.cards) - 1) & ~state.seen & ~state.hands[seat]
    for other in range(state.players):
        if other != seat:
            rest = hidden
            for _ in range(count(state.hands[other] & ~state.seen)):
                rest &= rest - 1
            state.hands[other] = state.hands[other] & state.seen | hidden ^ rest
            hidden = rest
    for place in range(MAX_CARDS):
        state.deck[place] = 0
    for place in range(state.drawn, state.cards - 1):
        state.deck[place] = lowest(hidden)
        hidden &= hidden - 1
    state.deck[state.cards - 1] = state.trump_card
    state.random = 0


@compiled
def start_trail(state: State, trail: Trail) -> None:
    """Put `trail` at the opening of the game in `state`."""
    opening, clues = trail.state, trail.clues
    copy_state(state, opening)
    rewind(opening)
    clues.leader = state.leader if state.dealt and state.first_attacker < 0 else NOBODY
    clues.reveals = 0
    for seat in range(MAX_PLAYERS):
        clues.places[seat] = 0
    note_draws(opening, clues, opening.first_discards)


@compiled
def extend_trail(trail: Trail, action: int) -> None:
    """Play a legal `action`, noting what it reveals and who draws."""
    state, clues = trail.state, trail.clues
    mover, seen, drawn = state.to_play, state.seen, state.drawn
    play(state, action)
    if state.seen != seen:
        note_reveal(clues, lowest(state.seen ^ seen), mover, drawn)
    note_draws(state, clues, drawn)


@compiled
def note_reveal(clues: Clues, card: int, seat: int, drawn: int) -> None:
    clues.revealed_card[clues.reveals] = card
    clues.revealed_by[clues.reveals] = seat
    clues.revealed_when[clues.reveals] = drawn
    clues.reveals += 1


@compiled
def gather_clues(trail: Trail, seat: int, clues: Clues) -> None:
    """Write to the zeroed `clues` what `seat` knows at the end of `trail`."""
    state, noted = trail.state, trail.clues
    clues.leader = noted.leader
    for other in range(state.players):
        clues.places[other] = noted.places[other]
    for k in range(noted.reveals):
        if noted.revealed_by[k] != seat:
            note_reveal(clues, noted.revealed_card[k], noted.revealed_by[k], noted.revealed_when[k])
    for place in range(state.cards):
        card = state.deck[place]
        known = (clues.places[seat] >> place | state.first_seen >> card) & 1
        clues.deck[place] = card if known else NO_CARD
        clues.open_places |= (1 - known) << place
    clues.never_seen = ((1 << state.cards) - 1) & ~state.seen & ~state.hands[seat]


@compiled
def note_draws(state: State, clues: Clues, since: int) -> None:
    for place in range(since, state.drawn):
        for seat in range(state.players):
            clues.places[seat] |= (state.hands[seat] >> state.deck[place] & 1) << place


@compiled
def redeal(state: State, clues: Clues) -> None:
    """Deal the hidden cards afresh from `state.random`, uniformly over the consistent deals."""
    # The true deal passes the test, so a view that needs n tries arises about once in n games.
    # Past EVEN_TRIES, low trumps are steered away from the others, which ends the search soon.
    tries = shunned = 0
    while not try_deal(state, clues, shunned):
        tries += 1
        if tries >= EVEN_TRIES:
            shunned = state.trumps & (1 << lowest(state.trumps) + tries % (state.ranks + 1)) - 1


@compiled_apart
def try_deal(state: State, clues: Clues, shunned: Cards) -> bool:
    """Deal once. If the right seat would have led, hand the cards out and return True."""
    fill_open_places(state, clues, shunned)
    return hand_out(state, clues)


@compiled
def hand_out(state: State, clues: Clues) -> bool:
    """Give the seats their cards of the deck, unless another seat would have led."""
    if not leads_rightly(state, clues):
        return False
    drawn = (1 << state.drawn) - 1
    for seat in range(state.players):
        unseen = cards_at(state, clues.places[seat] & drawn) & ~state.seen
        state.hands[seat] = state.hands[seat] & state.seen | unseen
    return True


@compiled
def leads_rightly(state: State, clues: Clues) -> bool:
    return clues.leader == NOBODY or choose_leader(state, NOBODY) == clues.leader


@compiled
def fill_open_places(state: State, clues: Clues, shunned: Cards) -> None:
    """Lay the cards at random; the `shunned` ones, if possible, in no first hand."""
    for place in range(state.cards):
        state.deck[place] = clues.deck[place]
    free, talon = clues.open_places, -(1 << state.players * state.hand_size)
    for i in range(clues.reveals):
        card = clues.revealed_card[i]
        held = free & clues.places[clues.revealed_by[i]] & (1 << clues.revealed_when[i]) - 1
        free ^= put(state, card, held & talon if shunned >> card & 1 and held & talon else held)
    cards = clues.never_seen
    while cards & shunned and free & talon:
        card = lowest(cards & shunned)
        free ^= put(state, card, free & talon)
        cards ^= 1 << card
    while free:
        card = nth(cards, roll(state, count(cards)))
        state.deck[lowest(free)] = card
        cards ^= 1 << card
        free &= free - 1


@compiled
def put(state: State, card: int, places: int) -> int:
    """Lay `card` at any one of `places`, and return that one as a set."""
    place = nth(places, roll(state, count(places)))
    state.deck[place] = card
    return 1 << place


@compiled
def cards_at(state: State, places: int) -> int:
    cards = 0
    while places:
        cards |= 1 << state.deck[lowest(places)]
        places &= places - 1
    return cards
