"""The report of a tournament."""

from typing import Any

from durak_experiments.reports.report import (
    Cell,
    Report,
    Section,
    closing_sections,
    forfeited,
    model_columns,
    percent,
    rules_text,
    spans,
)


def tournament_report(result: dict[str, Any]) -> Report:
    names = [row["agent"] for row in result["ratings"]]
    tables = "1 table" if result["tables"] == 1 else f"{result['tables']:,} tables"
    uses = {agent["name"]: model_columns(agent) for agent in result["agents"]}
    ratings = [row | uses[row["agent"]] for row in result["ratings"]]
    return Report(
        f"Durak tournament: {result['style'].replace('-', ' ')} of {len(names)} agents",
        f"{result['games']:,} games at {tables}; {rules_text(result['rules'])}; "
        f"{result['purpose']} seed {result['seed']}; durak-env {result['release']}",
        [
            _ratings(result),
            _matrix(result, names),
            _by_seat(result, names),
            *closing_sections(result["agents"], result["forfeits"]),
        ],
        {"ratings": ratings} | {name: result[name] for name in ("matrix", "by_seat", "forfeits")},
    )


def _sides(result: dict[str, Any]) -> int:
    """The seats, or the two teams."""
    return len(result["by_seat"]) // len(result["ratings"])


def _ratings(result: dict[str, Any]) -> Section:
    ratings, players = result["ratings"], _sides(result)
    figure, heading = ("score", "Score %") if players == 2 else ("durak_rate", "Durak %")
    rows: list[list[str | Cell]] = []
    drawn = spans([(row["rating"], row["interval"]) for row in ratings])
    for rank, (row, span) in enumerate(zip(ratings, drawn, strict=True), 1):
        low, high = map(round, row["interval"])
        interval = "anchor" if row["agent"] == result["anchor"] else f"{low:+} to {high:+}"
        lost = forfeited(result, row["agent"])
        counts = (f"{n:,}" for n in (row["games"], row["draws"], row["truncated"], lost))
        rating = f"{round(row['rating']):+}"
        figures = Cell(interval, span=span), percent(row[figure])
        rows.append([str(rank), row["agent"], rating, *figures, *counts])
    note = f"Elo points from {result['anchor']}."
    if players > 2:
        par = sum(row["losses"] for row in ratings) / sum(row["games"] for row in ratings)
        note += f" An equal player would be the durak in {par:.1%} of its games."
    header = ["#", "Agent", "Rating", "95% interval", heading]
    return Section("Ratings", note, [*header, "Games", "Draws", "Truncated", "Forfeits"], rows, [1])


def _matrix(result: dict[str, Any], names: list[str]) -> Section:
    cells = {
        (row["agent"], row["opponent"]): Cell(
            percent(row["score"], row["interval"] if len(names) <= 5 else None),
            shade=2 * row["score"] - 1,
        )
        for row in result["matrix"]
    }
    note = "The row's score against the column, in per cent."
    if _sides(result) > 2:
        note = "When one of the two is the durak, how often it is the column, in per cent."
    return Section(
        "Head to head",
        note,
        ["#", "Agent", *(f"vs {rank}" for rank in range(1, len(names) + 1))],
        [
            [str(rank), name, *(cells.get((name, other), "-") for other in names)]
            for rank, name in enumerate(names, 1)
        ],
        words=[1],
    )


def _by_seat(result: dict[str, Any], names: list[str]) -> Section:
    players = _sides(result)
    rows: dict[str, list[str | Cell]] = {name: [name] for name in names}
    for row in result["by_seat"]:
        rate = row["durak_rate"]
        shade = None if rate is None else max(-1, 1 - rate * players)
        rows[row["agent"]].append(Cell(percent(rate), shade))
    return Section(
        "By seat",
        "How often each was the durak, in per cent, by its place in the first bout.",
        ["Agent", "Leader", "Defender", *(f"Leader + {n}" for n in range(2, players))],
        list(rows.values()),
    )
