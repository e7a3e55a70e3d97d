"""`study`: every method on every task with every seed, and what came of it."""

import contextlib
import dataclasses
import os
import platform
import sys
from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any

from tqdm import tqdm

import durak_env
from durak_env import DurakError, MissingExtraError, SettingError, checks
from durak_env.files import user_path
from durak_env.pickling import pickled
from durak_experiments.arena.workers import cluster
from durak_experiments.arena.workers.local import LocalWorker
from durak_experiments.arena.workers.pool import Pool
from durak_experiments.config_file import read_config
from durak_experiments.folders import claim, create_numbered, require_unused
from durak_experiments.reports.files import Reportable
from durak_experiments.reports.report import Report
from durak_experiments.studies.job import Job, Outcome, Runner
from durak_experiments.studies.ledger import Ledger
from durak_experiments.studies.plan import jobs_of

try:
    from durak_experiments.reports.curves import pictures
    from durak_experiments.reports.study import study_report
    from durak_experiments.studies.summary import summed_up
except ImportError as error:
    raise MissingExtraError.naming("train", "a study") from error

FORMAT_VERSION = 1
_MARK = ".study"  # in a study's folder


@pickled
@dataclasses.dataclass(frozen=True)
class Study(Reportable):
    """What a study came to. docs/study.md lists the keys of the rows."""

    folder: Path
    purpose: str  # of the deals of the final scores
    table: list[dict[str, Any]]  # the final means over seeds, by task, method and measure
    curves: list[dict[str, Any]]  # the points of the mean curves
    runs: list[dict[str, Any]]  # each run's own figures, or its error
    secret_seed: int | None = None  # plus a run's seed, it deals the games of a user's bot

    @property
    def failed(self) -> list[dict[str, Any]]:
        """The runs that have an `error`."""
        return [run for run in self.runs if "error" in run]

    def to_dict(self) -> dict[str, Any]:
        """The result, ready for JSON."""
        software = {"durak-env": durak_env.__version__, "python": platform.python_version()}
        names = "purpose", "secret_seed", "table", "curves", "runs"
        parts = {name: getattr(self, name) for name in names}
        return {"version": FORMAT_VERSION, "software": software, **parts}

    def _files(self) -> dict[str, bytes]:
        """The reports, and the pictures of each task's curves."""
        files = super()._files()
        for task in dict.fromkeys(point["task"] for point in self.curves):
            points = [point for point in self.curves if point["task"] == task]
            rows = [row for row in self.table if row["task"] == task]
            for suffix, picture in pictures(points, rows).items():
                files[f"curves-{Job.folder_name(task)}.{suffix}"] = picture
        return files

    def _report(self) -> Report:
        return study_report(self.to_dict())


def study(
    plan: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    workers: int | None = None,
    ray: str | None = None,
    resume: bool = False,
    trust_agents: bool = False,
    progress: bool = False,
) -> Study:
    """Train and measure every run of `plan`, a TOML file or its dict, in the folder `out`.

    A method that has `agents`, a name or an object for each seed, is measured and not trained.
    Runs go side by side on `workers` processes, or on the Ray cluster at `ray`. With `resume`,
    finished runs are kept and the others go on from their checkpoints; `trust_agents` allows that
    though their files have changed. A run that fails does not stop the others; see `Study.failed`.
    """
    workers = None if workers is None else checks.integer("workers", workers, 1, 1024)
    progress, trusted = checks.flag("progress", progress), checks.flag("trust_agents", trust_agents)
    folder = _folder(out, checks.flag("resume", resume))
    if isinstance(plan, Mapping):
        jobs = jobs_of(plan)
    else:
        settings = read_config(plan)
        try:
            jobs = jobs_of(settings)
        except DurakError as error:
            raise type(error)(f"{plan}: {error}") from None

    with contextlib.ExitStack() as stack:
        free = None if ray is None else stack.enter_context(cluster.connected(ray))
        folder = folder or create_numbered("study")
        claim(stack, folder)
        if not resume:
            require_unused(folder, _MARK)  # Another study may have come and gone meanwhile.
        (folder / _MARK).touch()
        ledger = Ledger(folder, trusted)
        jobs = ledger.as_begun(ledger.with_secret_seed(jobs))
        mended = ledger.mended(jobs)
        outcomes = [ledger.finished(job, mended) for job in jobs]
        waiting = {k: job for k, job in enumerate(jobs) if outcomes[k] is None}
        for job in waiting.values():
            ledger.begin(job)
        done = len(jobs) - len(waiting)
        bar = tqdm(
            total=len(jobs), initial=done, unit="run", desc=str(folder), disable=not progress
        )
        stack.enter_context(bar)
        for k, outcome in stack.enter_context(
            contextlib.closing(_run(waiting, folder, workers, free, trusted))
        ):
            ledger.write(jobs[k], outcome)
            outcomes[k] = outcome
            bar.update()

        pairs = [(job, outcome or {}) for job, outcome in zip(jobs, outcomes, strict=True)]
        runs = [
            {"task": job.task, "method": job.method, "seed": job.seed}
            | {"folder": job.place.as_posix(), "settings": job.settings | {"seed": job.seed}}
            | {"rules": job.rules, "varied": job.varied}
            | outcome
            for job, outcome in pairs
        ]
        secret = next((job.secret_seed for job in jobs if job.secret_seed), None)
        result = Study(folder, jobs[0].purpose, *summed_up(pairs), runs, secret)
        result.save(folder, overwrite=True)
    return result


def _folder(out: str | os.PathLike[str] | None, resume: bool) -> Path | None:
    if out is None:
        if resume:
            raise SettingError("name the folder of the study to resume")
        return None
    folder = user_path(out)
    if not resume:
        require_unused(folder, _MARK)
    elif not (folder / _MARK).exists():
        raise SettingError(f"there is no study to resume in {folder}")
    return folder


def _run(
    jobs: dict[int, Job], folder: Path, workers: int | None, free: int | None, trusted: bool
) -> Generator[tuple[int, Outcome], None, None]:
    """Each job's outcome as it comes. `free` counts the CPUs of a Ray cluster, if one is used."""
    runner = Runner(folder, sys.path, trusted)
    start = LocalWorker if free is None else cluster.RayWorker
    size = workers or 1 if free is None else min(workers or free, free)

    def lost(job: Job, ending: str) -> Outcome:
        return {"error": f"its process was lost again and again (the last {ending})"}

    # An object may not survive a journey, so it is measured here, before any run is timed.
    yield from ((k, runner.play(job)) for k, job in jobs.items() if job.agent_object is not None)
    named = {k: job for k, job in jobs.items() if job.agent_object is None}
    with contextlib.closing(Pool(lambda: start(runner), size, lost)) as pool:
        yield from pool.as_they_end(named)
