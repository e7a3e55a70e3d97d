"""Means over seeds, with their intervals."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from durak_experiments.studies.job import EXACT, Job, Outcome


def mean_and_interval(figures: Sequence[float], top: float) -> dict[str, Any]:
    """Student's 95% interval, cut to the range from 0 to `top`. One figure has none."""
    mean = float(np.mean(figures)) if len(figures) else None
    if mean is None or len(figures) == 1:
        return {"mean": mean, "interval": None}
    half = float(stats.t.ppf(0.975, len(figures) - 1) * stats.sem(figures))
    return {"mean": mean, "interval": (max(0.0, mean - half), min(top, mean + half))}


def summed_up(runs: Sequence[tuple[Job, Outcome]]) -> tuple[list[Any], list[Any]]:
    """A row for each task, method and measure; and the points of their mean curves."""
    groups = defaultdict(list)
    for job, outcome in runs:
        for measure in job.measures:
            groups[job.task, job.method, measure].append(outcome)
    rows, points = [], []
    for (task, method, measure), outcomes in groups.items():
        done = [outcome for outcome in outcomes if "error" not in outcome]
        finals, top = [outcome["final"] for outcome in done], 2.0 if measure == EXACT else 1.0
        key = {"task": task, "method": method, "measure": measure}
        counts = {"runs": len(done), "failed": len(outcomes) - len(done)}
        row = key | mean_and_interval([final["figures"][measure] for final in finals], top) | counts
        for axis in ("steps", "seconds"):
            if not finals or finals[0][axis] is None:
                row[axis] = None
                continue
            row[axis] = float(np.mean([final[axis] for final in finals]))
            for at, figures in _aligned([outcome["curve"] for outcome in done], axis, measure):
                points.append(
                    key | {"axis": axis, "at": at} | mean_and_interval(figures, top) | counts
                )
        ways = dict.fromkeys(outcome["played_as"] for outcome in done)
        rows.append(row | {"played_as": " or ".join(filter(None, ways)) or None})
    return rows, points


def _aligned(curves: list[list[Any]], axis: str, measure: str) -> list[tuple[float, list[float]]]:
    """Each run's figure at the points of the shortest run, by straight lines between its own."""
    places = [[point[axis] for point in curve] for curve in curves]
    figures = [[point["figures"][measure] for point in curve] for curve in curves]
    first = max(own[0] for own in places)
    return [
        (at, [float(np.interp(at, *own)) for own in zip(places, figures, strict=True)])
        for at in min(places, key=max)
        if at >= first
    ]
