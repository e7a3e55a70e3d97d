"""`Observed`: many decisions at one table, as the arrays that a user's network is fed from."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_env import GameBatch, Layout, Rules

# What a network gets each array as, by the names that NumPy and torch share.
TYPES = {
    "observation": "float32",
    "action_mask": "bool",
    "tokens": "int64",
    "token_lengths": "int64",
    "state": "float32",
}


class Observed(NamedTuple):
    """One row for each decision."""

    layout: Layout
    observation: NDArray[Any]  # with the user's features after it
    action_mask: NDArray[np.int8]
    tokens: NDArray[np.int8] | None = None
    token_lengths: NDArray[np.int64] | None = None
    state: NDArray[np.int8] | None = None  # with the hidden cards, for a critic alone

    def take(self, rows: Any) -> "Observed":
        """Some of the decisions, padded no further than they need."""
        arrays: Any = (None if array is None else array[rows] for array in self[1:])
        part = Observed(self.layout, *arrays)
        if part.tokens is None or part.token_lengths is None:
            return part
        return part._replace(tokens=part.tokens[:, : part.token_lengths.max(initial=0)])


@functools.lru_cache(maxsize=256)
def state_layout(rules: Rules) -> Layout:
    return Layout(rules, state=True)


def tokens_of(games: Any, reads_tokens: int) -> tuple[Any, Any]:
    """The tokens and lengths for a network's `reads_tokens`: none, all, or the newest so many."""
    if not reads_tokens:
        return None, None
    return games.tokens() if reads_tokens is True else games.tokens(last=reads_tokens)


def join(parts: Sequence[Observed]) -> Observed:
    """Encoded at the same table, one after another."""
    tokens = [part.tokens for part in parts if part.tokens is not None]
    if tokens:
        longest = max(each.shape[1] for each in tokens)
        padded = (np.pad(each, [(0, 0), (0, longest - each.shape[1]), (0, 0)]) for each in tokens)
        parts = [part._replace(tokens=each) for part, each in zip(parts, padded, strict=True)]
    columns = zip(*(part[1:] for part in parts), strict=True)
    arrays: Any = (None if column[0] is None else np.concatenate(column) for column in columns)
    return Observed(parts[0].layout, *arrays)


def sample(
    layout: Layout,
    features: Callable[..., Any] | None,
    reads_tokens: int,
    games: int,
    steps: int,
    seed: int = 0,
) -> Observed:
    """The decisions of some random games, step after step."""
    batch = GameBatch(layout.rules, games, seed, history=layout.history, features=features)
    # Unlike a generator's methods, its raw stream is the same in every version of NumPy.
    out, random, parts = batch.reset(), np.random.PCG64(seed), []
    for step in range(steps):
        if step:
            lots = random.random_raw(out.action_mask.shape) | 1
            out = batch.step(np.where(out.action_mask, lots, 0).argmax(axis=1))
        tokens, lengths = tokens_of(batch, reads_tokens)
        parts.append(
            Observed(layout, out.observation, out.action_mask, tokens, lengths, batch.state())
        )
    return join(parts)


def legal_moves(action_mask: NDArray[np.int8]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The row and the action of every legal move, row by row: a quick `numpy.nonzero`."""
    return np.divmod(np.flatnonzero(action_mask.view(bool)), action_mask.shape[1])
