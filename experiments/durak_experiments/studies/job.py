"""`Job`: one run of a study, and the work that a worker does for it."""

import contextlib
import dataclasses
import itertools
import json
import os
import re
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from durak_agents import load
from durak_agents.internal.models import Q_VALUES, NetworkAgent
from durak_agents.internal.names import Checksums, Origin, checksums, files_named, split_settings
from durak_agents.internal.play import as_trained, outside_rules, played_as
from durak_env import AgentLike, DurakError, Rules, TrainingError, preset
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.exploit.cfr import CfrPlus
from durak_experiments.exploit.exact import exploitability
from durak_experiments.exploit.mccfr import Mccfr
from durak_experiments.exploit.strategies import judge
from durak_experiments.exploit.tree import Tree
from durak_experiments.folders import code_changes, is_unused
from durak_experiments.training.folder import RunFolder
from durak_experiments.training.settings import BUILT_IN_NETWORKS, TrainSettings
from durak_experiments.training.train import train

SOLVERS = {"cfr+": 2**12, "mccfr": 2**21}  # with their iterations by default
EXACT = "exploitability"

# A point has `steps`, `seconds` and the `figures` by measure. A run's outcome has a `curve` of
# them, a `final` one and how its model was `played_as`; or else an `error`. A finished agent's
# curve is empty.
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
    # Those that a policy and Q-values are measured at, if not as they were trained.
    temperature: float | None = None
    q_temperature: float | None = None
    # Of the code and data that it trains with, and of the agents that it is scored against.
    files: Checksums = dataclasses.field(default_factory=dict)
    opponent_files: Checksums = dataclasses.field(default_factory=dict)
    secret_seed: int | None = None  # the study's, if one of its `players` is a user's
    # A checksum of some moves of a finished agent, whose code may read files that no name shows.
    trial: str | None = None
    # The `method` whose `vary` it comes from, and its `values` there.
    varied: dict[str, Any] | None = dataclasses.field(default=None, compare=False)
    # A finished agent that has no name to load it by. It alone is no plain data, and is not stored.
    agent_object: Any = dataclasses.field(default=None, compare=False)
    has_default_history: bool = True  # False if the study's file sets `history`
    # The `opponents` as the study's file names them, perhaps without a version.
    named_opponents: list[str] = dataclasses.field(default_factory=list, compare=False)

    @staticmethod
    def folder_name(name: str) -> str:
        plain = re.sub(r"[^\w+=.]+|^\.", "-", name.strip().lower())
        return plain.encode()[:200].decode(errors="ignore")  # File systems count bytes.

    @property
    def place(self) -> Path:
        """Its run folder, within the study's."""
        return Path("runs", *map(self.folder_name, (self.task, self.method)), f"seed-{self.seed}")

    @property
    def algo(self) -> str | None:
        return self.settings.get("algo")

    @property
    def agent(self) -> Any:
        """The finished agent that it measures, in place of training one; or None."""
        return self.settings.get("agent") if self.agent_object is None else self.agent_object

    @property
    def players(self) -> list[AgentLike]:
        """Those in its scored games that it does not train."""
        return [*self.opponents, *([self.agent] if self.opponents and self.algo is None else [])]

    @property
    def measures(self) -> list[str]:
        return [EXACT] * self.exact + [f"score/{name}" for name in self.opponents]

    def seed_against(self, opponent: str) -> int:
        """Of the deals that it is scored on. A user's bot could look up those of a small seed."""
        players = [opponent] if self.algo else [opponent, self.agent]
        if self.secret_seed is None or all(Entrant.of(player).is_ours for player in players):
            return self.seed
        return self.secret_seed + self.seed


def file_changes(was: Checksums, now: Checksums) -> list[str]:
    return list(code_changes({"files": was, "settings": {}}, {"files": now, "settings": {}}))


def set_aside(run: Path) -> None:
    """Make room for a run to start afresh. What its folder holds is never deleted."""
    if run.exists() and not is_unused(run):
        places = (run.with_name(f"{run.name}-earlier-{number}") for number in itertools.count(1))
        run.rename(next(place for place in places if not place.exists()))


class Runner:
    """Made by the caller, sent to a worker, and asked there to do jobs."""

    def __init__(self, out: Path, paths: list[str], trusted: bool = False) -> None:
        self._trusted = trusted
        self._out, self._folder, self._paths = out.resolve(), Path.cwd(), paths

    def play(self, job: Job) -> Outcome:
        with contextlib.suppress(OSError):
            os.chdir(self._folder)
        sys.path[:] = dict.fromkeys([*self._paths, *sys.path])
        try:
            with threadpool_limits(1):
                if job.algo in SOLVERS:
                    return _solved(job)
                with _unchanged(job):
                    if job.algo is None:
                        return _finished(job)
                    return _trained(job, self._out / job.place, self._trusted)
        except (DurakError, OSError) as error:
            return {"error": " ".join(str(error).split())}
        except Exception:
            return {"error": traceback.format_exc().strip()}

    def close(self) -> None:
        pass


@contextlib.contextmanager
def _unchanged(job: Job) -> Iterator[None]:
    """Files are read at any time, so an edit while the job runs could reach its figures."""

    def check() -> None:
        was = job.files | job.opponent_files
        for change in file_changes(was, checksums({text: files_named(text) for text in was})):
            raise TrainingError(
                f"since the study began, this run {change}; restore it, at the same path on "
                "every machine, and resume"
            )

    check()
    yield
    check()


def _trained(job: Job, path: Path, trusted: bool) -> Outcome:
    settings = TrainSettings.from_dict({"processes": 1} | job.settings | {"seed": job.seed})
    folder = RunFolder(path)
    if not folder.checkpoint.exists():
        set_aside(path)
    if train(settings, path, resume=folder.checkpoint.exists(), trust_agents=trusted).interrupted:
        raise TrainingError("a signal stopped it")
    results = json.loads(folder.results.read_bytes())
    code: dict[str, Any] = {"features": settings.features, "network": settings.network}
    code = {key: name for key, name in code.items() if name not in (None, *BUILT_IN_NETWORKS)}

    def player(model: Path) -> AgentLike:
        return _player(job, model, trust_agents=trusted, **code)

    def measured(point: dict[str, Any], agent: Any, games: int, purpose: str) -> dict[str, Any]:
        figures = _figures(job, agent, games, purpose)
        return {"steps": point["steps"], "seconds": point["seconds"], "figures": figures}

    curve = [
        measured(point, player(folder.snapshot(point["steps"])), job.curve_games, "validation")
        for point in results["curve"]
    ]
    final = measured(results, last := player(folder.model), job.eval_games, job.purpose)
    return {"curve": curve, "final": final, "played_as": played_as(last)}


def _finished(job: Job) -> Outcome:
    agent = as_trained(job.agent)
    # A user's code or program stays a name, so that each measure starts and ends one of its own.
    if isinstance(agent, str) and Origin.of(agent).kind in ("model", "built-in"):
        agent = _player(job, agent)
    figures = _figures(job, agent, job.eval_games, job.purpose)
    is_outside = outside_rules(agent, Rules.from_dict(job.rules))
    how = ", ".join(filter(None, [played_as(agent), is_outside and "outside its rules"]))
    final = {"steps": None, "seconds": None, "figures": figures}
    return {"curve": [], "final": final, "played_as": how or None}


def _player(job: Job, name: str | Path, **settings: Any) -> AgentLike:
    """A model plays as it was trained, unless its name or else the study has a temperature."""
    agent = load(name, **settings)
    has_own = isinstance(name, str) and "temperature" in split_settings(name)[1]
    if isinstance(agent, NetworkAgent) and not has_own:
        holds_values = agent.evaluator.model.output == Q_VALUES
        if (temperature := job.q_temperature if holds_values else job.temperature) is not None:
            return load(name, temperature=temperature, **settings)
    return as_trained(agent)


def _figures(job: Job, agent: AgentLike, games: int, purpose: str) -> dict[str, float]:
    rules = Rules.from_dict(job.rules)
    figures = [exploitability(agent, rules).exploitability] if job.exact else []
    for name in job.opponents:
        seed = job.seed_against(name)
        figures.append(evaluate(agent, name, rules, games=games, seed=seed, purpose=purpose).score)
    return dict(zip(job.measures, figures, strict=True))


def _solved(job: Job) -> Outcome:
    """A tabular solver's curve, with two points to a doubling. It pays for growing its tree."""

    def solver_of(tree: Tree) -> Any:
        return CfrPlus(tree) if job.algo == "cfr+" else Mccfr(tree, seed=job.seed)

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
    return {"curve": curve, "final": curve[-1], "played_as": None}
