"""`CardEncoder`: the inputs of the network over cards, in plain torch.

It computes, number for number, what `cards/holdings.py`, `features.py` and `items.py` compile.
A set of cards is a row of 0 and 1, so a product intersects and a sum counts.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from durak_agents.networks.cards import tower
from durak_agents.networks.cards.items import FEW_UNSEEN
from durak_agents.networks.cards.simd import LANES
from durak_agents.networks.modules.card_sets import CardSets, Holdings, count, has_any, has_none
from durak_env import Rules


class PaddedItems(NamedTuple):
    """The items of each decision: the cards in the order of `rules.cards`, and then the seats."""

    features: Tensor  # (decisions, items, 100)
    present: Tensor  # (decisions, items, 1): 0 for a discard, a seat that is out, and so on
    # For each block of columns, its width and (decisions, hearer, speaker): how much is heard.
    relations: list[tuple[int, Tensor]]


class CardEncoder(nn.Module):
    """It has no weights. Given `other_hands` among the fields, it encodes for the critic."""

    def forward(self, fields: Mapping[str, Tensor], rules: Rules) -> PaddedItems:
        deck = CardSets(rules, fields["trump"])
        held = Holdings(rules, fields)
        holders = _describe_holders(rules, held)
        cards = _describe_cards(deck, held, holders)
        seats = _describe_seats(rules, fields, deck, held)
        own = [
            pad(cards, (0, seats.shape[2])),
            torch.cat([pad(holders, (0, cards.shape[2] - holders.shape[2])), seats], 2),
        ]
        position = _describe_position(rules, fields, deck, held)
        features = torch.cat(
            [position.expand(-1, rules.deck + rules.players, -1), torch.cat(own, 1)], 2
        )
        shown = held.live - held.unseen * (count(held.unseen) > FEW_UNSEEN)
        present = torch.cat([shown.mT, held.still_in], 1)
        return PaddedItems(features * present, present, _relations(rules, held, present))


def _relations(rules: Rules, held: Holdings, present: Tensor) -> list[tuple[int, Tensor]]:
    """In the order of `tower.mix`. The seats are one more suit, clockwise, and one more rank."""
    item = torch.arange(rules.deck + rules.players, device=present.device)[:, None]
    suit = (item // rules.ranks).clamp(max=rules.suits)
    rank = torch.where(item < rules.deck, item % rules.ranks, rules.ranks)
    order = rank + pad(held.steps, (0, 0, rules.deck, 0))
    seat = torch.arange(rules.players, device=present.device).to(present)[:, None]
    # The table counts as one more holder, and so does everywhere else.
    of_cards = held.hands.mT @ (seat + 2) + held.table.mT
    holder = torch.cat([of_cards, seat.expand_as(held.sizes) + 2], 1)

    both = present * present.mT
    later = both * (suit == suit.mT) * (order < order.mT)
    between = (count(later) - count(later).mT - 1).clamp(min=0)
    kept = tower.KEPT[0].tolist()
    higher = [
        (kept.count(share), tower.SUIT_SCALE * later * share**between) for share in sorted({*kept})
    ]
    return [
        *higher,
        *((width, heard.mT) for width, heard in higher),
        (LANES, tower.RANK_SCALE * both * (rank == rank.mT)),
        (LANES, tower.HOLDER_SCALE * both * (holder == holder.mT)),
        (LANES, tower.EVERY_SCALE * both / count(present.mT).sqrt()),
    ]


def _columns(like: Tensor, numbers: Sequence[Any]) -> Tensor:
    """`numbers` side by side, each spread to the shape of `like`, which ends in an axis of 1."""
    zeros = torch.zeros_like(like)
    return torch.cat([zeros + number for number in numbers], 2)


def _describe_position(
    rules: Rules, fields: Mapping[str, Tensor], deck: CardSets, held: Holdings
) -> Tensor:
    talon, still_in, room = held.talon, count(held.still_in.mT), fields["room"][:, None, None]
    unanswered, trumps_spent = deck.answer(held.defender.mT @ held.hands, held.unbeaten)
    unseen, unseen_trumps = count(held.unseen).clamp(min=1), count(held.unseen * deck.trumps)
    numbers = [
        1.0,
        float(rules.variant == "perevodnoy"),
        float(rules.teams),
        (rules.ranks - 9) / 4,
        still_in > 2,
        still_in > 3,
        (still_in - 2) / 4,
        talon / 20,
        talon == 0,
        talon <= 1,
        talon <= 2,
        (6 - talon).relu() / 6,
        (12 - talon).relu() / 12,
        held.talon_after == 0,
        (3 - held.talon_after).relu() / 3,
        unseen_trumps / 4,
        3 * unseen_trumps / unseen,
        2 * (held.unseen * deck.plain) @ deck.depth / unseen,
        held.anchor.mT @ held.sizes / 6 - 1,
        held.rival.mT @ held.sizes / 6 - 1,
        held.rival_hidden.clamp(max=6) / 6,
        held.anchor.mT @ held.defender,
        held.defender[:, :1],
        room / 4 - 1,
        room == 0,
        *(fields[flag][:, None, None] for flag in ("volley_open", "taken", "first_bout")),
        count(held.unbeaten) / 2,
        count(held.answered) / 4,
        unanswered > 0,
        trumps_spent / 2,
    ]
    return _columns(talon, numbers)


def _describe_holders(rules: Rules, held: Holdings) -> Tensor:
    is_third = 1 - held.anchor - held.rival
    is_partner = is_third * (held.steps % 2 == 0) * float(rules.teams)
    around = held.still_in * (1 - held.anchor)
    in_crowd = around * (count(around.mT) > 1)
    numbers = [
        held.anchor,
        held.rival,
        is_partner,
        is_third - is_partner,
        in_crowd * has_none(around.mT * (held.steps.mT < held.steps)),
        in_crowd * has_none(around.mT * (held.steps.mT > held.steps)),
        held.attacker,
        held.defender,
        held.observer,
        held.sizes / 6 - 1,
        2 / (1 + held.sizes),
        held.draws / 3,
    ]
    return _columns(held.sizes, numbers)


def _describe_cards(deck: CardSets, held: Holdings, holders: Tensor) -> Tensor:
    """With each card's holder first. A set here has a row for each card that is described."""
    holder, unseen, live, trumps = held.hands.mT, held.unseen, held.live, deck.trumps
    hidden, is_trump = count(unseen), trumps.mT
    side = holder + has_none(holder) * held.anchor.mT  # A card in no hand is told as the anchor's.
    own, foes = side @ held.hands, side @ held.foes
    others = held.hands.sum(1, keepdim=True) - own - foes
    higher, lower, same_rank, beaters = deck.higher, deck.higher.mT, deck.same_rank, deck.beaters
    rest, beaten, cheaper = own * (1 - deck.itself), beaters.mT, live * deck.plain * deck.lower_rank
    own_twins, foes_twins = own * same_rank, foes * same_rank

    shares = [0.0, held.rival_hidden, 0.0, held.others_hidden, *[0.0] * (holders.shape[2] - 4)]
    of_holder = holder @ holders + unseen.mT * _columns(hidden, shares) / hidden.clamp(min=1)
    answers, own_ranks = foes * beaters, deck.whole_ranks(rest)
    left_open = deck.unbeatable(foes, rest)
    numbers = [
        held.to_beat.mT,
        held.unbeaten.mT,
        held.answered.mT,
        held.trump_card.mT,
        unseen.mT,
        held.exposed.mT * (hidden > 0),
        is_trump,
        2 * deck.depth - 1,
        is_trump * (2 * deck.depth - 1),
        3 * count(cheaper) / count(live).clamp(min=1) - 1,
        has_none(live * higher),
        deck.whole_ranks(held.table).mT,
        has_any(held.to_beat * beaten),
        has_any(own * higher),
        has_any(own_twins * trumps),
        has_any(foes_twins * trumps),
        has_any(unseen * same_rank * trumps),
        has_none(own * cheaper),
        # What follows if it is played.
        has_any(answers) * has_none(answers * (1 - own_ranks)),
        has_any(deck.cheapest(answers) * own_ranks),
        has_none(answers * (1 - deck.whole_ranks(deck.unbeatable(rest, foes)))),
        deck.answer(foes, own_twins + deck.itself)[0] > 0,
        deck.answer(foes, own_twins * deck.plain + deck.itself)[1],
        count(deck.unbeatable(own_twins, foes)),
        count(left_open * beaten) / 2,
        has_any(left_open * same_rank),
        deck.answer(rest, foes_twins)[1],
        has_none(rest * (1 - same_rank)),
    ]
    for related in (higher, beaters, same_rank):
        chance = _chance_of_any(related @ unseen.mT, hidden, held.rival_hidden)
        numbers.append(torch.maximum(has_any(foes * related), side @ held.anchor * chance))
    for cards in (own, foes, others, unseen):
        numbers += [count(cards * higher) / 3, count(cards * lower) / 3]
        numbers.append(count(cards * same_rank) / 1.5)
    return torch.cat([of_holder, _columns(is_trump, numbers)], 2)


def _chance_of_any(wanted: Tensor, among: Tensor, drawn: Tensor) -> Tensor:
    """The chance that `drawn` of `among` cards hold at least one of `wanted` of them."""
    earlier = torch.arange(wanted.shape[1], device=wanted.device)
    missed = (among - drawn - earlier).relu() / (among - earlier).clamp(min=1)
    return 1 - torch.where(earlier < wanted, missed, 1).prod(2, keepdim=True)


def _describe_seats(
    rules: Rules, fields: Mapping[str, Tensor], deck: CardSets, held: Holdings
) -> Tensor:
    hands, sizes, winners = held.hands, held.sizes, deck.unbeatable(held.hands, held.foes)
    numbers = [
        1.0,
        fields["passed"][..., None],
        sizes == 0,
        sizes == 1,
        sizes == 2,
        (sizes - count(hands)) / 4,
        count(hands * deck.trumps) / 2,
        count(winners) / 2,
        count(deck.whole_ranks(hands)) / (3 * rules.suits),
        count(deck.whole_ranks(hands - winners)) / (3 * rules.suits),
        held.last_to_draw,
        held.steps_from(held.defender) / 4,
        fields["trump_shown"][:, None, None],
    ]
    return _columns(sizes, numbers)
