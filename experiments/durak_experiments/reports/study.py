"""A study's tables, and the pictures of its curves."""

import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import (
    EngFormatter,
    FormatStrFormatter,
    LogLocator,
    NullFormatter,
    PercentFormatter,
)

from durak_experiments.reports.report import Report, Section, percent
from durak_experiments.reports.text import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
_STYLES = ("-", "--", ":", "-.")
_AXES = {"steps": "decisions trained on", "seconds": "seconds of training"}
_SCORE = "score/"
_FLOOR = 1e-4  # of the picture's exploitability, unless every curve that trains goes below
_ZERO = 1e-9  # where a logarithmic axis shows 0


def study_report(result: dict[str, Any]) -> Report:
    table, runs = result["table"], result["runs"]
    tasks = dict.fromkeys(row["task"] for row in table)
    sections = [_task(task, [row for row in table if row["task"] == task]) for task in tasks]
    if failed := [run for run in runs if "error" in run]:
        rows = [
            [r["task"], r["method"], str(r["seed"]), r["error"].splitlines()[-1]] for r in failed
        ]
        note = "The means above are of the other runs alone."
        sections.append(
            Section("Failed runs", note, ["Task", "Method", "Seed", "Error"], rows, (0, 1, 3))
        )
    summary = (
        f"{len(runs)} runs{f', of which {len(failed)} failed' if failed else ''}; means over seeds "
        f"with 95% intervals; scores in per cent, on {result['purpose']} deals"
    )
    if secret := result["secret_seed"]:
        summary += f"; against your bots, on those of seed {secret} plus the run's"
    each = [
        {key: run[key] for key in ("task", "method", "seed")}
        | {key: run.get("final", {}).get(key) for key in _AXES}
        | run.get("final", {}).get("figures", {})
        | {key: run.get(key) for key in ("error", "played_as")}
        for run in runs
    ]
    return Report(
        "Study", summary, sections, {"table": table, "runs": each, "curves": result["curves"]}
    )


def _task(task: str, rows: list[dict[str, Any]]) -> Section:
    measures, lines = list(dict.fromkeys(row["measure"] for row in rows)), []
    for method in dict.fromkeys(row["method"] for row in rows):
        own = {row["measure"]: row for row in rows if row["method"] == method}
        first = next(iter(own.values()))
        runs = f"{first['runs']}" + (f" ({first['failed']} failed)" if first["failed"] else "")
        spent = ["-" if first[axis] is None else f"{first[axis]:,.0f}" for axis in _AXES]
        figures = [_figure(own.get(name)) for name in measures]
        lines.append([method, runs, *spent, *figures, first["played_as"] or "-"])
    titles = [_title(name) for name in measures]
    header = ["Method", "Runs", "Decisions", "Seconds", *(t[0].upper() + t[1:] for t in titles)]
    return Section("Task", task, [*header, "Played"], lines, words=(0, len(header)))


def _title(measure: str) -> str:
    return measure.replace(_SCORE, "against ", 1)


def _figure(row: dict[str, Any] | None) -> str:
    if row is None or row["mean"] is None:
        return "-"
    if row["measure"].startswith(_SCORE):
        return percent(row["mean"], row["interval"])
    mean, *ends = (
        np.format_float_positional(number, 2, fractional=False, trim="-")
        for number in (row["mean"], *(row["interval"] or ()))
    )
    return mean + (f" [{ends[0]}, {ends[1]}]" if ends else "")


def curves_png(points: list[dict[str, Any]]) -> bytes:
    """One task's mean curves: a row for each measure, against decisions and against time."""
    measures = list(dict.fromkeys(point["measure"] for point in points))
    methods = list(dict.fromkeys(point["method"] for point in points))
    figure = Figure(figsize=(11, 0.8 + 3.2 * len(measures)), dpi=100, layout="constrained")
    panels, legend = figure.subplots(len(measures), 2, sharey="row", squeeze=False), {}
    for measure, row in zip(measures, panels, strict=True):
        is_score = measure.startswith(_SCORE)
        for (axis, label), axes in zip(_AXES.items(), row, strict=True):
            shown = [p for p in points if (p["measure"], p["axis"]) == (measure, axis)]
            for k, method in enumerate(methods):
                if own := [p for p in shown if p["method"] == method and (is_score or p["at"])]:
                    failed = f" ({own[0]['failed']} failed)" if own[0]["failed"] else ""
                    legend[_text(method) + failed] = _line(axes, own, k, 0 if is_score else _ZERO)
            axes.set_xlabel(label)
            axes.grid(alpha=0.25)
            if is_score:
                axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
            else:
                axes.set(xscale="log", yscale="log")
                axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
                axes.xaxis.set_minor_formatter(NullFormatter())
            axes.xaxis.set_major_formatter(
                EngFormatter() if axis == "steps" else FormatStrFormatter("%g")
            )
        row[0].set_ylabel(_text("score " * is_score + _title(measure)))
        if not is_score:
            trained = [p["mean"] for p in points if (p["measure"], p["axis"]) == (measure, "steps")]
            row[0].set_ylim(max(_ZERO, min([_FLOOR, *trained])), 2)
    figure.legend(legend.values(), legend.keys(), loc="outside right upper")
    figure.suptitle(f"{_text(points[0]['task'])}: means over seeds, with 95% intervals")
    figure.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()


def _line(axes: Any, points: list[dict[str, Any]], k: int, least: float) -> Any:
    colour, style = _COLOURS[k % len(_COLOURS)], _STYLES[k // len(_COLOURS) % len(_STYLES)]
    places = [point["at"] for point in points]
    if points[0]["interval"]:
        lows, highs = zip(*(point["interval"] for point in points), strict=True)
        axes.fill_between(places, lows, highs, color=colour, alpha=0.12, linewidth=0)
    return axes.plot(
        places, [max(least, p["mean"]) for p in points], style, color=colour, marker="."
    )[0]


def _text(name: str) -> str:
    return printable(name).replace("$", r"\$")
