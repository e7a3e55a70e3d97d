"""The numbers that describe an item: its position, its holder, and the card or seat itself.

None depends on the size of the deck or of the table. Trained weights depend on their order.
"""

from durak_agents.networks.cards.holdings import Holdings
from durak_agents.networks.inputs.canonical import Canonical, Cards, Form, Row, ranks_of, trumps
from durak_agents.networks.inputs.cards import (
    answer,
    chance_of_any,
    cheapest_beater,
    higher_in_suit,
    suit_of,
    write_numbers,
)
from durak_env.compiler import compiled, compiled_apart
from durak_env.core import MAX_PLAYERS, count, lowest

# Where each part begins.
HOLDER_AT, CARD_AT, SEAT_AT, FEATURES = 32, 44, 87, 100


@compiled
def _depth(form: Form, card: int) -> float:
    """How far below the ace."""
    return (form.ranks - 1 - form.rank_of[card]) / 8


@compiled_apart
def describe_position(form: Form, row: Row, seen: Canonical, held: Holdings, out: Row) -> None:
    talon, still_in = row[form.talon_size], 0
    for seat in range(form.players):
        still_in += row[form.still_in + seat]
    unanswered, trumps_spent = answer(form, held.hands[held.defender], seen.unbeaten)
    unseen, plain, depths = max(count(held.unseen), 1), held.unseen & ~trumps(form), 0.0
    while plain:
        depths += _depth(form, lowest(plain))
        plain &= plain - 1
    the_game = (
        1.0,
        1.0 * form.transfers,
        1.0 * form.teams,
        (form.ranks - 9) / 4,
        1.0 * (still_in > 2),
        1.0 * (still_in > 3),
        (still_in - 2) / 4,
        talon / 20,
        1.0 * (talon == 0),
        1.0 * (talon <= 1),
        1.0 * (talon <= 2),
        max(6 - talon, 0) / 6,
        max(12 - talon, 0) / 12,
        1.0 * (held.talon_after == 0),
        max(3 - held.talon_after, 0) / 3,
        count(held.unseen & trumps(form)) / 4,
    )
    the_bout = (
        3 * count(held.unseen & trumps(form)) / unseen,
        2 * depths / unseen,
        held.sizes[held.anchor] / 6 - 1,
        held.sizes[held.rival] / 6 - 1,
        min(held.rival_hidden, 6) / 6,
        1.0 * (held.anchor == held.defender),
        1.0 * row[form.defender],
        row[form.room] / 4 - 1,
        1.0 * (row[form.room] == 0),
        1.0 * row[form.volley_open],
        1.0 * row[form.taken],
        1.0 * row[form.first_bout],
        count(seen.unbeaten) / 2,
        count(seen.answered) / 4,
        1.0 * (unanswered > 0),
        trumps_spent / 2,
    )
    write_numbers(out, write_numbers(out, 0, the_game), the_bout)


@compiled_apart
def describe_holder(form: Form, held: Holdings, seat: int, out: Row) -> None:
    is_third = seat != held.anchor and seat != held.rival
    is_partner = is_third and form.teams and (seat - held.anchor) % 2 == 0
    is_crowd = held.next != held.previous
    numbers = (
        1.0 * (seat == held.anchor),
        1.0 * (seat == held.rival),
        1.0 * is_partner,
        1.0 * (is_third and not is_partner),
        1.0 * (is_crowd and seat == held.next),
        1.0 * (is_crowd and seat == held.previous),
        1.0 * (seat == held.attacker),
        1.0 * (seat == held.defender),
        1.0 * (seat == 0),
        held.sizes[seat] / 6 - 1,
        2 / (1 + held.sizes[seat]),
        held.draws[seat] / 3,
    )
    write_numbers(out, HOLDER_AT, numbers)


@compiled
def _sides(held: Holdings, holder: int) -> tuple[Cards, Cards, Cards, int]:
    """The holder's cards; its foe's; all others in hands; and how many of the foe's are unseen.

    The anchor's foe is the rival, and everyone else's is the anchor. A card in no hand is told as
    if it were the anchor's.
    """
    own, rivals = held.hands[held.anchor], held.hands[held.rival]
    if holder == held.anchor or holder >= MAX_PLAYERS:
        return own, rivals, held.others, held.rival_hidden
    return held.hands[holder], own, (rivals | held.others) & ~held.hands[holder], 0


@compiled
def _whole_ranks(form: Form, cards: Cards) -> Cards:
    return ranks_of(form, cards) * form.lowest_rank


@compiled_apart
def _unbeatable(form: Form, cards: Cards, hand: Cards) -> Cards:
    """Those of `cards` that no card of `hand` beats."""
    inner = ~(form.lowest_rank << form.ranks - 1)
    below = hand >> 1 & inner
    for step in (1, 2, 4, 8):
        below |= below >> step & inner
        inner &= inner >> step
    return cards & ~below & (trumps(form) if hand & trumps(form) else -1)


@compiled_apart
def describe_card(
    form: Form, seen: Canonical, held: Holdings, card: int, holder: int, out: Row
) -> None:
    own, foes, others, foes_hidden = _sides(held, holder)
    me, rank, is_trump = 1 << card, form.rank_of[card], card < form.ranks
    higher, lower = higher_in_suit(form, card), suit_of(form, card) & me - 1
    same_rank = form.lowest_rank << rank & ~me
    beaters = higher if is_trump else higher | trumps(form)
    beaten = lower | ~trumps(form) if is_trump else lower
    unseen, hidden, live, rest = held.unseen, count(held.unseen), held.live, own & ~me
    cheaper = live & ~trumps(form) & form.lowest_rank * ((1 << rank) - 1)
    if unseen & me:
        out[HOLDER_AT + 1] = held.rival_hidden / hidden
        out[HOLDER_AT + 3] = held.others_hidden / hidden
    the_card = (
        1.0 * (seen.to_beat >> card & 1),
        1.0 * (seen.unbeaten >> card & 1),
        1.0 * (seen.answered >> card & 1),
        1.0 * (seen.trump_card >> card & 1),
        1.0 * (unseen >> card & 1),
        1.0 * (held.exposed >> card & 1 & (hidden > 0)),
        1.0 * is_trump,
        2 * _depth(form, card) - 1,
        is_trump * (2 * _depth(form, card) - 1),
        3 * count(cheaper) / count(live) - 1,
        1.0 * (live & higher == 0),
        1.0 * (seen.table_ranks >> rank & 1),
        1.0 * (seen.to_beat & beaten != 0),
        1.0 * (own & higher != 0),
        1.0 * (own & same_rank & trumps(form) != 0),
        1.0 * (foes & same_rank & trumps(form) != 0),
        1.0 * (unseen & same_rank & trumps(form) != 0),
        1.0 * (own & cheaper == 0),
    )
    answers, own_ranks = foes & beaters, _whole_ranks(form, rest)
    reply, left_open = cheapest_beater(form, foes, card), _unbeatable(form, foes, rest)
    if_it_is_played = (
        1.0 * (answers != 0 and answers & ~own_ranks == 0),
        1.0 * (reply & own_ranks != 0),
        1.0 * (answers & ~_whole_ranks(form, _unbeatable(form, rest, foes)) == 0),
        1.0 * (answer(form, foes, own & same_rank | me)[0] > 0),
        1.0 * (answer(form, foes, own & same_rank & ~trumps(form) | me)[1]),
        1.0 * count(_unbeatable(form, own & same_rank, foes)),
        count(left_open & beaten) / 2,
        1.0 * (left_open & same_rank != 0),
        1.0 * (answer(form, rest, foes & same_rank)[1]),
        1.0 * (rest & ~same_rank == 0),
    )
    at = write_numbers(out, write_numbers(out, CARD_AT, the_card), if_it_is_played)
    for related in (higher, beaters, same_rank):
        chance = chance_of_any(count(unseen & related), hidden, foes_hidden)
        out[at] = 1.0 if foes & related else chance
        at += 1
    for cards in (own, foes, others, unseen):
        out[at], out[at + 1] = count(cards & higher) / 3, count(cards & lower) / 3
        out[at + 2] = count(cards & same_rank) / 1.5
        at += 3


@compiled_apart
def describe_seat(form: Form, row: Row, held: Holdings, seat: int, out: Row) -> None:
    size, (hand, foes, _, _) = held.sizes[seat], _sides(held, seat)
    winners = _unbeatable(form, hand, foes)
    numbers = (
        1.0,
        1.0 * row[form.passed + seat],
        1.0 * (size == 0),
        1.0 * (size == 1),
        1.0 * (size == 2),
        (size - count(hand)) / 4,
        count(hand & trumps(form)) / 2,
        count(winners) / 2,
        count(ranks_of(form, hand)) / 3,
        count(ranks_of(form, hand & ~winners)) / 3,
        1.0 * (seat == held.last_to_draw),
        ((seat - held.defender) % form.players) / 4,
        1.0 * row[form.trump_shown],
    )
    write_numbers(out, SEAT_AT, numbers)
