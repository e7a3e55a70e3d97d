"""The report of a cross-play, and its heat map."""

import os
from typing import Any

from durak_env.files import creating, user_path
from durak_experiments.reports.files import picture_format
from durak_experiments.reports.report import (
    Cell,
    Report,
    Section,
    closing_sections,
    model_columns,
    percent,
    rules_text,
)
from durak_experiments.reports.text import printable

_FULL_SHADE_GAP = 0.1


def crossplay_report(result: dict[str, Any]) -> Report:
    names, reference = [agent["name"] for agent in result["agents"]], result["reference"]["name"]

    def section(title: str, note: str, cells: list[str | Cell]) -> Section:
        header = ["#", "Agent", *(f"with {n}" for n in range(1, len(names) + 1))]
        rows = [
            [str(k + 1), name, *cells[k * len(names) : (k + 1) * len(names)]]
            for k, name in enumerate(names)
        ]
        return Section(title, note, header, rows, words=[1])

    scores: list[str | Cell] = [
        Cell(percent(row["score"], row["interval"]), shade=2 * row["score"] - 1)
        for row in result["matrix"]
    ]
    gaps: list[str | Cell] = [
        "-"
        if row["gap"] is None
        else Cell(
            percent(row["gap"], row["gap_interval"]),
            shade=max(-1, min(1, row["gap"] / _FULL_SHADE_GAP)),
        )
        for row in result["matrix"]
    ]
    against = model_columns(result["reference"], "reference_")
    uses = {agent["name"]: model_columns(agent) | against for agent in result["agents"]}
    matrix = [row | uses[row["agent"]] for row in result["matrix"]]
    return Report(
        f"Durak cross-play: {len(names)} agents against a team of {reference}",
        f"{result['games']:,} games for each pair; {rules_text(result['rules'])}; "
        f"{result['purpose']} seed {result['seed']}; durak-env {result['release']}",
        [
            section("Scores", "The row with the column as its partner, in per cent.", scores),
            section("Gaps", "A mixed team's score less the mean of its members' own teams.", gaps),
            *closing_sections([*result["agents"], result["reference"]], result["forfeits"]),
        ],
        {"matrix": matrix, "forfeits": result["forfeits"]},
    )


def draw_heat_map(result: dict[str, Any], path: str | os.PathLike[str]) -> None:
    kind = picture_format(path)
    from matplotlib.figure import Figure

    def plain(name: str) -> str:
        return printable(name).replace("$", r"\$")

    names, rows = [plain(agent["name"]) for agent in result["agents"]], result["matrix"]
    size, side = len(names), min(2.5 + 0.95 * len(names), 30)
    figure = Figure(figsize=(side + 1, side), dpi=100, layout="constrained")
    axes = figure.subplots()
    scores = [[100 * row["score"] for row in rows[k : k + size]] for k in range(0, len(rows), size)]
    reach = max(5, *(abs(score - 50) for line in scores for score in line))
    image = axes.imshow(scores, cmap="RdBu", vmin=50 - reach, vmax=50 + reach)
    for k, row in enumerate(rows):
        score, (low, high) = 100 * row["score"], row["interval"]
        colour = "white" if abs(score - 50) > 0.6 * reach else "black"
        label = f"{score:.1f}\n{100 * low:.1f} to {100 * high:.1f}"
        axes.text(k % size, k // size, label, ha="center", va="center", color=colour, fontsize=8)
    axes.set_xticks(range(size), names, rotation=30, ha="right")
    axes.set_yticks(range(size), names)
    axes.set(xlabel="partner", ylabel="agent")
    axes.set_title(f"Score against a team of {plain(result['reference']['name'])}")
    figure.colorbar(image, label="per cent, with 95% intervals", shrink=0.8)
    with creating(user_path(path)) as file:
        figure.savefig(file, format=kind)
