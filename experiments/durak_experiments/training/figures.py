"""`FigureLog`: the figures of a run, one line of JSON for each update and point of the curve."""

import contextlib
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from durak_env.files import replacing

VERSION = 1


class FigureLog:
    """Continues the file at `path` from a checkpoint at `steps`, or with None starts it anew."""

    def __init__(self, path: Path, steps: int | None) -> None:
        self._path = path
        with replacing(path) as kept:
            if steps is not None and path.exists():
                with path.open("rb") as earlier:
                    kept.writelines(line for line in earlier if _was_saved(line, steps))

    def add(self, figures: Mapping[str, Any]) -> None:
        row = {"version": VERSION} | {
            name: None if isinstance(value, float) and not math.isfinite(value) else value
            for name, value in figures.items()
        }
        with self._path.open("ab") as file:
            file.write(json.dumps(row).encode() + b"\n")


def _was_saved(line: bytes, steps: int) -> bool:
    """A killed run leaves lines from after its last checkpoint, and perhaps half of one."""
    with contextlib.suppress(KeyError, RecursionError, TypeError, ValueError):
        return line.endswith(b"\n") and json.loads(line)["steps"] <= steps
    return False
