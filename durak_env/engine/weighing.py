"""Dealing the hidden cards exactly by their odds, by dynamic programming.

A *room* says how many more cards each holder takes, as the digits of one number. The sampler's
table has, for each room, the logarithm of the total weight of all ways to fill it with the last so
many hidden cards. A card then goes to each holder in proportion to the weight that this leaves.
"""

import math
from typing import Any

from durak_env.compiler import compiled, compiled_apart, kernel
from durak_env.engine.bitboards import count, lowest
from durak_env.engine.knowledge import fill_open_places, hand_out, put
from durak_env.engine.randomness import uniform
from durak_env.engine.state import State

Sampler = Any  # One record of `sampling.sampler_type`.

RULED_OUT = 1e-100  # Odds of zero are kept as this, so that ratios stay numbers.


@kernel
def fill_table(samplers: Any) -> bool:
    """Given the odds and the `room`, return whether any deal has weight."""
    sampler = samplers[0]
    holders, cards, rooms = sampler.seen.players + 1, sampler.clues.never_seen, 1
    for holder in range(holders):
        sampler.strides[holder], sampler.left[holder] = rooms, 0
        rooms *= sampler.room[holder] + 1
    while cards:
        for holder in range(holders):
            odds = sampler.odds[lowest(cards), holder]
            sampler.logs[count(cards), holder] = -math.inf if odds == RULED_OUT else math.log(odds)
        cards &= cards - 1

    sampler.table[0] = cards_left = 0
    for room in range(1, rooms):
        digit = 0
        while sampler.left[digit] == sampler.room[digit]:
            cards_left -= sampler.left[digit]
            sampler.left[digit] = 0
            digit += 1
        sampler.left[digit] += 1
        cards_left += 1
        most, total = -math.inf, 0.0
        for holder in range(holders):
            most = max(most, log_weight(sampler, room, cards_left, holder))
        for holder in range(holders if most > -math.inf else 0):
            total += math.exp(log_weight(sampler, room, cards_left, holder) - most)
        sampler.table[room] = most + math.log(max(total, 1.0))
    return sampler.table[rooms - 1] > -math.inf


@compiled
def log_weight(sampler: Sampler, room: int, cards_left: int, holder: int) -> float:
    """That of the ways to fill `room`, whose digits are in `left`, with the next card there."""
    if not sampler.left[holder]:
        return -math.inf
    return sampler.logs[cards_left, holder] + sampler.table[room - sampler.strides[holder]]


@compiled_apart
def try_weighed_deal(sampler: Sampler, world: State) -> bool:
    """As `try_deal`, with each deal as likely as the product of its odds."""
    clues, talon, hidden, room = sampler.clues, world.players, 0, 0
    fill_open_places(world, clues, 0)  # This settles where the revealed cards lay.
    for place in range(world.cards):
        hidden |= (clues.never_seen >> world.deck[place] & 1) << place
    for holder in range(talon + 1):
        sampler.free[holder] = hidden if holder == talon else hidden & clues.places[holder]
        hidden ^= sampler.free[holder]
        sampler.left[holder] = sampler.room[holder]
        room += sampler.room[holder] * sampler.strides[holder]

    cards = clues.never_seen
    while cards:
        lot, chosen = uniform(world), 0
        for holder in range(talon + 1):
            weight = log_weight(sampler, room, count(cards), holder)
            if lot >= 0 and weight > -math.inf:
                chosen = holder
                lot -= math.exp(weight - sampler.table[room])
        sampler.free[chosen] ^= put(world, lowest(cards), sampler.free[chosen])
        sampler.left[chosen] -= 1
        room -= sampler.strides[chosen]
        cards &= cards - 1
    return hand_out(world, clues)
