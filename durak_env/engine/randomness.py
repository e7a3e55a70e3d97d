"""SplitMix64 (Steele, Lea and Flood, 2014): seeds derived from seeds, and random streams.

Keys are signed 64-bit integers, like everything else in the engine.
"""

from typing import Any

import numpy as np

from durak_env.compiler import compiled

# What a seed is being used for. The first three are the purposes of a deal.
TRAINING, EVALUATION, VALIDATION, AGENT, SEATING, SAMPLING = range(6)
STARTS = 6  # plus the purpose of the deal that a start stands in for
PURPOSES = {"training": TRAINING, "evaluation": EVALUATION, "validation": VALIDATION}

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def as_key(seed: int) -> int:
    """A seed below 2**64 as the signed integer with the same bits."""
    return seed - (seed >> 63 << 64)


@compiled
def derive(key: int, number: int) -> Any:
    """The `number`th random value of the stream `key`; it can serve as a key in its turn."""
    z = np.uint64(key) + (np.uint64(number) + np.uint64(1)) * _GOLDEN
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ z >> np.uint64(31))


@compiled
def game_key(purpose: int, seed: int, slot: int, episode: int) -> int:
    """The key of one game."""
    return derive(derive(derive(derive(0, purpose), seed), slot), episode)


@compiled
def below(key: int, n: int) -> int:
    """A whole number from 0 to `n` - 1, taken from the random value `key`. `n` is below 2**15."""
    return ((key & (2**48 - 1)) * n) >> 48


@compiled
def roll(state: Any, n: int) -> int:
    """The next number below `n` from the game's own stream."""
    state.random = derive(state.random, 0)
    return below(state.random, n)


@compiled
def uniform(state: Any) -> float:
    """The next number from 0 up to 1 from the game's own stream."""
    state.random = derive(state.random, 0)
    return (state.random & (2**48 - 1)) / 2**48
