"""What a run logs: its metrics as lines of JSON and for TensorBoard, and its learning curve."""

import contextlib
import json
import math
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from durak_env import Rules
from durak_env.files import replacing

VERSION = 1
EARLIER = "its previous snapshot"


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


class Board:
    """A new log in `folder`. What earlier logs hold from after `steps` was lost with their run.

    The caller's thread writes it, so that a full disk is an ordinary error.
    """

    def __init__(self, folder: Path, steps: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}.{os.getpid()}"
        self._write(Event(file_version="brain.Event:2"))
        self._write(Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START)))

    def log(self, group: str, figures: Mapping[str, float], steps: int) -> None:
        values = [Summary.Value(tag=f"{group}/{k}", simple_value=v) for k, v in figures.items()]
        self._write(Event(step=steps, summary=Summary(value=values)))

    def _write(self, event: Event) -> None:
        event.wall_time = time.time()
        with self._path.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())


def draw_curve(curve: Sequence[Mapping[str, Any]], rules: Rules, path: Path) -> None:
    """Each opponent's line of scores on validation deals, with the 95% intervals as a band."""
    figure = Figure(figsize=(8, 4.8), dpi=110, layout="constrained")
    axes = figure.subplots()
    names = dict.fromkeys(name for point in curve for name in point["against"])
    for name in names:
        points = [(p["steps"], p["against"][name]) for p in curve if name in p["against"]]
        steps = [step for step, _ in points]
        style = "--." if name == EARLIER else "-o"
        label = "against " + name.replace("$", r"\$")
        (line,) = axes.plot(steps, [s["score"] for _, s in points], style, ms=4, label=label)
        lows, highs = zip(*(s["interval"] for _, s in points), strict=True)
        axes.fill_between(steps, lows, highs, color=line.get_color(), alpha=0.2, linewidth=0)
    par = 0.5 if rules.teams else 1 - 1 / rules.players
    axes.axhline(par, color="grey", linewidth=0.8, linestyle=":", label="an even match")
    axes.set(xlabel="decisions trained on", ylabel="score (draws count half)", ylim=(0, 1.02))
    in_teams = " in teams" if rules.teams else ""
    axes.set_title(f"{rules.players}-player {rules.variant}{in_teams}, with 95% intervals")
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)
    axes.legend(loc="best")
    with replacing(path) as file:
        figure.savefig(file, format="png")
