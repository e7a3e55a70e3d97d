"""Confidence intervals in which the deal, and not the game, is the unit."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Interval = tuple[float, float]

Z = NormalDist().inv_cdf(0.975)


def mean_and_interval(deals_with: Sequence[int]) -> tuple[float, Interval]:
    """The mean share of the points, and its 95% interval. `deals_with[k]` deals gave k points.

    Games of one deal are correlated, so this is Wilson's interval at the number of independent
    games that would give the variance seen between deals. Unlike the normal interval, it stays
    within 0 to 1 and does not shrink to a point when one side never loses.
    """
    deals, top = sum(deals_with), len(deals_with) - 1
    mean = sum(points * n for points, n in enumerate(deals_with)) / (top * deals)
    squares = sum((points / top - mean) ** 2 * n for points, n in enumerate(deals_with))
    return mean, _wilson(mean, squares, deals)


def share_and_interval(
    part: NDArray[np.float64], whole: NDArray[np.float64]
) -> tuple[float, Interval]:
    """The share that `part` has of `whole`, each given deal by deal, and its 95% interval."""
    if not whole.any():
        return 0.5, (0.0, 1.0)
    share = float(part.sum() / whole.sum())
    squares = float(np.sum((part - share * whole) ** 2) / whole.mean() ** 2)
    return share, _wilson(share, squares, len(whole), int(np.count_nonzero(whole)))


class Sums:
    """The mean of a figure that each deal has, such as a difference, in constant memory."""

    def __init__(self) -> None:
        self._deals, self._total, self._squares = 0, 0.0, 0.0

    def add(self, by_deal: NDArray[np.float64]) -> "Sums":
        self._deals += len(by_deal)
        self._total += float(by_deal.sum())
        self._squares += float(np.square(by_deal).sum())
        return self

    def mean_and_interval(self, least: float = -1.0) -> tuple[float, Interval]:
        """The normal interval, with one imagined deal that lies 1 from the mean.

        The truth is known to lie from `least` to 1, so the interval is cut there.
        """
        mean = self._total / self._deals
        margin = Z * math.sqrt(self._squares - self._total * mean + 1) / self._deals
        return mean, (min(mean, max(least, mean - margin)), max(mean, min(1.0, mean + margin)))


def _wilson(mean: float, squares: float, deals: int, telling: int | None = None) -> Interval:
    # One imagined deal of the greatest possible spread keeps a few like deals from seeming sure.
    spread = mean * (1 - mean)
    size = deals * deals * spread / (squares + spread) if spread else telling or deals
    centre = (mean + Z**2 / (2 * size)) / (1 + Z**2 / size)
    half = Z * math.sqrt(spread / size + (Z / (2 * size)) ** 2) / (1 + Z**2 / size)
    return (max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half)))
