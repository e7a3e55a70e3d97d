"""A sequential probability ratio test on the mean score of a deal.

Wald's test needs the distribution of a deal's score, which is unknown. Here each hypothesis is
set against a tilted copy of itself, whose likelihood ratio for a score x is 1 + tilt * (x - mean).
With the tilt estimated from earlier deals, that is about Wald's ratio between the two hypotheses.
It is also a martingale, so by Ville's inequality it ever reaches 1 / alpha with a chance of at most
alpha: the error rates hold for any distribution, and from the first deal.
"""

import math

import numpy as np
from numpy.typing import NDArray

_MAX_STAKE = 0.75  # One deal can take no more than this share of the ratio.


def expected_score(elo: float, players: int) -> float:
    """How seldom a player is the durak among others who are `elo` points weaker."""
    weight = 10 ** (-elo / 400)
    return 1 - weight / (weight + players - 1)


class Evidence:
    """The log likelihood ratios against "the mean is `low` or less" and "is `high` or more".

    Scores lie from 0 to 1, or no more than `beyond` outside that.
    """

    def __init__(
        self, low: float, high: float, alpha: float, beta: float, beyond: float = 0
    ) -> None:
        self._means = np.array([[low], [high]])
        self._gaps = np.array([[high - low], [low - high]])
        self._max_tilts = _MAX_STAKE / (np.array([[low], [1 - high]]) + beyond)
        # The first tilts come from one imagined deal of the greatest spread.
        self._squares, self._deals = self._means * (1 - self._means), 1
        self.bounds = -math.log(alpha), -math.log(beta)
        self.ratios = 0.0, 0.0

    @property
    def verdict(self) -> str:
        if self.ratios[0] >= self.bounds[0]:
            return "better"
        return "not better" if self.ratios[1] >= self.bounds[1] else "undecided"

    def add(self, scores: NDArray[np.float64]) -> int | None:
        """Weigh deals' scores until there is a verdict; then say how many it took."""
        errors = scores - self._means
        squares = np.cumsum(np.hstack([self._squares, errors**2]), axis=1)
        variances = squares[:, :-1] / (self._deals + np.arange(len(scores)))
        tilts = np.clip(self._gaps / variances, -self._max_tilts, self._max_tilts)
        ratios = np.cumsum(np.log1p(tilts * errors), axis=1) + np.array(self.ratios)[:, None]
        decided = (ratios >= np.array(self.bounds)[:, None]).any(axis=0)
        used = int(decided.argmax()) + 1 if decided.any() else len(scores)
        self._squares, self._deals = squares[:, used, None], self._deals + used
        self.ratios = float(ratios[0, used - 1]), float(ratios[1, used - 1])
        return used if decided.any() else None
