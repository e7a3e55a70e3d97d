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

SIGHT = np.dtype(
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
Sight = Any  # One SIGHT record.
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
def reorder(form: Form, sight: Sight, cards: Cards) -> Cards:
    """Real cards in the standard order."""
    standard = 0
    for place in range(form.suits):
        standard |= in_suit(form, cards, sight.suit_at[place]) << place * form.ranks
    return standard


@compiled_apart
def _sort_key(form: Form, sight: Sight, suit: int) -> int:
    hand = in_suit(form, sight.hand, suit)
    key = (in_suit(form, sight.to_beat, suit) != 0) << 4 | count(hand)
    key = key << 13 | hand
    key = key << 13 | in_suit(form, sight.unbeaten | sight.answered, suit)
    key = key << 13 | in_suit(form, sight.rivals | sight.others, suit)
    return key << 13 | in_suit(form, sight.discards, suit)


@compiled_apart
def read_sight(form: Form, row: Row, sight: Sight) -> None:
    sight.hand = read_cards(form, row, form.hand)
    sight.to_beat = read_cards(form, row, form.to_beat)
    sight.unbeaten = read_cards(form, row, form.unbeaten) | sight.to_beat
    sight.answered = read_cards(form, row, form.beaten) | read_cards(form, row, form.defending)
    sight.discards = read_cards(form, row, form.discards)

    role = form.attacker if row[form.defender] else form.defender
    sight.rival = 1
    sight.rivals = sight.others = sight.rival_hidden = sight.others_hidden = 0
    for seat in range(1, form.players):
        known = read_cards(form, row, form.known + (seat - 1) * form.cards)
        hidden = row[form.hand_sizes + seat] - count(known)
        if row[role + seat]:
            sight.rival, sight.rivals, sight.rival_hidden = seat, known, hidden
        else:
            sight.others |= known
            sight.others_hidden += hidden

    placed = 1
    for suit in range(form.suits):
        if row[form.trump + suit]:
            sight.suit_at[0] = suit
            continue
        place, key = placed, _sort_key(form, sight, suit)
        while place > 1 and _sort_key(form, sight, sight.suit_at[place - 1]) < key:
            sight.suit_at[place] = sight.suit_at[place - 1]
            place -= 1
        sight.suit_at[place] = suit
        placed += 1

    sight.hand = reorder(form, sight, sight.hand)
    sight.exposed = reorder(form, sight, read_cards(form, row, form.exposed))
    sight.to_beat = reorder(form, sight, sight.to_beat)
    sight.unbeaten = reorder(form, sight, sight.unbeaten)
    sight.answered = reorder(form, sight, sight.answered)
    sight.trump_card = reorder(form, sight, read_cards(form, row, form.trump_card))
    sight.discards = reorder(form, sight, sight.discards)
    sight.rivals = reorder(form, sight, sight.rivals)
    sight.others = reorder(form, sight, sight.others)

    table = sight.unbeaten | sight.answered
    sight.table_ranks = ranks_of(form, table)
    located = sight.hand | table | sight.trump_card | sight.discards | sight.rivals | sight.others
    sight.unseen = (1 << form.cards) - 1 & ~located
    if count(sight.unseen) == sight.rival_hidden:  # They can be nowhere else.
        sight.rivals |= sight.unseen
        sight.unseen = sight.rival_hidden = 0
