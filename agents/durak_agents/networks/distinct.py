"""Finding the equal rows of an array, several times faster than `numpy.unique` sorts them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.inputs.encoder import Indices
from durak_env.compiler import kernel

_WEIGHTS = np.random.default_rng(0).integers(1, 2**15, 2**12, np.int16)


def distinct_rows(rows: NDArray[np.int8]) -> tuple[Indices, Indices]:
    """The first of each set of equal `rows`, and for every row its set's place among those."""
    firsts, numbers = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    buckets = np.zeros(2 * len(rows) + 1, np.int64)
    return firsts[: _number(rows, _WEIGHTS, buckets, firsts, numbers)], numbers


@kernel
def _number(rows: Any, weights: Any, buckets: Any, firsts: Any, numbers: Any) -> int:
    found = 0
    for i in range(len(rows)):
        row, total = rows[i], np.int32(0)
        for j in range(min(len(row), len(weights))):
            total = np.int32(total + row[j] * weights[j])
        bucket = total % len(buckets)
        while buckets[bucket]:  # It holds a set's number plus one.
            other, differences = rows[firsts[buckets[bucket] - 1]], np.int8(0)
            for j in range(len(row)):
                differences = np.int8(differences | (row[j] ^ other[j]))
            if not differences:
                break
            bucket = (bucket + 1) % len(buckets)
        if not buckets[bucket]:
            firsts[found] = i
            found += 1
            buckets[bucket] = found
        numbers[i] = buckets[bucket] - 1
    return found
