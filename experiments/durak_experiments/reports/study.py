"""A study's tables."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from durak_env import Rules
from durak_experiments.reports.report import Report, Section, percent, rules_text

SCORE = "score/"  # before an opponent's name, in that of a measure
_SPENT = {"steps": "Decisions", "seconds": "Seconds"}
_DECIMALS = range(2, 5)  # of exploitability
ZERO = 1e-9  # Less exploitability than this is an error of rounding.

Rows = list[dict[str, Any]]


def study_report(result: dict[str, Any]) -> Report:
    table, runs = result["table"], result["runs"]
    sections = []
    for task in dict.fromkeys(row["task"] for row in table):
        means, each = ([row for row in part if row["task"] == task] for part in (table, runs))
        sections.append(_task(task, means, each, result["purpose"]))
    sections += _edge_sections(table, runs)
    if failed := [run for run in runs if "error" in run]:
        rows = [
            [r["task"], r["method"], str(r["seed"]), r["error"].splitlines()[-1]] for r in failed
        ]
        note = "The means above are of the other runs alone."
        header = ["Task", "Method", "Seed", "Error"]
        sections.append(_remark("Failed runs", note, header, rows, (0, 1, 3)))
    summary = (
        f"{len(runs)} runs{f', of which {len(failed)} failed' if failed else ''}; means over seeds "
        f"with 95% intervals; scores in per cent, on {result['purpose']} deals"
    )
    if secret := result["secret_seed"]:
        summary += f"; where your bots play, on those of seed {secret} plus the run's"
    each = [
        {key: run[key] for key in ("task", "method", "seed")}
        | {key: run.get("final", {}).get(key) for key in _SPENT}
        | run.get("final", {}).get("figures", {})
        | {key: run.get(key) for key in ("error", "played_as")}
        | {key: name for key, name in run["settings"].items() if key == "agent"}
        for run in runs
    ]
    return Report(
        "Study", summary, sections, {"table": table, "runs": each, "curves": result["curves"]}
    )


def _task(task: str, rows: Rows, runs: Rows, purpose: str) -> Section:
    methods = {row["method"]: row for row in rows}
    columns = {
        "Method": list(methods),
        "Runs": [f"{row['runs']}{failures(row)}" for row in methods.values()],
    }
    for axis, title in _SPENT.items():
        if any(row[axis] is not None for row in rows):
            columns[title] = [
                "-" if r[axis] is None else f"{r[axis]:,.0f}" for r in methods.values()
            ]
    for measure in dict.fromkeys(row["measure"] for row in rows):
        own = {row["method"]: row for row in rows if row["measure"] == measure}
        figures = dict(zip(own, _figures(list(own.values())), strict=True))
        columns[title_of(measure)] = _lined_up([figures.get(method, "-") for method in methods])

    # A page has no room for the last column, so there the caption says it.
    caption = _caption(task, rows, runs, purpose)
    in_print = Section("", caption, [*columns], [*zip(*columns.values(), strict=True)])
    words = [0, len(columns)]
    if any(row.get("played_as") for row in rows):
        columns["Played"] = [row.get("played_as") or "-" for row in methods.values()]
    lines = [*zip(*columns.values(), strict=True)]
    return Section(f"Task {task}", _rules(runs), [*columns], lines, words, in_print=in_print)


def failures(row: dict[str, Any]) -> str:
    return f" ({row['failed']} failed)" if row["failed"] else ""


def title_of(measure: str) -> str:
    return measure.replace(SCORE, "Against ", 1) if measure.startswith(SCORE) else measure.title()


def _figures(rows: Rows) -> list[str]:
    """Of one measure, all with the decimals that give two digits of the least mean."""
    if rows[0]["measure"].startswith(SCORE):
        return [percent(row["mean"], row["interval"]) for row in rows]
    least = min((row["mean"] for row in rows if (row["mean"] or 0) > ZERO), default=1)
    decimals = min(max(1 - math.floor(math.log10(least)), _DECIMALS[0]), _DECIMALS[-1])

    def text(row: dict[str, Any]) -> str:
        if row["mean"] is None:
            return "-"
        mean, *ends = (
            f"{max(0.0, x):.{decimals}f}" for x in (row["mean"], *(row["interval"] or ()))
        )
        if row["mean"] > ZERO and not float(mean):
            mean = f"<{10**-decimals:.{decimals}f}"
        return mean + (f" [{ends[0]}, {ends[1]}]" if ends else "")

    return list(map(text, rows))


def _lined_up(figures: list[str]) -> list[str]:
    """With spaces after the shorter intervals, so that the means stand in a line."""
    parts = [figure.partition(" ") for figure in figures]
    width = max(len(space + interval) for _, space, interval in parts)
    return [mean + (space + interval).ljust(width) for mean, space, interval in parts]


def _rules(runs: Rows) -> str:
    """A result of release 0.2 does not have them."""
    return rules_text(Rules.from_dict(runs[0]["rules"]).to_dict()) if "rules" in runs[0] else ""


def _caption(task: str, rows: Rows, runs: Rows, purpose: str) -> str:
    rules, measures = _rules(runs), {row["measure"] for row in rows}
    sentences = [
        f"Methods compared on the Durak task {task}{rules and f' ({rules})'}",
        "Figures are means over runs, one for each seed"
        + ", with Student's 95% intervals in brackets" * any(row["interval"] for row in rows),
    ]
    if any(not measure.startswith(SCORE) for measure in measures):
        sentences.append("Exploitability is exact, and is 0 at a Nash equilibrium")
    if any(measure.startswith(SCORE) for measure in measures):
        scored = {row["method"] for row in rows if row["measure"].startswith(SCORE)}
        counts = {run["settings"]["eval_games"] for run in runs if run["method"] in scored}
        games = " or ".join(f"{count:,}" for count in sorted(counts))
        sentences.append(
            f"Scores are in per cent, with a draw as half a win, over {games} games for each run "
            f"and opponent, on {purpose} deals"
        )
    ways = defaultdict(list)
    for method, way in {row["method"]: row.get("played_as") for row in rows}.items():
        ways[way].append(method)
    if len(ways) == 1 and None not in ways:
        sentences.append(f"Each player was measured {next(iter(ways))}")
    else:
        for way in filter(None, ways):
            sentences.append(f"Measured {way}: {', '.join(ways[way])}")
    return ". ".join(sentences) + "."


def _edge_sections(table: Rows, runs: Rows) -> list[Section]:
    """Each number of a `vary` whose best mean comes only at its lowest or highest value."""
    varied, grids = {run["method"]: run.get("varied") for run in runs}, defaultdict(list)
    for row in table:
        if (point := varied[row["method"]]) and row["mean"] is not None:
            merit = row["mean"] if row["measure"].startswith(SCORE) else -row["mean"]
            for key, value in point["values"].items():
                grid = row["task"], point["method"], title_of(row["measure"]), key
                grids[grid].append((merit, value))
    rows = []
    for grid, tried in grids.items():
        values, top = [value for _, value in tried], max(merit for merit, _ in tried)
        best = [value for merit, value in tried if merit == top]
        if all(type(value) in (int, float) for value in values) and len(set(values)) > 1:
            for edge, word in (min(values), "lowest"), (max(values), "highest"):
                if set(best) == {edge}:
                    rows.append([*grid, f"{edge}, the {word} tried"])
    header = ["Task", "Method", "Measure", "Setting", "Best value"]
    note = "Values beyond them may do better."
    title = "Best values at the edge of a grid"
    return [_remark(title, note, header, rows, range(len(header)))] if rows else []


def _remark(
    title: str, note: str, header: list[str], rows: list[list[str]], words: Sequence[int]
) -> Section:
    in_print = Section("", f"{title}. {note}", header, rows, words)
    return Section(title, note, header, rows, words, in_print=in_print)
