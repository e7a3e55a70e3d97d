"""An observation read back into bitboards, with the suits in a standard order.

The trump comes first and the other suits are sorted by their contents, so positions that differ
only in the names of their suits look alike to a network.
"""

from typing import Any

import numpy as np

from durak_env import Layout
from durak_env.compiler import compiled, compiled_apart
from durak_env.core import MAX_CARDS, PASS, count

_FIELDS = [*Layout(history=1), "other_hands", "talon_order"]
_SIZES = [
    "players",
    "cards",
    "suits",
    "ranks",
    "hand_size",
    "history",
    "transfers",
    "teams",
    "lowest_rank",
]

# Where each field of a layout starts, the sizes of the game, and each kind of move's first action.
FORM = np.dtype(
    [
        *((name, "i8") for name in _FIELDS + _SIZES),
        ("actions", "i8", PASS + 1),
        ("rank_of", "i8", MAX_CARDS),  # by card; looking it up is far quicker than dividing
    ]
)

CANONICAL = np.dtype(
    [
        ("suit_at", "i8", 4),  # the real suit at each standard place
        ("hand", "i8"),
        ("exposed", "i8"),
        ("to_beat", "i8"),
        ("unbeaten", "i8"),  # the card to beat too
        ("answered", "i8"),  # beaten and defending
        ("trump_card", "i8"),
        ("discards", "i8"),
        ("rivals", "i8"),  # the cards known to be with the rival
        ("others", "i8"),  # known to be with anyone else
        ("unseen", "i8"),
        ("table_ranks", "i8"),
        ("rival", "i8"),  # the defender or, for the defender, the attacker; from the observer
        ("rival_hidden", "i8"),  # how many of its cards are unseen
        ("others_hidden", "i8"),
    ]
)

MOVE_KINDS = PASS + 1

Cards = int  # A set of them.
Form = Any  # One FORM record.
Canonical = Any  # One CANONICAL record.
Row = Any  # One row of an array.


def form_of(layout: Layout) -> Any:
    """A FORM for `layout`, in an array of one."""
    rules, form = layout.rules, np.zeros(1, FORM)
    for name in layout.shapes.keys() & _FIELDS:
        form[name] = layout[name].start
    for name in ("players", "suits", "ranks", "hand_size"):
        form[name] = getattr(rules, name)
    form["cards"], form["history"] = rules.deck, layout.history
    form["transfers"] = rules.variant == "perevodnoy"
    form["teams"] = rules.teams
    form["lowest_rank"] = sum(1 << suit * rules.ranks for suit in range(rules.suits))
    kinds = [rules.move(action).kind for action in range(rules.num_actions)]
    form["actions"] = [kinds.index(kind) for kind in dict.fromkeys(kinds)]
    form["rank_of"] = np.arange(MAX_CARDS) % rules.ranks
    return form


@compiled_apart
def read_cards(form: Form, row: Row, at: int) -> Cards:
    cards = 0
    for card in range(form.cards):
        cards |= (row[np.uint64(at + card)] != 0) << card
    return cards


@compiled
def in_suit(form: Form, cards: Cards, suit: int) -> int:
    """The ranks that `cards` has in one suit."""
    return cards >> suit * form.ranks & (1 << form.ranks) - 1


@compiled
def trumps(form: Form) -> Cards:
    return (1 << form.ranks) - 1


@compiled_apart
def ranks_of(form: Form, cards: Cards) -> int:
    ranks = 0
    for suit in range(form.suits):
        ranks |= in_suit(form, cards, suit)
    return ranks


@compiled_apart
def reorder(form: Form, seen: Canonical, cards: Cards) -> Cards:
    """Real cards in the standard order."""
    standard = 0
    for place in range(form.suits):
        standard |= in_suit(form, cards, seen.suit_at[place]) << place * form.ranks
    return standard


@compiled_apart
def _sort_key(form: Form, seen: Canonical, suit: int) -> int:
    hand = in_suit(form, seen.hand, suit)
    key = (in_suit(form, seen.to_beat, suit) != 0) << 4 | count(hand)
    key = key << 13 | hand
    key = key << 13 | in_suit(form, seen.unbeaten | seen.answered, suit)
    key = key << 13 | in_suit(form, seen.rivals | seen.others, suit)
    return key << 13 | in_suit(form, seen.discards, suit)


@compiled_apart
def read_canonical(form: Form, row: Row, seen: Canonical) -> None:
    seen.hand = read_cards(form, row, form.hand)
    seen.to_beat = read_cards(form, row, form.to_beat)
    seen.unbeaten = read_cards(form, row, form.unbeaten) | seen.to_beat
    seen.answered = read_cards(form, row, form.beaten) | read_cards(form, row, form.defending)
    seen.discards = read_cards(form, row, form.discards)

    role = form.attacker if row[form.defender] else form.defender
    seen.rival = 1
    seen.rivals = seen.others = seen.rival_hidden = seen.others_hidden = 0
    for seat in range(1, form.players):
        known = read_cards(form, row, form.known + (seat - 1) * form.cards)
        hidden = row[form.hand_sizes + seat] - count(known)
        if row[role + seat]:
            seen.rival, seen.rivals, seen.rival_hidden = seat, known, hidden
        else:
            seen.others |= known
            seen.others_hidden += hidden

    placed = 1
    for suit in range(form.suits):
        if row[form.trump + suit]:
            seen.suit_at[0] = suit
            continue
        place, key = placed, _sort_key(form, seen, suit)
        while place > 1 and _sort_key(form, seen, seen.suit_at[place - 1]) < key:
            seen.suit_at[place] = seen.suit_at[place - 1]
            place -= 1
        seen.suit_at[place] = suit
        placed += 1

    seen.hand = reorder(form, seen, seen.hand)
    seen.exposed = reorder(form, seen, read_cards(form, row, form.exposed))
    seen.to_beat = reorder(form, seen, seen.to_beat)
    seen.unbeaten = reorder(form, seen, seen.unbeaten)
    seen.answered = reorder(form, seen, seen.answered)
    seen.trump_card = reorder(form, seen, read_cards(form, row, form.trump_card))
    seen.discards = reorder(form, seen, seen.discards)
    seen.rivals = reorder(form, seen, seen.rivals)
    seen.others = reorder(form, seen, seen.others)

    table = seen.unbeaten | seen.answered
    seen.table_ranks = ranks_of(form, table)
    located = seen.hand | table | seen.trump_card | seen.discards | seen.rivals | seen.others
    seen.unseen = (1 << form.cards) - 1 & ~located
    if count(seen.unseen) == seen.rival_hidden:  # They can be nowhere else.
        seen.rivals |= seen.unseen
        seen.unseen = seen.rival_hidden = 0
