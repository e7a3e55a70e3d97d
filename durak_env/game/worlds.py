"""Dealing the cards that a seat cannot see: evenly, or by a user's odds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_env import checks
from durak_env.engine import many
from durak_env.engine.randomness import as_key
from durak_env.engine.sampling import RULED_OUT, SAMPLER
from durak_env.engine.state import States, new_states
from durak_env.errors import SettingError
from durak_env.game.notation import parse_cards
from durak_env.game.rules import Rules, numbering

SWEEPS = 64
MAX_WORLDS = 2**23
_MAX_SWEEPS = 10_000
_LEAST_ODDS, _MOST_ODDS = 1e-30, 1e30
_SLICE = 1024  # worlds between two chances for Python to notice Ctrl-C


def checked_odds(rules: Rules, odds: Any, views: int | None = None) -> NDArray[np.float64] | None:
    """`odds` as (cards, holders), or as that for each of so many `views`."""
    if odds is None:
        return None
    shape = rules.deck, rules.players + 1
    try:
        if isinstance(odds, Mapping):
            cards, rows, odds = parse_cards(list(odds)), list(odds.values()), np.ones(shape)
            rules.check_cards(cards)
            for card, row in zip(cards, rows, strict=True):
                odds[numbering(rules).indices[card]] = np.asarray(row, float).reshape(shape[1])
        array = np.asarray(odds, np.float64)
    except (OverflowError, TypeError, ValueError) as error:
        raise SettingError(f"odds must be numbers, for each seat and the talon: {error}") from None
    if array.shape not in (shape, (views, *shape)):
        raise SettingError(
            f"odds must have the shape {shape}: a row for each card, and a column for each seat "
            f"and then the talon; not {array.shape}"
        )
    if not (np.isfinite(array) & (array >= 0)).all():
        raise SettingError("odds must be finite numbers, and none below 0")
    array = np.where(array > 0, array.clip(_LEAST_ODDS, _MOST_ODDS), RULED_OUT)
    return array if views is None else np.broadcast_to(array, (views, *shape))


def sampler(states: States, clues: Any, seed: int, odds: Any, sweeps: int) -> Any:
    """A SAMPLER in an array of one, for the one view in `states` and `clues`."""
    sweeps = checks.integer("sweeps", sweeps, 1, _MAX_SWEEPS)
    made = new_states(1, SAMPLER)
    many.start_sampler(made, states, clues, as_key(seed))
    if odds is not None:
        made["odds"][0, : len(odds), : odds.shape[1]] = odds
        made["sweeps"] = sweeps
    return made


def is_sampler(seed: Any) -> bool:
    return isinstance(seed, np.ndarray) and seed.dtype == SAMPLER and seed.shape == (1,)


def require_own(samplers: Any, states: States, clues: Any, odds: Any) -> None:
    if odds is not None:
        raise SettingError("a sampler has its own odds; give them to view.sampler()")
    if not samplers.tobytes().startswith(states.tobytes() + clues.tobytes()):
        raise SettingError("that sampler is another view's; make one with view.sampler(seed)")


def fill(samplers: Any, worlds: States) -> None:
    for first in range(0, len(worlds), _SLICE):
        many.sample_each(samplers, worlds[first : first + _SLICE])
