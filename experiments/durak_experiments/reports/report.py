"""`Report`: what a result has to say, before it is given any format."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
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
    sheets: dict[str, list[dict[str, Any]]]  # the first is the main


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


def forfeited(result: dict[str, Any], name: str) -> int:
    """How many games the agent forfeited, whatever the cause."""
    return sum(row["games"] for row in result["forfeits"] if row["agent"] == name)


def closing_sections(agents: list[dict[str, Any]], forfeits: list[dict[str, Any]]) -> list[Section]:
    """What every report of games ends in: how the agents played and failed, and which they were."""
    uses = [[a["name"], a.get("played_as", "-"), a.get("outside_rules", "-")] for a in agents]
    models = [row for row in uses if row[1:] != ["-", "-"]]
    counts = [[agent["name"], counts_text(agent)] for agent in agents if "counts" in agent]
    lost = [[row["agent"], row["cause"], f"{row['games']:,}", row["first"]] for row in forfeits]
    ids = [[agent["name"], agent["id"], agent["sha256"] or "-"] for agent in agents]
    of_models = ["Agent", "Played", "Outside its rules"]
    of_forfeits = ["Agent", "Cause", "Games", "The first"]
    sections = [
        Section("Models", "How each chose its moves.", of_models, models, words=(0, 1, 2)),
        Section("Counts", "As each reported.", ["Agent", "In all"], counts, words=(0, 1)),
        Section("Forfeits", "Each counts as a loss.", of_forfeits, lost, words=(0, 1, 3)),
        Section("Agents", "", ["Agent", "Id", "SHA-256"], ids, words=(0, 1, 2), detail=True),
    ]
    return [section for section in sections if section.rows]


def model_columns(agent: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """What `closing_sections` says of the agent, for a row of a sheet."""
    keys = "played_as", "outside_rules", "wording", "counts"
    return {prefix + key: agent[key] for key in keys if key in agent}


def counts_text(agent: dict[str, Any]) -> str:
    counts = ", ".join(f"{name} {round(count, 6):,}" for name, count in agent["counts"].items())
    return counts + (f"; wording {agent['wording']}" if "wording" in agent else "")
