"""Confidence intervals in which the deal, and not the game, is the unit."""

import math
from collections.abc import Sequence
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def mean_and_interval(deals_with: Sequence[int]) -> tuple[float, tuple[float, float]]:
    """The mean share of the points, and its 95% interval. `deals_with[k]` deals gave k points.

    Games of one deal are correlated, so this is Wilson's interval at the number of independent
    games that would give the variance seen between deals. Unlike the normal interval, it stays
    within 0 to 1 and does not shrink to a point when one side never loses.
    """
    deals, top = sum(deals_with), len(deals_with) - 1
    mean = sum(points * n for points, n in enumerate(deals_with)) / (top * deals)
    squares = sum((points / top - mean) ** 2 * n for points, n in enumerate(deals_with))
    # One imagined deal of the greatest possible spread keeps a few like deals from seeming sure.
    spread = mean * (1 - mean)
    size = deals * deals * spread / (squares + spread) if spread else deals
    centre = (mean + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    half = _Z * math.sqrt(spread / size + (_Z / (2 * size)) ** 2) / (1 + _Z**2 / size)
    return mean, (max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half)))
