"""`Ledger`: what a study's folder knows of its runs, in one file beside each run's folder."""

import contextlib
import dataclasses
import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from durak_agents.internal.names import files_named, pinned, sha256
from durak_env import DurakError, SettingError, checks
from durak_env.files import write_atomically
from durak_env.secrecy import secret_seed
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.folders import require_same_code, require_same_settings
from durak_experiments.studies.job import SOLVERS, Job, Outcome, file_changes, set_aside
from durak_experiments.training.settings import ALL_HISTORY, TrainSettings, as_begun, completed

FORMAT_VERSION = 2
_SCORING = (
    "purpose",
    "exact",
    "opponents",
    "curve_games",
    "eval_games",
    "temperature",
    "q_temperature",
)
_MALFORMED = AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError


class _StoredRun(NamedTuple):
    job: Job
    outcome: Outcome | None  # None while it runs

    @property
    def has_failed(self) -> bool:
        return "error" in (self.outcome or {})


class Ledger:
    """If it is `trusted`, a change in a run's files is taken to change nothing."""

    def __init__(self, out: Path, trusted: bool = False) -> None:
        self._out, self._trusted = out, trusted

    def with_secret_seed(self, jobs: list[Job]) -> list[Job]:
        """Those with a user's bot share one. A resumed study keeps what it had, even none."""
        names = {name for job in jobs for name in job.players if isinstance(name, str)}
        users = {name for name in names if not Entrant.of(name).is_ours}

        def has_users(job: Job) -> bool:
            return any(
                player in users if isinstance(player, str) else not Entrant.of(player).is_ours
                for player in job.players
            )

        earlier = [
            entry.job.secret_seed
            for job in jobs
            if has_users(job)
            if (entry := self._read(job))
            if entry.job.secret_seed or entry.job.players == job.players
        ]
        seed = next(filter(None, earlier), None) if earlier else secret_seed()
        return [
            dataclasses.replace(job, secret_seed=seed) if has_users(job) else job for job in jobs
        ]

    def as_begun(self, jobs: list[Job]) -> list[Job]:
        """Every seed of a method has the defaults of the release that began its first, and a bare
        `net` among a task's opponents is the version that it was then.
        """
        begun = {(job.task, job.method): entry.job for job in jobs if (entry := self._read(job))}
        opponents = {was.task: was.opponents for was in begun.values() if was.opponents}
        found = []
        for job in jobs:
            was = begun.get((job.task, job.method))
            settings = _settings_as_begun(job, was) if was else job.settings
            earlier = opponents.get(job.task, [])
            against = [*dict.fromkeys(pinned(name, earlier) for name in job.named_opponents)]
            found.append(dataclasses.replace(job, settings=settings, opponents=against))
        return found

    def mended(self, jobs: Iterable[Job]) -> set[str]:
        """The files of opponents that have been changed since a run failed."""
        return {
            text
            for job in jobs
            if (entry := self._read(job)) and entry.has_failed
            for text, checksum in entry.job.opponent_files.items()
            if checksum != job.opponent_files.get(text)
        }

    def finished(self, job: Job, mended: Collection[str] = ()) -> Outcome | None:
        """Its outcome, if it has one. A run that was begun as another job is refused.

        One that was scored against an opponent that has been `mended` since is to be scored again.
        So is a finished agent that now moves otherwise, or that is an object, which has no files.
        """
        entry, run = self._read(job), self._out / job.place
        if entry is None or entry.has_failed or not (entry.outcome or run.exists()):
            return None
        was = entry.job
        require_same_settings(run, _training(was, job), _training(job, job))
        changes = file_changes(was.files, job.files)
        require_same_code(run, "the method", changes, self._trusted)
        if entry.outcome is None:
            return None
        require_same_settings(run, _scoring(was), _scoring(job))
        others = {text: own for text, own in was.opponent_files.items() if text not in mended}
        changes = file_changes(others, job.opponent_files)
        require_same_code(run, "an opponent", changes, self._trusted)
        if others != was.opponent_files or was.secret_seed != job.secret_seed:
            return None
        if was.trial != job.trial or job.agent_object is not None:
            return None
        if was != job and not self._trusted:  # An earlier release did not note all of its files.
            self.write(job, entry.outcome)
        return entry.outcome

    def begin(self, job: Job) -> None:
        """A run that failed goes on from its checkpoint, unless it would now train otherwise."""
        if entry := self._read(job):
            is_edited = file_changes(entry.job.files, job.files) and not self._trusted
            if is_edited or _training(entry.job, job) != _training(job, job):
                set_aside(self._out / job.place)
        self.write(job, None)

    def write(self, job: Job, outcome: Outcome | None) -> None:
        plain = {name: value for name, value in vars(job).items() if name != "agent_object"}
        stored = {"version": FORMAT_VERSION, "job": plain, "outcome": outcome}
        self._file(job).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._file(job), json.dumps(stored, indent=1) + "\n")

    def _file(self, job: Job) -> Path:
        return self._out / job.place.with_suffix(".json")

    def _read(self, job: Job) -> _StoredRun | None:
        if not (path := self._file(job)).exists():
            return None
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored["version"]) in (1, FORMAT_VERSION):
                was = Job(**stored["job"])
                entry = _StoredRun(was, _checked(stored["outcome"], was))
                entry = _from_version_1(entry, job) if version == 1 else entry
                _check_shape(entry.job)
                return entry
        except _MALFORMED:
            raise SettingError(f"{path} is damaged; remove it, and resume again") from None
        raise SettingError(checks.unreadable_version(path, version, FORMAT_VERSION))


def _settings_as_begun(job: Job, was: Job) -> dict[str, Any]:
    """The studies of release 0.2 had no perfect recall."""
    settings = as_begun(job.settings, was.settings)
    is_default = job.has_default_history and was.has_default_history
    if is_default and (was.settings.get("history"), settings.get("history")) == (0, ALL_HISTORY):
        settings["history"] = 0
    return settings


def _training(job: Job, now: Job) -> dict[str, Any]:
    """What decides the player of `job`, with the settings that its algorithm has by `now`."""
    settings = job.settings
    if settings != now.settings and job.algo == now.algo:
        with contextlib.suppress(DurakError):
            settings = completed(TrainSettings.from_dict(as_begun(settings, settings))).to_dict()
    return {name: value for name, value in settings.items() if name != "eval_games"}


def _scoring(job: Job) -> dict[str, Any]:
    return {name: getattr(job, name) for name in _SCORING}


def _check_shape(job: Job) -> None:
    if not (
        isinstance(job.algo or job.agent, str)
        and isinstance(job.settings.get("algo_settings", {}), dict)
    ):
        raise TypeError
    if job.secret_seed is not None:
        checks.integer("secret_seed", job.secret_seed, 0, 2**63)
    for checksum in (job.files | job.opponent_files).values():
        checks.integer("size", checksum["size"], 0, 2**63)


def _from_version_1(entry: _StoredRun, now: Job) -> _StoredRun:
    """It kept a bare checksum for each name, and measured most models as they play in `eval`."""
    was, outcome, algo = entry.job, entry.outcome, entry.job.algo
    changed = {
        name: {"size": 0, "sha256": checksum}
        for name, checksum in was.files.items()
        if checksum != sha256(files_named(name))
    }
    opponents = {name: changed.pop(name) for name in was.opponents if name in changed}
    if outcome and not entry.has_failed and algo not in SOLVERS:
        draws = algo in ("mmd", "rnad", "nfsp", "psro") and was.temperature in (None, 1)
        draws |= algo in ("selfplay", "sb3", "lookahead", "imitate") and was.temperature == 1
        if draws and now.temperature in (None, 1):
            outcome["played_as"] = "drawing from its policy"
        elif algo == "dmc" and not (was.temperature or now.q_temperature):
            outcome["played_as"] = "at its highest Q-value"
        else:
            outcome = None  # It is measured again, as the runs beside it will be.
    temperatures: dict[str, Any] = {
        "temperature": now.temperature,
        "q_temperature": now.q_temperature,
    }
    was = dataclasses.replace(was, files=changed, opponent_files=opponents, **temperatures)
    return _StoredRun(was, outcome)


def _checked(outcome: Any, job: Job) -> Outcome | None:
    """The stored `outcome` of `job`, if a mean can be taken of all its figures."""
    if outcome is None or "error" in outcome.keys():  # noqa: SIM118 - Text has no keys.
        return outcome

    def point(stored: dict[str, Any]) -> dict[str, Any]:
        has_steps, figures = job.algo not in (None, *SOLVERS), stored["figures"]
        return {
            "steps": checks.integer("steps", stored["steps"], 0, 2**63) if has_steps else None,
            "seconds": checks.number("seconds", stored["seconds"], 0, 2**63) if job.algo else None,
            # Rounding can leave an equilibrium's exploitability just below 0.
            "figures": {name: checks.number(name, figures[name], -1, 2) for name in job.measures},
        }

    curve, how = list(map(point, outcome["curve"])), outcome.get("played_as")
    if job.algo and not curve:
        raise ValueError
    return {
        "curve": curve,
        "final": point(outcome["final"]),
        "played_as": str(how) if how else None,
    }
