"""Ratings from who was the durak.

At a table, a player of strength s is the durak with a chance in proportion to exp(-s). With two
players that is the Bradley-Terry model. A game without a durak is shared equally by its players,
so for two a draw is half a win.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_experiments.arena.statistics.intervals import Z

ELO = 400 / math.log(10)  # rating points in one unit of strength

Floats = NDArray[np.float64]


class Blame(NamedTuple):
    """The results at one table. All tables have the same deals, each played once for each seat."""

    entrants: NDArray[np.int64]  # without repeats
    seats: NDArray[np.int64]  # how many each of them holds
    parts: NDArray[np.uint8]  # (deals, entrants): times the durak, in parts of 1 / players


def rate(tables: Sequence[Blame], entrants: int, anchor: int) -> tuple[Floats, Floats]:
    """Each entrant's rating, with `anchor` at 0, and the half-width of its 95% interval."""
    players, deals = int(tables[0].seats.sum()), len(tables[0].parts)
    # Each entrant plays one imagined draw, so that one who never loses has a finite rating.
    imagined = entrants / sum(len(table.entrants) for table in tables)
    lost = [t.parts.sum(axis=0) / players + imagined * t.seats / players for t in tables]
    free = np.arange(entrants) != anchor

    strengths = np.zeros(entrants)
    for _ in range(200):
        slope, curvature = _derivatives(tables, lost, strengths)
        step = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
        strengths[free] += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break

    # Games of one deal are correlated, within a table and across tables, and the model may be
    # wrong. So the variance is the sandwich estimate, from each deal's pull on the strengths.
    pulls = np.zeros((deals, entrants))
    for table in tables:
        pulls[:, table.entrants] += players * _chances(table, strengths) - table.parts / players
    pulls -= pulls.mean(axis=0)
    # One imagined deal of the model's own variance keeps a few like deals from seeming sure, and
    # the imagined draws leave doubt about how strong an unbeaten player is.
    spread = pulls.T @ pulls + curvature / deals
    for table in tables:
        spread[np.ix_(table.entrants, table.entrants)] += imagined * _spread(table.seats / players)
    inverse = np.linalg.inv(curvature[np.ix_(free, free)])
    variances = np.zeros(entrants)
    variances[free] = np.diag(inverse @ spread[np.ix_(free, free)] @ inverse)
    return ELO * strengths, ELO * _student(deals) * np.sqrt(variances)


def _chances(table: Blame, strengths: Floats) -> Floats:
    own = strengths[table.entrants]
    weights = table.seats * np.exp(own.min() - own)
    return weights / weights.sum()


def _spread(chances: Floats) -> Floats:
    """The covariance of who is the durak in one game."""
    return np.diag(chances) - np.outer(chances, chances)


def _derivatives(
    tables: Sequence[Blame], lost: list[Floats], strengths: Floats
) -> tuple[Floats, Floats]:
    slope, curvature = np.zeros(len(strengths)), np.zeros((len(strengths),) * 2)
    for table, losses in zip(tables, lost, strict=True):
        chances, games = _chances(table, strengths), losses.sum()
        slope[table.entrants] += games * chances - losses
        curvature[np.ix_(table.entrants, table.entrants)] += games * _spread(chances)
    return slope, curvature


def _student(freedom: int) -> float:
    """The 97.5% point of Student's t, by the first terms of its Cornish-Fisher expansion."""
    return Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)
