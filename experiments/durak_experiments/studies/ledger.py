"""`Ledger`: what a study's folder knows of its runs, in one file beside each run's folder."""

import dataclasses
import json
import shutil
from pathlib import Path
from typing import Any

from durak_env import SettingError, checks
from durak_env.files import write_atomically
from durak_experiments.studies.job import SOLVERS, Job, Outcome

FORMAT_VERSION = 1


class Ledger:
    def __init__(self, out: Path) -> None:
        self._out = out

    def finished(self, job: Job) -> Outcome | None:
        """Its outcome, if it has one. A run that was begun as another job is refused."""
        stored = self._read(job)
        if stored is None or "error" in (stored["outcome"] or {}):
            return None
        has_begun = stored["outcome"] is not None or (self._out / job.place).exists()
        if has_begun and (changes := _changes(stored["job"], dataclasses.asdict(job))):
            raise SettingError(
                f"the run {self._out / job.place} began with another value of {changes[0]}; put it "
                f"back, or rename the method, or remove {self._file(job).parent} to run it again"
            )
        return stored["outcome"]

    def begin(self, job: Job) -> None:
        """A run that failed goes on from its checkpoint, unless it has been changed since."""
        stored = self._read(job)
        if stored is not None and _changes(stored["job"], dataclasses.asdict(job)):
            shutil.rmtree(self._out / job.place, ignore_errors=True)
        self.write(job, None)

    def write(self, job: Job, outcome: Outcome | None) -> None:
        stored = {"version": FORMAT_VERSION, "job": dataclasses.asdict(job), "outcome": outcome}
        self._file(job).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._file(job), json.dumps(stored, indent=1) + "\n")

    def _file(self, job: Job) -> Path:
        return self._out / job.place.with_suffix(".json")

    def _read(self, job: Job) -> dict[str, Any] | None:
        if not (path := self._file(job)).exists():
            return None
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored["version"]) == FORMAT_VERSION:
                was = dict(stored["job"])
                return {"job": was, "outcome": _checked(stored["outcome"], was)}
        except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError):
            raise SettingError(f"{path} is damaged; remove it, and resume again") from None
        raise SettingError(checks.unreadable_version(path, version, FORMAT_VERSION))


def _checked(outcome: Any, was: dict[str, Any]) -> Outcome | None:
    """The stored `outcome` of the job that `was`, if a mean can be taken of all its figures."""
    if outcome is None or "error" in outcome.keys():  # noqa: SIM118 - Text has no keys.
        return outcome
    job = Job(**was)

    def point(stored: dict[str, Any]) -> dict[str, Any]:
        is_solver, figures = job.settings["algo"] in SOLVERS, stored["figures"]
        return {
            "steps": None if is_solver else checks.integer("steps", stored["steps"], 0, 2**63),
            "seconds": checks.number("seconds", stored["seconds"], 0, 2**63),
            # Rounding can leave an equilibrium's exploitability just below 0.
            "figures": {name: checks.number(name, figures[name], -1, 2) for name in job.measures},
        }

    first, *later = map(point, outcome["curve"])
    return {"curve": [first, *later], "final": point(outcome["final"])}


def _changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    found = []
    for key in sorted(old.keys() | new.keys()):
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            found += _changes(old[key], new[key])
        elif old.get(key) != new.get(key):
            found.append(key)
    return found
