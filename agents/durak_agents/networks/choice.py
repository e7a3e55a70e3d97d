"""From the logits of legal moves, listed decision by decision, to probabilities and choices."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_env import View, ViewBatch, core
from durak_env.compiler import kernel

# Of equal moves, the first in the network's own order gets the highest prior, by this much. Its
# choices then do not hang on the names of the suits.
_TIE_BREAK = 1e-13
CALM_BOUTS = 80  # Only a game that goes in circles lasts so long.
_WARMING = 0.125  # Each later bout raises the temperature, so the cheapest way out comes first.


def chances(logits: Floats, rows: Indices, temperature: float) -> NDArray[np.float64]:
    """Each move's probability within its decision. At temperature 0 the first best has all."""
    found = np.empty(len(rows))
    _softmax(logits, np.ascontiguousarray(rows), temperature, found)
    return found


def anti_cycling_chances(
    logits: Floats, rows: Indices, temperature: float, views: View | ViewBatch
) -> NDArray[np.float64]:
    """`chances`, at a higher temperature in those `views` whose game drags on.

    Players that never vary their moves can pass cards round for ever.
    """
    found = chances(logits, rows, temperature)
    if isinstance(views, View) and views.bouts <= CALM_BOUTS:
        return found
    bouts = np.array([views.bouts]) if isinstance(views, View) else _bouts(views.to_core())
    if (is_late := bouts[rows] > CALM_BOUTS).any():
        heat = temperature + _WARMING * (bouts[rows[is_late]] - CALM_BOUTS)
        warmed = (logits[is_late] / heat).astype(np.float32)
        found[is_late] = chances(warmed, rows[is_late], 1.0)
    return found


def _bouts(positions: Any) -> Indices:
    bouts = np.empty(len(positions), np.int64)
    _count_bouts(positions, bouts)
    return bouts


@kernel
def _count_bouts(positions: Any, bouts: Any) -> None:
    for i in range(len(positions)):
        bouts[i] = core.bout(positions[i]).number


@kernel
def spread(logits: Any, rows: Any, actions: Any, priors: Any) -> None:
    """Write each move's probability at temperature 1 to `priors[row, action]`."""
    first = 0
    while first < len(rows):
        stop, best, total = first, logits[first], 0.0
        while stop < len(rows) and rows[stop] == rows[first]:
            best = max(best, logits[stop])
            stop += 1
        for k in range(first, stop):
            lag = np.float64(logits[k]) - np.float64(best) - _TIE_BREAK * (k - first)
            priors[rows[k], actions[k]] = math.exp(lag)
            total += math.exp(lag)
        for k in range(first, stop):
            priors[rows[k], actions[k]] /= total
        first = stop


def draw(chances: NDArray[np.float64], rows: Indices, keys: Indices) -> Indices:
    """For each decision, the place in the list of a move drawn by its random key."""
    chosen = np.zeros(len(keys), np.int64)
    _draw(chances, np.ascontiguousarray(rows), keys, chosen)
    return chosen


@kernel
def _softmax(logits: Any, rows: Any, temperature: float, chances: Any) -> None:
    first = 0
    while first < len(rows):
        stop, best = first, first
        while stop < len(rows) and rows[stop] == rows[first]:
            if logits[stop] > logits[best]:
                best = stop
            stop += 1
        total = 0.0
        for k in range(first, stop):
            chances[k] = k == best
            if temperature > 0 and k != best:
                chances[k] = math.exp((logits[k] - logits[best]) / temperature)
            total += chances[k]
        for k in range(first, stop):
            chances[k] /= total
        first = stop


@kernel
def _draw(chances: Any, rows: Any, keys: Any, chosen: Any) -> None:
    left = 0.0
    for k in range(len(rows)):
        row = rows[k]
        if k == 0 or row != rows[k - 1]:
            left = (keys[row] & (1 << 48) - 1) / (1 << 48)
            chosen[row] = k
        if left >= 0 and chances[k] > 0:
            chosen[row] = k
            left -= chances[k]
