"""`Reportable`: a result in any format, and as a folder of files."""

import dataclasses
import importlib.util
import json
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from durak_env import MissingExtraError, SettingError, checks
from durak_env.files import require_new, user_path, write_atomically
from durak_experiments.folders import LOCK, is_unused
from durak_experiments.reports import text
from durak_experiments.reports.page import page
from durak_experiments.reports.report import Report

_WRITERS = {
    "table": text.terminal,
    "markdown": text.markdown,
    "latex": text.latex,
    "csv": lambda report: text.as_csv(next(iter(report.sheets.values()))).rstrip("\n"),
    "html": page,
}
FORMATS = (*_WRITERS, "json")
_JSON = "results.json"
_IF_IN_USE = (
    "rules",
    "teams",
    "partner",
    "starts",
    "critic",
    "adjusted_score",
    "adjusted_interval",
)


class Reportable(ABC):
    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def _report(self) -> Report: ...

    def render(self, format: str = "table") -> str:
        """The result as a table for the terminal, or as markdown, latex, csv, html or json."""
        format = checks.choice("format", format, FORMATS)
        return as_json(self.to_dict()) if format == "json" else _WRITERS[format](self._report())

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write results.json, report.html, report.md, report.tex and a CSV file for each table.

        Without `overwrite`, nothing is written if that would replace a file, or if `folder` is
        that of another run.
        """
        folder = user_path(folder)
        files = {folder / name: content for name, content in self._files().items()}
        if not checks.flag("overwrite", overwrite):
            for path, content in files.items():
                if not (path.is_file() and path.read_bytes() == content):
                    require_new(path)
            # A run that has not ended will write its own results.
            if (folder / LOCK).exists() and not (is_unused(folder) or (folder / _JSON).exists()):
                raise SettingError(f"{folder} is the folder of a run; choose another")
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            write_atomically(path, content)

    def _files(self) -> dict[str, bytes]:
        report = self._report()
        texts = {_JSON: as_json(self.to_dict()) + "\n"}
        for suffix, format in (("html", "html"), ("md", "markdown"), ("tex", "latex")):
            texts[f"report.{suffix}"] = _WRITERS[format](report) + "\n"
        texts |= {f"{name}.csv": text.as_csv(rows) for name, rows in report.sheets.items() if rows}
        return {name: content.encode() for name, content in texts.items()}

    def __str__(self) -> str:
        return self.render()


def as_fields(result: Any) -> dict[str, Any]:
    """`dataclasses.asdict`, less the fields that files hold only where they are in use."""

    def in_use(items: list[tuple[str, Any]]) -> dict[str, Any]:
        return {k: v for k, v in items if k not in _IF_IN_USE or not (v is None or v is False)}

    return dataclasses.asdict(result, dict_factory=in_use)


def picture_format(path: str | os.PathLike[str]) -> str:
    """The format that the name of a picture asks for. Call it before long work, to fail early."""
    kind = user_path(path).suffix[1:].lower()
    if kind not in ("png", "svg", "pdf"):
        raise SettingError(f"cannot write a picture to {path}; end its name in .png, .svg or .pdf")
    if importlib.util.find_spec("matplotlib") is None:
        raise MissingExtraError.naming("render", "a picture in a file")
    return kind


def as_json(result: dict[str, Any]) -> str:
    return json.dumps(result, indent=2, allow_nan=False)


def save_json(folder: Path | None, result: dict[str, Any]) -> None:
    if folder is not None:
        write_atomically(folder / _JSON, as_json(result) + "\n")
