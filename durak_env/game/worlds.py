"""Dealing the cards that a seat cannot see: evenly, or by a user's odds."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_env import checks
from durak_env.engine import many
from durak_env.engine.randomness import as_key
from durak_env.engine.sampling import RULES_OUT_ALL, is_sampler_type, sampler_type
from durak_env.engine.state import States
from durak_env.engine.weighing import RULED_OUT, fill_table
from durak_env.errors import SettingError
from durak_env.game.notation import parse_cards
from durak_env.game.rules import Rules, numbering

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


def sampler(states: States, clues: Any, seed: int, odds: Any, sweeps: int | None) -> Any:
    """A sampler in an array of one, for the one view in `states` and `clues`."""
    sweeps = 0 if sweeps is None else checks.integer("sweeps", sweeps, 1, _MAX_SWEEPS)
    room = [] if odds is None or sweeps else _room(states[0], int(clues[0]["never_seen"]))
    record = sampler_type(math.prod(cards + 1 for cards in room))
    made = np.zeros(record.itemsize, np.uint8).view(record)  # Only what is used takes memory.
    many.start_sampler(made, states, clues, as_key(seed))
    if odds is not None:
        made["odds"][0, : len(odds), : odds.shape[1]] = odds
        made["sweeps"] = sweeps
    if room:
        made["is_weighed"], made["room"][0, : len(room)] = True, room
        if not fill_table(made):
            raise SettingError(RULES_OUT_ALL)
    return made


def _room(state: Any, hidden: int) -> list[int]:
    """How many of the `hidden` cards each seat has, and then the talon."""
    held = [(hand & hidden).bit_count() for hand in state["hands"][: state["players"]].tolist()]
    return [*held, hidden.bit_count() - sum(held)]


def is_sampler(seed: Any) -> bool:
    return isinstance(seed, np.ndarray) and seed.shape == (1,) and is_sampler_type(seed.dtype)


def require_own(samplers: Any, states: States, clues: Any, odds: Any) -> None:
    if odds is not None:
        raise SettingError("a sampler has its own odds; give them to view.sampler()")
    own = states.tobytes() + clues.tobytes()
    if samplers.view(np.uint8)[: len(own)].tobytes() != own:
        raise SettingError("that sampler is another view's; make one with view.sampler(seed)")


def fill(samplers: Any, worlds: States) -> None:
    for first in range(0, len(worlds), _SLICE):
        many.sample_each(samplers, worlds[first : first + _SLICE])
