"""`Job`: one run of a study, and the work that a worker does for it."""

import contextlib
import dataclasses
import json
import os
import re
import shutil
import sys
import time
import traceback
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from durak_agents import load
from durak_env import DurakError, Rules, TrainingError, preset
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.exploit.cfr import CfrPlus
from durak_experiments.exploit.exact import exploitability
from durak_experiments.exploit.mccfr import Mccfr
from durak_experiments.exploit.strategies import judge
from durak_experiments.exploit.tree import Tree
from durak_experiments.training.folder import RunFolder
from durak_experiments.training.settings import CARD_NETWORK, TrainSettings
from durak_experiments.training.train import train

SOLVERS = {"cfr+": 2**12, "mccfr": 2**21}  # with their iterations by default
EXACT = "exploitability"

# A point has `steps`, `seconds` and the `figures` by measure. A run's outcome has a `curve` of
# them and a `final` one, or else an `error`.
Outcome = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Job:
    """All that decides a run's figures, as plain data."""

    task: str
    method: str
    seed: int
    settings: dict[str, Any]
    rules: dict[str, Any]  # that it is measured by
    purpose: str  # of the deals of its final scores
    exact: bool = True
    opponents: list[str] = dataclasses.field(default_factory=list)
    curve_games: int = 0
    eval_games: int = 0
    temperature: float | None = None  # that it is measured at, if not its model's own
    # The checksums of the code and data that it names.
    files: dict[str, str | None] = dataclasses.field(default_factory=dict)

    @staticmethod
    def folder_name(name: str) -> str:
        plain = re.sub(r"[^\w+=.]+|^\.", "-", name.strip().lower())
        return plain.encode()[:200].decode(errors="ignore")  # File systems count bytes.

    @property
    def place(self) -> Path:
        """Its run folder, within the study's."""
        return Path("runs", *map(self.folder_name, (self.task, self.method)), f"seed-{self.seed}")

    @property
    def measures(self) -> list[str]:
        return [EXACT] * self.exact + [f"score/{name}" for name in self.opponents]


class Runner:
    """Made by the caller, sent to a worker, and asked there to do jobs."""

    def __init__(self, out: Path, paths: list[str]) -> None:
        self._out, self._folder, self._paths = out.resolve(), Path.cwd(), paths

    def play(self, job: Job) -> Outcome:
        with contextlib.suppress(OSError):
            os.chdir(self._folder)
        sys.path[:] = dict.fromkeys([*self._paths, *sys.path])
        try:
            with threadpool_limits(1):
                is_solver = job.settings["algo"] in SOLVERS
                return _solved(job) if is_solver else _trained(job, self._out / job.place)
        except (DurakError, OSError) as error:
            return {"error": " ".join(str(error).split())}
        except Exception:
            return {"error": traceback.format_exc().strip()}

    def close(self) -> None:
        pass


def _trained(job: Job, path: Path) -> Outcome:
    settings, folder = TrainSettings.from_dict(job.settings | {"seed": job.seed}), RunFolder(path)
    if not folder.checkpoint.exists():  # It was ended before it had anything to keep.
        shutil.rmtree(path, ignore_errors=True)
    if train(settings, path, resume=folder.checkpoint.exists()).interrupted:
        raise TrainingError("a signal stopped it")
    results = json.loads(folder.results.read_bytes())
    code = {"features": settings.features, "network": settings.network}
    code = {key: name for key, name in code.items() if name not in (None, CARD_NETWORK)}

    def measured(point: dict[str, Any], model: Path, games: int, purpose: str) -> dict[str, Any]:
        agent, rules = load(model, temperature=job.temperature, **code), Rules.from_dict(job.rules)
        figures = [exploitability(agent, rules).exploitability] if job.exact else []
        for name in job.opponents:
            played = evaluate(agent, name, rules, games=games, seed=job.seed, purpose=purpose)
            figures.append(played.score)
        by_measure = dict(zip(job.measures, figures, strict=True))
        return {"steps": point["steps"], "seconds": point["seconds"], "figures": by_measure}

    curve = [
        measured(point, folder.snapshot(point["steps"]), job.curve_games, "validation")
        for point in results["curve"]
    ]
    return {"curve": curve, "final": measured(results, folder.model, job.eval_games, job.purpose)}


def _solved(job: Job) -> Outcome:
    """A tabular solver's curve, with two points to a doubling. It pays for growing its tree."""

    def solver_of(tree: Tree) -> Any:
        return CfrPlus(tree) if job.settings["algo"] == "cfr+" else Mccfr(tree, seed=job.seed)

    solver_of(Tree.of(preset("tiny"))).iterate(1)  # Compiling is not timed.
    started, last = time.monotonic(), job.settings["iterations"]
    solver = solver_of(tree := Tree.of(Rules.from_dict(job.rules)))
    seconds, curve = time.monotonic() - started, []
    for mark in np.unique(np.geomspace(1, last, 2 * last.bit_length()).round()):
        started = time.monotonic()
        solver.iterate(int(mark) - solver.iterations)
        seconds += time.monotonic() - started
        gap = judge(tree, solver.average()).nash_conv / tree.rules.players
        curve.append({"steps": None, "seconds": seconds, "figures": {EXACT: gap}})
    return {"curve": curve, "final": curve[-1]}
