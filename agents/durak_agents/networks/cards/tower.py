"""A tower: layers in which each item hears from the items that the rules relate it to.

A layer widens every item's vector, applies ReLU, mixes five blocks of the result among related
items, narrows it again and adds it to the vector. The blocks carry the higher cards of the suit,
the lower ones, the cards of the same rank, the items of the same holder, and all items.
"""

import functools
import math
from collections.abc import Mapping
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np

from durak_agents.networks.cards.items import FEATURES, GROUPS, HOLDER, RANK, SUIT, Items
from durak_agents.networks.cards.simd import LANES, each, fused, gated, load, multiply, store
from durak_agents.networks.inputs.encoder import Floats
from durak_env.compiler import compiled, compiled_apart, kernel

MIXED = 5 * LANES  # the first columns of a widened vector; the others stay with their item
HIGHER, LOWER, SAME_RANK, SAME_HOLDER, EVERY = range(0, MIXED, LANES)
# Along a suit, each lane keeps so much from card to card: from the neighbour alone to the sum.
KEPT = np.array([[0.0] * 4 + [0.5] * 4 + [1.0] * 8], np.float32)
SUIT_SCALE, RANK_SCALE, HOLDER_SCALE, EVERY_SCALE = 0.5, 0.5, 0.25, 0.5

_RUN = 48  # items that go through all layers together, in the nearest cache
MOST_AT_ONCE = _RUN + 64
_LINE = 64  # bytes


class Weights(NamedTuple):
    """Each matrix has a row for each input. Those of the layers are stacked."""

    embed: Any
    widen: Any
    bias: Any
    narrow: Any
    read: Any


def shapes(width: int, depth: int) -> Weights:
    wide = MIXED + width
    layers = (depth, width, wide), (depth, 1, wide), (depth, wide, width)
    return Weights((FEATURES, width), *layers, (width, LANES))


def aligned(*shape: int) -> Floats:
    """Room that begins on a cache line, unlike NumPy's. No SIMD vector then spans two."""
    room = np.empty(math.prod(shape) + _LINE // 4, np.float32)
    first = -room.__array_interface__["data"][0] % _LINE // 4
    return room[first : first + math.prod(shape)].reshape(shape)


def weights_of(named: Mapping[str, Floats], tower: str) -> Weights:
    """Copies of a model's `tower.embed` and so on. Raises a ValueError if they make no tower."""
    given = Weights(*(named[f"{tower}.{name}"] for name in Weights._fields))
    depth, width, _ = given.widen.shape
    if width % LANES or not width * depth or [w.shape for w in given] != [*shapes(width, depth)]:
        raise ValueError("the shapes of the weights do not match")
    copies = Weights(*(aligned(*weight.shape) for weight in given))
    for copy, weight in zip(copies, given, strict=True):
        copy[...] = weight
    return copies


def outputs(weights: Weights, items: Items) -> Floats:
    """(items, LANES): what the tower says of each item."""
    out = np.empty((len(items.features), LANES), np.float32)
    _forward(*weights, *items[:3], False, *_kept_room(get_ident(), weights.widen.shape), out)
    return out


def forward(weights: Weights, items: Items) -> tuple[Floats, Floats, Floats]:
    """The outputs, and every layer's vectors and widened vectors, which a gradient needs."""
    out = np.empty((len(items.features), LANES), np.float32)
    vectors, widened, room = _room(len(out), *weights.widen.shape)
    _forward(*weights, *items[:3], True, vectors, widened, room, out)
    return out, vectors, widened


def _room(rows: int, depth: int, width: int, wide: int) -> tuple[Floats, Floats, Floats]:
    vectors, widened = aligned(depth + 1, rows, width), aligned(depth, rows, wide)
    return vectors, widened, aligned(MOST_AT_ONCE + GROUPS + 1, wide)


@functools.lru_cache(maxsize=16)
def _kept_room(thread: int, shape: tuple[int, int, int]) -> tuple[Floats, Floats, Floats]:
    """Making room costs half as much as one decision's pass, so each thread keeps its own."""
    return _room(MOST_AT_ONCE, *shape)


@compiled
def end_of_run(starts: Any, first: int) -> int:
    """The decision after those that go through the layers together with decision `first`."""
    stop = first + 1
    while stop + 1 < len(starts) and starts[stop] - starts[first] < _RUN:
        stop += 1
    return stop


@compiled
def parts_of(room: Any) -> tuple[Any, Any, Any]:
    """Room for mixed vectors; for the sums of groups; and a row of zeros."""
    room[-1] = 0
    return room[:MOST_AT_ONCE], room[MOST_AT_ONCE:-1], room[-1:]


@kernel
def _forward(
    embed: Any,
    widen: Any,
    bias: Any,
    narrow: Any,
    read: Any,
    features: Any,
    links: Any,
    starts: Any,
    keep: bool,
    vectors: Any,
    widened: Any,
    room: Any,
    out: Any,
) -> None:
    mixed, sums, zeros = parts_of(room)
    first = 0
    while first + 1 < len(starts):
        stop = end_of_run(starts, first)
        low, high = starts[first], starts[stop]
        at, count = low * keep, high - low
        multiply(features[low:high], embed, zeros, vectors[0][at : at + count])
        for layer in range(len(widen)):
            vector, wide = vectors[layer][at : at + count], widened[layer][at : at + count]
            multiply(vector, widen[layer], bias[layer], wide)
            for i in range(count):
                for j in range(0, wide.shape[1], LANES):
                    store(wide, i, j, gated(load(wide, i, j), load(wide, i, j)))
            mix(wide, links[low:high], starts[first : stop + 1], False, sums, mixed)
            multiply(mixed[:count], narrow[layer], vector, vectors[layer + 1][at : at + count])
        multiply(vectors[len(widen)][at : at + count], read, zeros, out[low:high])
        first = stop


@compiled_apart
def mix(wide: Any, links: Any, starts: Any, backwards: bool, sums: Any, mixed: Any) -> None:
    """Mix `wide` within each decision. `backwards` is the transpose, which a gradient needs."""
    down, up = (LOWER, HIGHER) if backwards else (HIGHER, LOWER)
    for decision in range(len(starts) - 1):
        low, high = starts[decision] - starts[0], starts[decision + 1] - starts[0]
        _along_suits(wide, links, range(high - 1, low - 1, -1), down, mixed)
        _along_suits(wide, links, range(low, high, 1), up, mixed)
        for group in range(GROUPS):
            store(sums, group, 0, each(0))
            store(sums, group, LANES, each(0))
        every, share = each(0), each(EVERY_SCALE / math.sqrt(high - low))
        for i in range(low, high):
            _add(sums, links[i, RANK], 0, load(wide, i, SAME_RANK), RANK_SCALE)
            _add(sums, links[i, HOLDER], LANES, load(wide, i, SAME_HOLDER), HOLDER_SCALE)
            every = fused(load(wide, i, EVERY), share, every)
        for i in range(low, high):
            store(mixed, i, SAME_RANK, load(sums, links[i, RANK], 0))
            store(mixed, i, SAME_HOLDER, load(sums, links[i, HOLDER], LANES))
            store(mixed, i, EVERY, every)
            for j in range(MIXED, wide.shape[1], LANES):
                store(mixed, i, j, load(wide, i, j))


@compiled
def _add(sums: Any, group: int, column: int, value: Any, scale: float) -> None:
    store(sums, group, column, fused(value, each(scale), load(sums, group, column)))


@compiled
def _along_suits(wide: Any, links: Any, order: Any, block: int, mixed: Any) -> None:
    """Give each item what the items before it in `order` say, as far back as its suit goes."""
    so_far, suit = each(0), -1
    for i in order:
        so_far, suit = gated(each(links[i, SUIT] == suit), so_far), links[i, SUIT]
        store(mixed, i, block, so_far)
        said = fused(load(wide, i, block), each(SUIT_SCALE), each(0))
        so_far = fused(so_far, load(KEPT, 0, 0), said)
