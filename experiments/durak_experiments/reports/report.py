"""`Report`: what a result has to say, before it is given any format."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from durak_env import Rules


class Cell(NamedTuple):
    """A figure with something for a page to draw."""

    text: str
    shade: float | None = None  # from -1, bad, to 1, good
    span: tuple[float, float, float] | None = None  # low, estimate and high, each from 0 to 1


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    words: Sequence[int] = (0,)  # the columns that hold text, and so are set to the left
    detail: bool = False  # left out of the terminal
    # A table for print that stands by itself, with the caption as its note; by default, this one.
    in_print: "Section | None" = None

    def texts(self) -> list[list[str]]:
        """The header and the rows, as plain text."""
        rows = [self.header, *self.rows]
        return [[cell if isinstance(cell, str) else cell.text for cell in row] for row in rows]


@dataclass(frozen=True)
class Report:
    title: str
    summary: str
    sections: Sequence[Section]
    sheets: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # the first is the main


def percent(value: float | None, interval: Sequence[float] | None = None) -> str:
    """A share in per cent, with any interval. Those near 0 and 1 are lopsided, so no ± will do."""
    if value is None:
        return "-"
    return f"{100 * value:.1f}" + (
        f" [{100 * interval[0]:.1f}, {100 * interval[1]:.1f}]" if interval else ""
    )


def spans(figures: Sequence[tuple[float, Sequence[float]]]) -> list[tuple[float, float, float]]:
    """Estimates with their intervals, on one scale from 0 to 1."""
    start = min((interval[0] for _, interval in figures), default=0)
    width = max((interval[1] for _, interval in figures), default=0) - start or 1
    return [
        ((low - start) / width, (value - start) / width, (high - start) / width)
        for value, (low, high) in figures
    ]


def rules_text(fields: dict[str, Any]) -> str:
    default = dataclasses.asdict(Rules()) | {
        "players": fields["players"],
        "variant": fields["variant"],
    }
    changed = [f"{name}={value}" for name, value in fields.items() if value != default[name]]
    return ", ".join([f"{fields['players']} players", fields["variant"], *changed])


def forfeit_sections(forfeits: list[dict[str, Any]]) -> list[Section]:
    rows = [[row["agent"], row["cause"], f"{row['games']:,}", row["first"]] for row in forfeits]
    header = ["Agent", "Cause", "Games", "The first"]
    note = "Each counts as a loss."
    return [Section("Forfeits", note, header, rows, words=(0, 1, 3))] if rows else []


def model_sections(agents: list[dict[str, Any]]) -> list[Section]:
    uses = [
        [row["name"], row.get("played_as", "-"), row.get("outside_rules", "-")] for row in agents
    ]
    rows = [row for row in uses if row[1:] != ["-", "-"]]
    header, note = ["Agent", "Played", "Outside its rules"], "How each chose its moves."
    sections = [Section("Models", note, header, rows, words=(0, 1, 2))] if rows else []
    if rows := [[row["name"], counts_text(row)] for row in agents if "counts" in row]:
        sections.append(Section("Counts", "As each reported.", ["Agent", "In all"], rows, (0, 1)))
    return sections


def model_columns(agent: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """What `model_sections` says of the agent, for a row of a sheet."""
    keys = "played_as", "outside_rules", "wording", "counts"
    return {prefix + key: agent[key] for key in keys if key in agent}


def counts_text(agent: dict[str, Any]) -> str:
    counts = ", ".join(f"{name} {round(count, 6):,}" for name, count in agent["counts"].items())
    return counts + (f"; wording {agent['wording']}" if "wording" in agent else "")


def agents_section(agents: list[dict[str, Any]]) -> Section:
    rows = [[row["name"], row["id"], row["sha256"] or "-"] for row in agents]
    return Section("Agents", "", ["Agent", "Id", "SHA-256"], rows, words=(0, 1, 2), detail=True)
