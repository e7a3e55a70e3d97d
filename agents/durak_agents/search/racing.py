"""Racing: moves are tried in the same worlds, round by round, and those that trail are dropped."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def race(
    play: Callable[[NDArray[np.int64]], NDArray[Any] | None],
    logits: NDArray[np.float64],
    trust: tuple[float, float],
    patience: float,
) -> NDArray[np.int64]:
    """The places of the moves in `logits`, best first.

    `play(moves)` gives their results in some more worlds, (moves, worlds), or None at the end.
    A move's score is its mean result, plus its logit times the first `trust`, and times the second
    for each unit of variance in a difference of means. It may trail by `patience` standard errors.
    """
    ranked = left = np.arange(len(logits))
    sums, products, worlds = np.zeros(len(left)), np.zeros((len(left), len(left))), 0
    while len(left) > 1 and (results := play(left)) is not None:
        exact = results.astype(np.float64)  # so that a move does not hang on how BLAS rounds
        worlds += exact.shape[1]
        sums[left] += exact.sum(axis=1)
        products[np.ix_(left, left)] += exact @ exact.T

        means = sums[left] / worlds
        spread = products[np.ix_(left, left)] / worlds - np.outer(means, means)
        differences = 2 * (np.trace(spread) - spread.sum() / len(left)) / (len(left) - 1)
        noise = max(differences, 0.0) / max(worlds - 1, 1)
        scores = means + (trust[0] + trust[1] * noise) * logits[left]
        order = np.argsort(-scores, kind="stable")
        ranked = np.concatenate([left[order], ranked[len(left) :]])
        left = left[order][scores[order] >= scores.max() - patience * noise**0.5]
    return ranked
