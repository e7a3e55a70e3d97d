"""The pictures of a study's curves, at the size of a paper's page."""

import io
import math
import textwrap
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FormatStrFormatter, LogLocator, NullFormatter

from durak_experiments.reports.study import SCORE, ZERO, Rows, failures, title_of
from durak_experiments.reports.text import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers do so in grey.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
_MARKERS = "os^Dv"
_STYLES = ("-", "-.", ":")
_AXES = {"steps": "Decisions trained on", "seconds": "Seconds of training"}
_LINEAR_RANGE = 20  # Where means differ by a greater factor, exploitability gets log axes.
_SOLVERS_RANGE = 100  # A tabular solver is followed to this factor below the other methods.
_MARGIN = 1.5  # the factor by which a log axis goes beyond the means
_WIDTH, _PANEL, _LEGEND_LINE = 6.5, 2.2, 0.17  # inches
_LEGEND_WIDTH, _NAME_WIDTH, _LABEL_WIDTH = 90, 70, 28  # characters
_PRINT: Any = {"font.size": 8, "pdf.fonttype": 42}  # Publishers refuse the default, Type 3 fonts.


@matplotlib.rc_context(_PRINT)
def pictures(points: Rows, rows: Rows) -> dict[str, bytes]:
    """One task's curves as `png` and `pdf`. The same data give the same bytes."""
    figure, png, pdf = curves_figure(points, rows), io.BytesIO(), io.BytesIO()
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    # In print, a caption says this.
    figure.suptitle(f"{_text(rows[0]['task'])}: means over seeds, with 95% intervals")
    figure.savefig(png, format="png", dpi=170)
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


def curves_figure(points: Rows, rows: Rows) -> Figure:
    """A row of panels for each measure. The finished agents among `rows` are level lines."""
    rows = [row for row in rows if row["mean"] is not None]
    measures = list(dict.fromkeys(point["measure"] for point in points))
    spent = [axis for axis in _AXES if any(point["axis"] == axis for point in points)]
    labels = {row["method"]: _text(row["method"] + failures(row)) for row in rows}
    across = max(1, min(len(labels), _LEGEND_WIDTH // (8 + max(map(len, labels.values())))))
    lines = math.ceil(sum(1 + label.count("\n") for label in labels.values()) / across)
    height = _PANEL * len(measures) + _LEGEND_LINE * (lines + 1)
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    panels, legend = figure.subplots(len(measures), len(spent), sharey="row", squeeze=False), {}
    for measure, row_of_panels in zip(measures, panels, strict=True):
        curves = [point for point in points if point["measure"] == measure]
        levels = [row for row in rows if row["measure"] == measure and row["seconds"] is None]
        unit = 100 if measure.startswith(SCORE) else 1
        limits = None if measure.startswith(SCORE) else _log_limits(curves, levels)
        title = _text(title_of(measure), _LABEL_WIDTH) + "\n(score, %)" * measure.startswith(SCORE)
        if limits and any(point["mean"] <= ZERO for point in curves + levels):
            title += "\n(0 is drawn at the foot)"
            curves, levels = (
                [p | {"mean": limits[0]} if p["mean"] <= ZERO else p for p in part]
                for part in (curves, levels)
            )
            limits = limits[0] / _MARGIN, limits[1]
        if limits and any(map(_reaches_zero, curves + levels)):  # Its band would hide the others.
            title += "\n(a band that reaches 0\nends at the mean)"
            curves, levels = (list(map(_with_band_cut, part)) for part in (curves, levels))
        for axis, axes in zip(spent, row_of_panels, strict=True):
            shown = [p for p in curves if p["axis"] == axis and (p["at"] or not limits)]
            for k, method in enumerate(labels):
                if own := [point for point in shown + levels if point["method"] == method]:
                    legend[method] = _line(axes, own, k, unit)
            _scale(axes, axis, limits)
        row_of_panels[0].set_ylabel(title)
    drawn = [method for method in labels if method in legend]
    handles, names = [legend[method] for method in drawn], [labels[method] for method in drawn]
    figure.legend(handles, names, loc="outside lower center", ncols=across, frameon=False)
    return figure


def _reaches_zero(point: dict[str, Any]) -> bool:
    return bool(point["interval"]) and point["interval"][0] <= ZERO < point["interval"][1]


def _with_band_cut(point: dict[str, Any]) -> dict[str, Any]:
    if not _reaches_zero(point):
        return point
    return point | {"interval": (point["mean"], point["interval"][1])}


def _log_limits(curves: Rows, levels: Rows) -> tuple[float, float] | None:
    """Just beyond the means, as an interval can reach 0. None if a linear axis shows them well."""
    stepped = {point["method"] for point in curves if point["axis"] == "steps"}
    means = [point["mean"] for point in curves + levels if point["mean"] > ZERO]
    if not means or max(means) < _LINEAR_RANGE * min(means):
        return None
    others = [point for point in curves if point["method"] in stepped] + levels
    floor = min((point["mean"] for point in others if point["mean"] > ZERO), default=0)
    return max(min(means), floor / _SOLVERS_RANGE) / _MARGIN, max(means) * _MARGIN


def _scale(axes: Axes, axis: str, limits: tuple[float, float] | None) -> None:
    axes.set_xlabel(_AXES[axis])
    axes.grid(alpha=0.25)
    if limits:
        axes.set(xscale="log", yscale="log", ylim=limits)
        low, high = axes.get_xlim()
        marks = (1,) if high > 1000 * low else (1, 3) if high > 30 * low else (1, 2, 3, 5)
        axes.xaxis.set_major_locator(LogLocator(subs=marks))
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.locator_params("x", nbins=5)
    axes.xaxis.set_major_formatter(EngFormatter() if axis == "steps" else FormatStrFormatter("%g"))


def _line(axes: Axes, points: Rows, k: int, unit: int) -> Any:
    """A method's curve with its band, or the level of its one row of the table."""
    colour, means = _COLOURS[k % len(_COLOURS)], [unit * point["mean"] for point in points]
    bands = ([unit * end for end in point["interval"]] for point in points if point["interval"])
    ends = list(zip(*bands, strict=True))
    shade: dict[str, Any] = {"color": colour, "alpha": 0.12, "linewidth": 0}
    if "at" not in points[0]:
        if ends:
            axes.axhspan(ends[0][0], ends[1][0], **shade)
        return axes.axhline(means[0], color=colour, linestyle="--", linewidth=1.2)
    places = [point["at"] for point in points]
    if ends:
        axes.fill_between(places, ends[0], ends[1], **shade)
    style = _MARKERS[k % len(_MARKERS)] + _STYLES[k // len(_COLOURS) % len(_STYLES)]
    return axes.plot(places, means, style, color=colour, linewidth=1.2, markersize=2.5)[0]


def _text(name: str, width: int = _NAME_WIDTH) -> str:
    return textwrap.fill(printable(name), width).replace("$", r"\$")
