"""Small calculations on cards in the standard order, where the first suit is trump."""

import numpy as np

from durak_agents.networks.inputs.canonical import Cards, Form, Row, ranks_of, trumps
from durak_env.compiler import compiled, compiled_apart
from durak_env.core import count, lowest


@compiled
def suit_of(form: Form, card: int) -> Cards:
    return trumps(form) << (card - form.rank_of[card])


@compiled
def higher_in_suit(form: Form, card: int) -> Cards:
    return suit_of(form, card) & -(2 << card)


@compiled_apart
def cheapest_beater(form: Form, cards: Cards, card: int) -> Cards:
    """The cheapest of `cards` that beats `card`, as a set; empty if none does."""
    beaters = cards & higher_in_suit(form, card)
    if not beaters and card >= form.ranks:
        beaters = cards & trumps(form)
    return beaters & -beaters


@compiled_apart
def answer(form: Form, cards: Cards, attacks: Cards) -> tuple[int, int]:
    """If `cards` answer `attacks` cheaply: how many stay unbeaten, and the trumps it costs."""
    left = cards
    unbeaten = 0
    while attacks:
        beater = cheapest_beater(form, left, lowest(attacks))
        left ^= beater
        unbeaten += beater == 0
        attacks &= attacks - 1
    return unbeaten, count((cards ^ left) & trumps(form))


@compiled_apart
def chance_of_any(wanted: int, among: int, drawn: int) -> float:
    """The chance that `drawn` of `among` cards hold at least one of `wanted` of them."""
    none = 1.0
    for i in range(min(wanted, among)):
        none *= max(among - drawn - i, 0) / (among - i)
    return 1.0 - none


@compiled_apart
def write_plane(out: Row, at: int, bits: int, width: int) -> int:
    for i in range(width):
        out[np.uint64(at + i)] = bits >> i & 1
    return at + width


@compiled
def write_numbers(out: Row, at: int, numbers: tuple[float, ...]) -> int:
    for i in range(len(numbers)):
        out[at + i] = numbers[i]
    return at + len(numbers)


SUMMARY = 6


@compiled_apart
def write_summary(form: Form, out: Row, at: int, cards: Cards) -> int:
    """SUMMARY numbers that tell how good a set of cards is."""
    trump_ranks = plain_ranks = 0
    rest = cards
    while rest:
        card = lowest(rest)
        if card < form.ranks:
            trump_ranks += card + 1
        else:
            plain_ranks += form.ranks - form.rank_of[card]
        rest &= rest - 1
    plain = count(cards & ~trumps(form))
    out[at] = count(cards & trumps(form)) / 2
    out[at + 1] = trump_ranks / (1.5 * form.ranks)
    out[at + 2] = plain / 6
    out[at + 3] = plain_ranks / (3 * form.ranks)
    out[at + 4] = 2 * plain_ranks / (max(plain, 1) * form.ranks)
    out[at + 5] = count(ranks_of(form, cards & ~trumps(form))) / 4
    return at + SUMMARY
