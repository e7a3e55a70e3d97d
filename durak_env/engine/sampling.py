"""Streams of worlds: whole games that agree with what one seat knows."""

import functools
from typing import Any

import numpy as np

from durak_env.compiler import compiled, compiled_apart
from durak_env.engine.knowledge import CLUES, EVEN_TRIES, leads_rightly, redeal, try_deal
from durak_env.engine.randomness import roll, uniform
from durak_env.engine.state import MAX_CARDS, MAX_PLAYERS, STATE, State, copy_state
from durak_env.engine.weighing import RULED_OUT, try_weighed_deal
from durak_env.errors import SettingError

Sampler = Any  # One record of a `sampler_type`.

# Each size is compiled for apart, so there are few. The first serves two players, and the last any
# game: at worst, 51 cards are spread evenly over seven other seats and the talon.
_TABLE_SIZES = 2**10, 2**16, 8**3 * 7**5
_HOLDERS = MAX_PLAYERS + 1
_TRIES, _WEIGHED_TRIES = 16, 64
_GRAIN = 2**14
_MIXING_SWEEPS, _MOST_SWEEPS = 256, 20_000

RULES_OUT_ALL = "the odds of 0 rule out every deal that fits the view"


def sampler_type(rooms: int = 0) -> np.dtype[Any]:
    """The record of a sampler whose table holds at least so many `rooms`: see `weighing`."""
    return _with_table(next(size for size in _TABLE_SIZES if size >= rooms))


def is_sampler_type(dtype: np.dtype[Any]) -> bool:
    return any(dtype == _with_table(size) for size in _TABLE_SIZES)


@functools.cache
def _with_table(size: int) -> np.dtype[Any]:
    fields = [
        ("seen", STATE),  # The view and its clues come first, so that Python can tell whose it is.
        ("clues", CLUES),
        ("world", STATE),  # the latest deal, before any `sweeps`; its `random` is the stream
        ("odds", "f8", (MAX_CARDS, _HOLDERS)),  # by card and holder; `players` is the talon
        ("is_dealt", "i1"),
        # With odds, either a deal starts even and its cards are swapped,
        ("sweeps", "i8"),  # the swaps to try for each hidden card
        ("places", "i1", MAX_CARDS),  # of the hidden cards, while they are swapped
        ("holders", "i1", MAX_CARDS),  # of those places
        # or it is drawn exactly.
        ("is_weighed", "i1"),
        ("room", "i8", _HOLDERS),  # how many hidden cards each holder has
        ("left", "i8", _HOLDERS),  # how many it has yet to get
        ("free", "i8", _HOLDERS),  # the set of deck places for those
        ("strides", "i8", _HOLDERS),  # of its digit in a room
        ("logs", "f8", (MAX_CARDS + 1, _HOLDERS)),  # of the odds, by how many cards are left
        ("table", "f8", size),
    ]
    return np.dtype(fields, align=True)


@compiled_apart
def next_world(sampler: Sampler, world: State) -> None:
    """Write a fresh deal of the hidden cards to `world`.

    If the first lead was a surprise, few deals agree with it. Then the last one is used again
    after a few tries, which bounds the time and still leaves every deal as likely as it should be.
    """
    source, is_first = sampler.world, not sampler.is_dealt
    if is_first:
        redeal(source, sampler.clues)
        sampler.is_dealt = True
    copy_state(source, world)
    if sampler.is_weighed:
        next_weighed(sampler, world, EVEN_TRIES if is_first else _WEIGHED_TRIES)
        return
    # The bound is no constant, or the compiler would spend seconds on unrolling the loop.
    for _ in range(_TRIES * sampler.is_dealt):
        if try_deal(world, sampler.clues, 0):
            copy_state(world, source)
            break
    source.random = world.random
    copy_state(source, world)
    if sampler.sweeps:
        lean(sampler, world, sampler.sweeps)
        source.random = world.random


@compiled_apart
def next_weighed(sampler: Sampler, world: State, tries: int) -> None:
    """Odds may all but deny the first lead, so a world that is used again has its cards swapped."""
    while tries and not try_weighed_deal(sampler, world):
        tries -= 1
    if not tries:
        sampler.world.random = world.random
        copy_state(sampler.world, world)
        lean(sampler, world, _MIXING_SWEEPS)
    copy_state(world, sampler.world)


@compiled_apart
def lean(sampler: Sampler, world: State, least_sweeps: int) -> None:
    """Swap hidden cards by the Metropolis rule, so that a world is as likely as its odds say."""
    hidden = 0
    for place in range(world.cards):
        if sampler.clues.never_seen >> world.deck[place] & 1:
            sampler.places[hidden] = place
            sampler.holders[hidden] = holder(world, world.deck[place])
            hidden += 1
    sweeps = 0
    while sweeps < least_sweeps or is_ruled_out(sampler, world, hidden):
        if sweeps >= least_sweeps + _MOST_SWEEPS:
            raise SettingError(RULES_OUT_ALL)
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
    # The moves of released agents depend on the coarser lot.
    if (roll(world, _GRAIN) / _GRAIN if sampler.sweeps else uniform(world)) >= ratio:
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
