"""Seeds that tell a user's agent nothing about the deal.

The engine's seeds can be run backwards, to the run's seed and so to every hidden card.
"""

import hashlib
import secrets
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

OUR_PACKAGES = ("durak_env", "durak_agents", "durak_experiments")
_DRAWN_BITS = 53  # too many to try, and few enough that JavaScript keeps every digit


def secret_seed() -> int:
    return secrets.randbits(_DRAWN_BITS)


def hashed_seeds(seed: int, games: Iterable[Iterable[int]], seats: int) -> NDArray[np.int64]:
    """(games, seats): 31 bits of a cryptographic hash of `seed` and the numbers of each game."""
    texts = (" ".join(map(str, (seed, *numbers))) for numbers in games)
    hashes = b"".join(hashlib.shake_128(text.encode()).digest(4 * seats) for text in texts)
    return np.frombuffer(hashes, "<u4").reshape(-1, seats).astype(np.int64) >> 1


def is_ours(defined: object) -> bool:
    """Whether a class or a function is this project's."""
    return str(defined.__module__).partition(".")[0] in OUR_PACKAGES


def is_users(agent: object) -> bool:
    """Whether it is of a user's class, or of one of ours that only wraps what a user hands it."""
    return not is_ours(type(agent)) or getattr(agent, "_runs_users_code", False)
