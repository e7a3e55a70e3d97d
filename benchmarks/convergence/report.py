"""The study's picture and table, from its stored figures."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter
from numpy.typing import NDArray

from durak_env.files import replacing

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#000000", "#009E73", "#56B4E9", "#0072B2", "#E69F00", "#D55E00", "#CC79A7")
NEAR = 0.01  # A best response then scores 50.5%.


def by_method(study: dict[str, Any]) -> dict[str, dict[str, NDArray[np.float64]]]:
    """Each method's figures by name, as arrays of (seeds, points)."""
    runs = defaultdict(list)
    for curve in study["curves"]:
        setting = f", entropy {curve['entropy']:g}" if "entropy" in curve else ""
        runs[curve["method"] + setting].append(curve["points"])
    return {
        label: {
            name: np.array([[point[name] for point in points] for points in seeds])
            for name in seeds[0][0]
        }
        for label, seeds in runs.items()
    }


def draw(study: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(8, 5.2), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.set_prop_cycle(color=COLOURS)
    for label, figures in by_method(study).items():
        seconds, gaps = np.median(figures["seconds"], axis=0), figures["exploitability"]
        (line,) = axes.loglog(seconds, np.median(gaps, axis=0), label=label)
        axes.fill_between(
            seconds, gaps.min(0), gaps.max(0), color=line.get_color(), alpha=0.2, lw=0
        )
    best, gap = min(study["agents"].items(), key=lambda pair: pair[1])
    axes.axhline(gap, color="grey", linewidth=1, linestyle=":", label=f"{best}, by fixed rules")
    axes.set(xlabel="CPU seconds on one core", ylabel="exploitability (NashConv / 2)")
    axes.set_title(f"The preset {study['plan']['preset']}: the median and the range over seeds")
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.grid(alpha=0.25)
    axes.legend(loc="lower left")
    with replacing(path) as file:
        figure.savefig(file, format="png")


def table(study: dict[str, Any]) -> str:
    """A row for each method, in Markdown. Lists are by seed."""
    header = ["Method", "Iterations or decisions", "CPU seconds", "Exploitability at the end"]
    rows = [[*header, "At temperature 0", f"Seconds to {NEAR}"], ["---", *["--:"] * 5]]
    for label, figures in by_method(study).items():
        seconds, gaps = figures["seconds"], figures["exploitability"]
        near = [times[run <= NEAR][:1] for times, run in zip(seconds, gaps, strict=True)]
        rows.append(
            [
                label,
                f"{figures['count'][0, -1]:,.0f}",
                f"{np.median(seconds[:, -1]):.0f}",
                ", ".join(_rounded(run[-1]) for run in gaps),
                ", ".join(_rounded(run[-1]) for run in figures.get("at_temperature_0", ())),
                ", ".join(_rounded(first[0]) if len(first) else "never" for first in near),
            ]
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _rounded(number: float) -> str:
    return np.format_float_positional(number, 2, fractional=False, trim="-")
