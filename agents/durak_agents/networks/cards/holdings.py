"""`HOLDINGS`: who holds what, as far as the policy or the critic may know, read from one row.

Seats count clockwise from the observer, and the suits are in the standard order of `CANONICAL`.
"""

from typing import Any

import numpy as np

from durak_agents.networks.inputs.canonical import Canonical, Form, Row, read_cards, reorder
from durak_env.compiler import compiled, compiled_apart
from durak_env.core import MAX_PLAYERS, count

HOLDINGS = np.dtype(
    [
        ("hands", "i8", MAX_PLAYERS),  # the cards that can be named
        ("sizes", "i8", MAX_PLAYERS),
        ("draws", "i8", MAX_PLAYERS),  # how many cards each would draw if the bout ended now
        ("last_to_draw", "i8"),  # who would then get the face-up trump, or -1
        ("talon_after", "i8"),
        ("anchor", "i8"),  # the seat from which all is told
        ("rival", "i8"),  # the defender or, for the defender, the attacker
        ("attacker", "i8"),
        ("defender", "i8"),
        ("next", "i8"),  # the anchor's neighbours among those still in
        ("previous", "i8"),
        ("others", "i8"),  # the cards of all but the anchor and the rival
        ("exposed", "i8"),  # the cards in hands that everyone has seen
        ("unseen", "i8"),
        ("live", "i8"),
        ("rival_hidden", "i8"),  # how many of the unseen cards it holds
        ("others_hidden", "i8"),
    ]
)
Holdings = Any  # One HOLDINGS record.


@compiled_apart
def read_holdings(form: Form, row: Row, seen: Canonical, sees_all: bool, held: Holdings) -> None:
    """With `sees_all`, `row` is a state, of which the order of the talon is left unread.

    The critic's anchor is the attacker, so that a position looks alike before and after a move.
    """
    held.hands[0], held.exposed = seen.hand, seen.exposed
    placed = seen.hand | seen.unbeaten | seen.answered | seen.trump_card
    held.attacker = held.defender = 0
    for seat in range(form.players):
        held.sizes[seat] = row[form.hand_sizes + seat]
        held.attacker += seat * row[form.attacker + seat]
        held.defender += seat * row[form.defender + seat]
    for seat in range(1, form.players):
        at = (seat - 1) * form.cards
        hand = reorder(form, seen, read_cards(form, row, form.known + at))
        held.exposed |= hand
        if sees_all:
            hand = reorder(form, seen, read_cards(form, row, form.other_hands + at))
        held.hands[seat] = hand
        placed |= hand
    held.live = (1 << form.cards) - 1 & ~seen.discards
    held.unseen = held.live & ~placed
    held.anchor = held.attacker if sees_all else 0
    held.rival = held.attacker if held.anchor == held.defender else held.defender

    held.others = held.others_hidden = held.rival_hidden = 0
    held.next = held.previous = -1
    for steps in range(1, form.players):
        seat = (held.anchor + steps) % form.players
        hidden = held.sizes[seat] - count(held.hands[seat])
        if hidden == count(held.unseen):  # They can be nowhere else.
            held.hands[seat] |= held.unseen
            held.unseen = hidden = 0
        if seat == held.rival:
            held.rival_hidden = hidden
        else:
            held.others |= held.hands[seat]
            held.others_hidden += hidden
        if row[form.still_in + seat]:
            held.next, held.previous = seat if held.next < 0 else held.next, seat
    _foresee_draws(form, row, seen, held)


@compiled
def _foresee_draws(form: Form, row: Row, seen: Canonical, held: Holdings) -> None:
    held.talon_after, held.last_to_draw = row[form.talon_size], -1
    for turn in range(form.players + 1):
        seat = (held.attacker + turn) % form.players if turn < form.players else held.defender
        size = held.sizes[seat]
        if seat == held.defender:
            if turn < form.players:
                continue
            taken = count(seen.unbeaten | seen.answered)
            size += taken if row[form.taken] else -count(seen.unbeaten)
        held.draws[seat] = min(max(form.hand_size - size, 0), held.talon_after)
        held.talon_after -= held.draws[seat]
        if held.draws[seat] and not held.talon_after:
            held.last_to_draw = seat
