"""`Items`: decisions as the network over cards reads them. An item is a live card or a seat."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.cards.features import (
    FEATURES,
    HOLDER_AT,
    describe_card,
    describe_holder,
    describe_position,
    describe_seat,
)
from durak_agents.networks.cards.holdings import HOLDINGS, Holdings, read_holdings
from durak_agents.networks.inputs.canonical import (
    CANONICAL,
    Canonical,
    Form,
    form_of,
    read_canonical,
)
from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.networks.observed import state_layout
from durak_env import Rules
from durak_env.compiler import compiled_apart, kernel
from durak_env.core import MAX_PLAYERS, PASS, SHOW, count, lowest

# The columns of `links`. To a tower, the seats are one more suit, clockwise, and one more rank.
SUIT, RANK, HOLDER, NAME = range(4)
GROUPS = 14  # ranks and holders are below this
_SEATS_SUIT, _SEATS_RANK = 4, 13
_ON_TABLE, _UNPLACED = MAX_PLAYERS, MAX_PLAYERS + 1  # as holders

# More unseen cards than this are no items, and are only counted: they would double the work.
FEW_UNSEEN = 10


class Items(NamedTuple):
    """The items of one decision after another: its cards suit by suit, and then its seats."""

    features: Floats  # (items, FEATURES)
    links: NDArray[np.int8]  # (items, 4); NAME is the real card, or the seat from the observer
    starts: Indices  # (decisions + 1,): the first item of each
    seats: Indices  # (decisions, players): each seat's item, from the observer; -1 if it is out


@functools.lru_cache(maxsize=256)
def _form(rules: Rules) -> Any:
    return form_of(state_layout(rules))


def items_of(rules: Rules, rows: NDArray[np.int8], sees_all: bool = False) -> Items:
    """From the engine's own observations or, with `sees_all`, its states, of games that go on."""
    most = len(rows) * (rules.deck + rules.players)
    features, links = np.empty((most, FEATURES), np.float32), np.empty((most, 4), np.int8)
    starts = np.empty(len(rows) + 1, np.int64)
    seats = np.empty((len(rows), rules.players), np.int64)
    seen, held = (np.frombuffer(bytearray(kind.itemsize), kind) for kind in (CANONICAL, HOLDINGS))
    _list_items(_form(rules), rows, sees_all, seen, held, features, links, starts, seats)
    return Items(features[: starts[-1]], links[: starts[-1]], starts, seats)


def moves_of(
    rules: Rules, items: Items, masks: NDArray[np.int8]
) -> tuple[Indices, Indices, Indices]:
    """For each legal move: where its logit is in a tower's output, its decision, and its action.

    A card speaks for its moves, and the observer's seat for those that lay none.
    """
    listed = np.empty((4, np.count_nonzero(masks)), np.int64)
    _list_moves(_form(rules), items.links, items.starts, masks, listed)
    return listed[:2], listed[2], listed[3]


@kernel
def _list_items(
    forms: Any,
    rows: Any,
    sees_all: bool,
    canonical: Any,
    holdings: Any,
    features: Any,
    links: Any,
    starts: Any,
    seats: Any,
) -> None:
    form, seen, held = forms[0], canonical[0], holdings[0]
    starts[0] = 0
    for i in range(len(rows)):
        row, first = rows[i], starts[i]
        read_canonical(form, row, seen)
        read_holdings(form, row, seen, sees_all, held)
        stop = _link(form, row, seen, held, first, links, seats[i])
        starts[i + 1] = stop
        describe_position(form, row, seen, held, features[first])
        for item in range(first, stop):
            out, suit, holder = features[item], links[item, SUIT], links[item, HOLDER]
            for j in range(HOLDER_AT):
                out[j] = features[first, j]
            for j in range(HOLDER_AT, FEATURES):
                out[j] = 0
            if holder < MAX_PLAYERS:
                describe_holder(form, held, holder, out)
            if suit == _SEATS_SUIT:
                describe_seat(form, row, held, holder, out)
            else:
                describe_card(form, seen, held, suit * form.ranks + links[item, RANK], holder, out)


@compiled_apart
def _link(
    form: Form, row: Any, seen: Canonical, held: Holdings, item: int, links: Any, seats: Any
) -> int:
    """Write one decision's links from `item` on, and return where they end."""
    shown = held.live if count(held.unseen) <= FEW_UNSEEN else held.live & ~held.unseen
    while shown:
        card = lowest(shown)
        suit, rank = card // form.ranks, form.rank_of[card]
        holder = _ON_TABLE if (seen.unbeaten | seen.answered) >> card & 1 else _UNPLACED
        for seat in range(form.players):
            holder = seat if held.hands[seat] >> card & 1 else holder
        links[item, SUIT], links[item, RANK], links[item, HOLDER] = suit, rank, holder
        links[item, NAME] = seen.suit_at[suit] * form.ranks + rank
        item += 1
        shown &= shown - 1
    for steps in range(form.players):
        seat = (held.anchor + steps) % form.players
        seats[seat] = -1
        if row[form.still_in + seat]:
            links[item, SUIT], links[item, RANK] = _SEATS_SUIT, _SEATS_RANK
            links[item, HOLDER] = links[item, NAME] = seat
            seats[seat] = item
            item += 1
    return item


@kernel
def _list_moves(forms: Any, links: Any, starts: Any, masks: Any, listed: Any) -> None:
    form, m = forms[0], 0
    for i in range(len(masks)):
        for item in range(starts[i], starts[i + 1]):
            is_card = links[item, SUIT] != _SEATS_SUIT
            if links[item, HOLDER] != 0:
                continue
            for kind in range(SHOW) if is_card else range(SHOW, PASS + 1):
                action = form.actions[kind] + links[item, NAME]
                if masks[i, action]:
                    listed[0, m], listed[1, m], listed[2, m], listed[3, m] = item, kind, i, action
                    m += 1
