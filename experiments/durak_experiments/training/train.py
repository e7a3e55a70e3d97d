"""`train`: from settings to a scored player in a run folder."""

import contextlib
import dataclasses
import importlib
import inspect
import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from durak_agents.internal.names import trusted
from durak_env import Game, Player, Positions, checks
from durak_env.errors import SettingError, TrainingError
from durak_env.files import write_atomically
from durak_env.pickling import pickled
from durak_experiments import folders
from durak_experiments.arena.evaluation import Evaluation
from durak_experiments.training.folder import RunFolder
from durak_experiments.training.settings import (
    FLAT_NETWORK,
    TrainSettings,
    as_begun,
    completed,
    games_by_rules,
)

if TYPE_CHECKING:
    from durak_experiments.training.run import Run

RESULTS_VERSION = 1
_FAR_SHORT = 0.5  # of the steps that were asked for


@pickled
@dataclass(frozen=True)
class TrainResult:
    """What a run came to. `folder` loads as an agent."""

    folder: Path
    steps: int
    seconds: float
    interrupted: bool  # by Ctrl-C: the run is saved and can be resumed, and has no scores
    scores: Mapping[str, Evaluation]  # by opponent, on evaluation deals
    # The mean score against the same opponents on validation deals: the figure to rank runs by.
    validation_score: float | None = None
    stopped: bool = False  # by the callback: the run is saved and scored, and can be resumed
    # What the last round logged, such as its `loss`. figures.jsonl has every round's.
    figures: Mapping[str, float] = dataclasses.field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The result, ready for JSON."""
        table = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        del table["figures"]
        scores = {name: score.to_dict() for name, score in self.scores.items()}
        return {"version": RESULTS_VERSION, **table, "folder": str(self.folder), "scores": scores}


def train(
    settings: TrainSettings | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    trust_agents: bool = False,
    progress: bool = False,
    callback: Callable[[dict[str, Any]], Any] | None = None,
    starts: Positions | Iterable[Game] | str | os.PathLike[str] | None = None,
) -> TrainResult:
    """Train a player in the folder `out`, by default a new one in `runs/`, and score it.

    With `resume`, continue the run in `out` from its last checkpoint, by its saved settings or by
    `settings` that differ from them only in the budget, the device or the evaluation. It is
    refused if your algorithm, features, reward or opponents have changed, unless `trust_agents`.

    `callback` is given the figures of each update and each point of the curve, as a dict. If it
    returns False, the run stops, and is saved and scored. If it raises, the run is saved first.

    `starts` takes the place of that setting: positions or a record file, to begin the games from.
    """
    _check_watchers(progress, callback)
    if settings is not None and not isinstance(settings, TrainSettings):
        raise SettingError(f"settings must be a TrainSettings, not {settings!r}")
    folder = None if out is None else RunFolder(out)
    changes: dict[str, Any] = {} if starts is None else {"starts": starts}
    if resume and folder is None:
        raise SettingError("name the folder of the run to resume")
    with contextlib.ExitStack() as stack:
        if folder is not None and resume:
            folder.saved_settings()
            if os.getenv("RANK", "0") == "0":  # Under torchrun, the first process keeps the files.
                folders.claim(stack, folder.path, TrainingError, again=False)
            saved = folder.saved_settings()
            settings = dataclasses.replace(settings or TrainSettings.from_dict(saved), **changes)
            if settings.network is None and "network" not in saved:  # Its default may be another.
                vars(settings)["network"] = FLAT_NETWORK
            settings = completed(settings)
            vars(settings).update(as_begun(vars(settings), saved))
            if settings.processes is None and settings.device == "cpu":
                vars(settings)["processes"] = saved.get("processes")
            folder.require_same_run(saved, settings, folder.settings)
        else:
            settings = completed(dataclasses.replace(settings or TrainSettings(), **changes))
            if folder is not None:
                folder.require_unused()
        trust = checks.flag("trust_agents", trust_agents)
        how = {"resume": resume, "bar": progress, "callback": callback}
        return _result(_run(settings, folder, stack, trust, **how))


def rehearse(settings: TrainSettings) -> None:
    """Raise whatever a run would raise before its first round. Nothing is written."""
    # Its own device may be on another machine.
    settings = completed(dataclasses.replace(settings, device="cpu", threads=1, processes=None))
    from durak_experiments.training.run import Rehearsal, RehearsalOverError

    with contextlib.suppress(RehearsalOverError), contextlib.ExitStack() as stack:
        _run(settings, None, stack, False, Rehearsal)


def _run(
    settings: TrainSettings,
    folder: RunFolder | None,
    stack: contextlib.ExitStack,
    trust: bool,
    kind: Any = None,
    **how: Any,
) -> "Run":
    for opponent in settings.eval_against:
        Player(trusted(opponent) if trust else opponent, games_by_rules(settings)[0][0])
    importlib.import_module("durak_experiments.algorithms")  # It names a missing extra.
    from durak_experiments.training.processes import Processes
    from durak_experiments.training.run import Run
    from durak_experiments.training.trainer import drive

    processes = Processes(settings.device)
    try:
        with processes.working(settings.threads or 1):
            run = (kind or Run)(settings, folder, processes, stack, trust=trust, **how)
            try:
                drive(run)
            except Exception:
                run.fail()
                raise
    except OSError as error:
        raise TrainingError(
            f"the run cannot write {error.filename or 'its files'}: {error.strerror or error}; "
            "any checkpoint that it has saved is whole, and --resume continues from it"
        ) from error
    return run


def _result(run: "Run") -> TrainResult:
    settings = run.settings
    if run.raised is not None:
        raise run.raised

    done = run.progress
    result = TrainResult(run.folder.path, done.steps, done.seconds, run.interrupted, {})
    if run.interrupted or not run.processes.leads:
        return result
    if settings.steps and done.steps < _FAR_SHORT * settings.steps and not run.stopped:
        warnings.warn(
            f"the {settings.minutes:g} minutes ran out after {done.steps:,} of "
            f"{settings.steps:,} steps, so the player is weaker than planned; go on with "
            f"--resume and --steps {settings.steps}",
            stacklevel=3,
        )
    games = settings.eval_games
    scores = {name: run.score(name, games, "evaluation") for name in settings.eval_against}
    result = dataclasses.replace(
        result,
        scores=scores,
        validation_score=run.validation_score(),
        stopped=run.stopped,
        figures=run.figures,
    )
    results = result.to_dict() | {"curve": done.curve}
    del results["folder"]  # It may be moved.
    write_atomically(run.folder.results, json.dumps(results, indent=2) + "\n")
    return result


def _check_watchers(progress: Any, callback: Any) -> None:
    if callable(progress):
        raise SettingError(
            "progress only turns the bar on or off, and is never called; "
            "give the function to train as callback="
        )
    if callback is None:
        return
    try:
        inspect.signature(callback).bind({})
    except ValueError:
        pass  # Some built-in functions tell no signature.
    except TypeError:
        raise SettingError(
            f"callback must be a function that takes one dict of figures, not {callback!r}"
        ) from None
