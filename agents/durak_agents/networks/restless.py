"""Players that never vary their moves can pass cards round for ever. This makes them vary."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks import choice
from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_env import View, ViewBatch, core
from durak_env.compiler import kernel

CALM_BOUTS = 80  # Only a game that goes in circles lasts so long.
_WARMING = 0.125  # Each later bout raises the temperature, so the cheapest way out comes first.


def chances(
    logits: Floats, rows: Indices, temperature: float, views: View | ViewBatch
) -> NDArray[np.float64]:
    """`choice.chances`, at a higher temperature in those `views` whose game drags on."""
    found = choice.chances(logits, rows, temperature)
    if isinstance(views, View) and views.bouts <= CALM_BOUTS:
        return found
    bouts = np.array([views.bouts]) if isinstance(views, View) else _bouts(views.to_core())
    if (is_late := bouts[rows] > CALM_BOUTS).any():
        heat = temperature + _WARMING * (bouts[rows[is_late]] - CALM_BOUTS)
        warmed = (logits[is_late] / heat).astype(np.float32)
        found[is_late] = choice.chances(warmed, rows[is_late], 1.0)
    return found


def _bouts(positions: Any) -> Indices:
    bouts = np.empty(len(positions), np.int64)
    _count_bouts(positions, bouts)
    return bouts


@kernel
def _count_bouts(positions: Any, bouts: Any) -> None:
    for i in range(len(positions)):
        bouts[i] = core.bout(positions[i]).number
