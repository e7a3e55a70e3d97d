"""Starting many games: each from its deal or, given `starts`, from one of those."""

import numpy as np

from durak_env.engine import many
from durak_env.engine.randomness import PURPOSES, as_key
from durak_env.game.actions import Indices
from durak_env.game.array import GameArray


def begin(
    games: GameArray,
    which: Indices,
    deals: tuple[str, int, Indices, Indices],
    starts: GameArray | None,
) -> None:
    """`deals` is the purpose, the seed, and the slot and the episode of every game."""
    purpose, seed, slots, episodes = PURPOSES[deals[0]], as_key(deals[1]), *deals[2:]
    if starts is None:
        many.start(games.states, which, purpose, seed, slots, episodes)
        games.lengths[which] = games.given[which] = 0
        games.forget(which)
    else:
        keys = np.empty(len(which), np.int64)
        many.choose_starts(purpose, seed, slots[which], episodes[which], keys)
        games.put(which, starts, keys % starts.size)
