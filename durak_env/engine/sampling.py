"""Streams of worlds: whole games that agree with what one seat knows."""

from typing import Any

import numpy as np

from durak_env.compiler import compiled, compiled_apart
from durak_env.engine.knowledge import CLUES, leads_rightly, redeal, try_deal
from durak_env.engine.randomness import roll
from durak_env.engine.state import MAX_CARDS, MAX_PLAYERS, STATE, State, copy_state
from durak_env.errors import SettingError

SAMPLER = np.dtype(
    [
        ("seen", STATE),  # The view and its clues come first, so that Python can tell whose it is.
        ("clues", CLUES),
        ("world", STATE),  # the latest even deal; its `random` is the stream
        ("odds", "f8", (MAX_CARDS, MAX_PLAYERS + 1)),  # by card and holder; `players` is the talon
        ("sweeps", "i8"),  # the swaps to try for each hidden card; 0 without odds
        ("is_dealt", "i1"),
        ("places", "i1", MAX_CARDS),  # of the hidden cards, while they are swapped
        ("holders", "i1", MAX_CARDS),  # of those places
    ],
    align=True,
)
Sampler = Any  # One SAMPLER record.

RULED_OUT = 1e-100  # Odds of zero are kept as this, so that ratios stay numbers.
_TRIES = 16
_GRAIN = 2**14
_MOST_SWEEPS = 20_000


@compiled_apart
def next_world(sampler: Sampler, world: State) -> None:
    """Write a fresh deal of the hidden cards to `world`.

    If the first lead was a surprise, few deals agree with it. Then the last one is used again
    after a few tries, which bounds the time and still leaves every deal equally likely.
    """
    source = sampler.world
    if not sampler.is_dealt:
        redeal(source, sampler.clues)
        sampler.is_dealt = True
    copy_state(source, world)
    # The bound is no constant, or the compiler would spend seconds on unrolling the loop.
    for _ in range(_TRIES * sampler.is_dealt):
        if try_deal(world, sampler.clues, 0):
            copy_state(world, source)
            break
    source.random = world.random
    copy_state(source, world)
    if sampler.sweeps:
        lean(sampler, world)
        source.random = world.random


@compiled_apart
def lean(sampler: Sampler, world: State) -> None:
    """Swap hidden cards by the Metropolis rule, so that a world is as likely as its odds say."""
    hidden = 0
    for place in range(world.cards):
        if sampler.clues.never_seen >> world.deck[place] & 1:
            sampler.places[hidden] = place
            sampler.holders[hidden] = holder(world, world.deck[place])
            hidden += 1
    sweeps = 0
    while sweeps < sampler.sweeps or is_ruled_out(sampler, world, hidden):
        if sweeps >= sampler.sweeps + _MOST_SWEEPS:
            raise SettingError("the odds of 0 rule out every deal that fits the view")
        sweeps += 1
        for _ in range(hidden):
            first = roll(world, hidden)
            try_swap(sampler, world, first, roll(world, hidden))


@compiled
def try_swap(sampler: Sampler, world: State, first: int, second: int) -> None:
    odds, p, q = sampler.odds, sampler.places[first], sampler.places[second]
    a, b = world.deck[p], world.deck[q]
    has_a, has_b = sampler.holders[first], sampler.holders[second]
    ratio = odds[a, has_b] * odds[b, has_a] / (odds[a, has_a] * odds[b, has_b])
    if roll(world, _GRAIN) >= ratio * _GRAIN:
        return
    world.deck[p], world.deck[q] = b, a
    pair = (1 << a) ^ (1 << b)
    if pair & world.trumps and not leads_rightly(world, sampler.clues):
        world.deck[p], world.deck[q] = a, b
        return
    for seat in (has_a, has_b):
        if seat < world.players:
            world.hands[seat] ^= pair


@compiled
def is_ruled_out(sampler: Sampler, world: State, hidden: int) -> bool:
    found = False
    for k in range(hidden):
        found |= sampler.odds[world.deck[sampler.places[k]], sampler.holders[k]] == RULED_OUT
    return found


@compiled
def holder(world: State, card: int) -> int:
    """The seat that holds a hidden card, or the number of players if it is in the talon."""
    seat = 0
    while seat < world.players and not world.hands[seat] >> card & 1:
        seat += 1
    return seat
