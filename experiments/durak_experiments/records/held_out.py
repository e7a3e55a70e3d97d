"""Keeping the deals that scores are taken on out of training."""

import functools

import numpy as np
from numpy.typing import NDArray

from durak_env import Positions, Rules
from durak_experiments.records.record import Record, RecordError

_HELD_OUT = ("evaluation", "validation")
# Games that do not name their purpose are looked up among the first deals of the usual seeds.
_SEEDS, _DEALS = 100, 1000
_LEAST_DECK = 20  # A smaller one has so few orders that a training deal could match by chance.


def require_training_deals(games: Record | Positions, source: object, otherwise: str = "") -> None:
    """Refuse `games` if any is of a held-out deal.

    The message names their `source`, and ends in any other way out than to record anew.
    """
    if isinstance(games, Positions):
        purpose = _purpose_by_decks(games)
    elif (purpose := games.info.get("purpose")) not in _HELD_OUT:
        purpose = _purpose_by_decks(Positions.of([games.game]))
    if purpose:
        raise RecordError(
            f"there are {purpose} deals in {source}; scores are taken on those, so a player that "
            "learned from them would score too well. Record other games with --purpose training "
            f"(in Python, purpose='training'){otherwise}"
        )


def _purpose_by_decks(positions: Positions) -> str | None:
    if positions.rules.deck >= _LEAST_DECK:
        keys = _keys(positions)
        for purpose in _HELD_OUT:
            known = _known_keys(positions.rules, purpose)
            if (known.take(known.searchsorted(keys), mode="clip") == keys).any():
                return purpose
    return None


@functools.lru_cache(maxsize=8)
def _known_keys(rules: Rules, purpose: str) -> NDArray[np.bytes_]:
    deals = (Positions.deal(rules, _DEALS, seed, purpose=purpose) for seed in range(_SEEDS))
    return np.sort(np.concatenate(list(map(_keys, deals))))


def _keys(positions: Positions) -> NDArray[np.bytes_]:
    return positions.decks.view(f"S{positions.rules.deck}")[:, 0]
