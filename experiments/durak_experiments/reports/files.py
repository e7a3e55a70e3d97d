"""`Reportable`: a result in any format, and as a folder of files."""

import dataclasses
import json
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from durak_env import checks
from durak_env.files import user_path, write_atomically
from durak_experiments.reports import text
from durak_experiments.reports.page import page
from durak_experiments.reports.report import Report
from durak_experiments.reports.sheets import as_csv

_WRITERS = {
    "table": text.terminal,
    "markdown": text.markdown,
    "latex": text.latex,
    "csv": lambda report: as_csv(next(iter(report.sheets.values()))).rstrip("\n"),
    "html": page,
}
FORMATS = (*_WRITERS, "json")
_IF_IN_USE = ("teams", "partner", "starts", "critic", "adjusted_score", "adjusted_interval")


class Reportable(ABC):
    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def _report(self) -> Report: ...

    def render(self, format: str = "table") -> str:
        """The result as a table for the terminal, or as markdown, latex, csv, html or json."""
        format = checks.choice("format", format, FORMATS)
        return as_json(self.to_dict()) if format == "json" else _WRITERS[format](self._report())

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write results.json, report.html, report.md, report.tex and a CSV file for each table.

        Files of those names in `folder` are replaced.
        """
        folder, report = user_path(folder), self._report()
        folder.mkdir(parents=True, exist_ok=True)
        save_json(folder, self.to_dict())
        for suffix, format in (("html", "html"), ("md", "markdown"), ("tex", "latex")):
            write_atomically(folder / f"report.{suffix}", _WRITERS[format](report) + "\n")
        for name, rows in report.sheets.items():
            if rows:
                write_atomically(folder / f"{name}.csv", as_csv(rows))

    def __str__(self) -> str:
        return self.render()


def as_fields(result: Any) -> dict[str, Any]:
    """`dataclasses.asdict`, less the fields that files hold only where they are in use."""

    def in_use(items: list[tuple[str, Any]]) -> dict[str, Any]:
        return {k: v for k, v in items if k not in _IF_IN_USE or not (v is None or v is False)}

    return dataclasses.asdict(result, dict_factory=in_use)


def as_json(result: dict[str, Any]) -> str:
    return json.dumps(result, indent=2, allow_nan=False)


def save_json(folder: Path | None, result: dict[str, Any]) -> None:
    if folder is not None:
        write_atomically(folder / "results.json", as_json(result) + "\n")
