"""`train`: from settings to a scored player in a run folder."""

import contextlib
import dataclasses
import functools
import importlib
import inspect
import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from durak_env import Game, Player, Positions
from durak_env.errors import MissingExtraError, SettingError, TrainingError
from durak_env.files import write_atomically
from durak_experiments.arena.evaluation import Evaluation
from durak_experiments.training import algorithm
from durak_experiments.training.folder import RunFolder, require_same_run
from durak_experiments.training.settings import BY_ALGO, TrainSettings, completed, games_by_rules

RESULTS_VERSION = 1
_FAR_SHORT = 0.5  # of the steps that were asked for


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
    progress: bool = False,
    callback: Callable[[dict[str, Any]], Any] | None = None,
    starts: Positions | Iterable[Game] | str | os.PathLike[str] | None = None,
) -> TrainResult:
    """Train a player in the folder `out`, by default a new one in `runs/`, and score it.

    With `resume`, continue the run in `out` from its last checkpoint, by its saved settings or by
    `settings` that differ from them only in the budget, the device or the evaluation.

    `callback` is given the figures of each update and each point of the curve, as a dict. If it
    returns False, the run stops, and is saved and scored. If it raises, the run is saved first.

    `starts` takes the place of that setting: positions or a record file, to begin the games from.
    """
    _check_watchers(progress, callback)
    if settings is not None and not isinstance(settings, TrainSettings):
        raise SettingError(f"settings must be a TrainSettings, not {settings!r}")
    folder = None if out is None else RunFolder(out)
    changes: dict[str, Any] = {} if starts is None else {"starts": starts}
    if resume:
        if folder is None:
            raise SettingError("name the folder of the run to resume")
        saved = folder.saved_settings()
        settings = dataclasses.replace(settings or TrainSettings.from_dict(saved), **changes)
        settings = completed(settings)
        require_same_run(saved, settings, folder.settings)
    else:
        settings = completed(dataclasses.replace(settings or TrainSettings(), **changes))
        if folder is not None:
            folder.require_unused()
    learn = _learner(settings)
    from durak_experiments.training.processes import Processes
    from durak_experiments.training.run import Run

    processes = Processes(settings.device)
    try:
        with processes.working(settings.threads or 1):
            run = Run(settings, folder, processes, resume, progress, callback)
            learn(run)
    except OSError as error:
        raise TrainingError(
            f"the run cannot write {error.filename or 'its files'}: {error.strerror or error}; "
            "any checkpoint that it has saved is whole, and --resume continues from it"
        ) from error
    if run.raised is not None:
        raise run.raised

    done = run.progress
    result = TrainResult(run.folder.path, done.steps, done.seconds, run.interrupted, {})
    if run.interrupted or not processes.leads:
        return result
    if settings.steps and done.steps < _FAR_SHORT * settings.steps and not run.stopped:
        warnings.warn(
            f"the {settings.minutes:g} minutes ran out after {done.steps:,} of "
            f"{settings.steps:,} steps, so the player is weaker than planned; go on with "
            f"--resume and --steps {settings.steps}",
            stacklevel=2,
        )
    scores = {}
    for name in settings.eval_against:
        score = run.score(name, settings.eval_games, "evaluation")
        scores[name] = dataclasses.replace(score, agent=str(run.folder.path))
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


def rehearse(settings: TrainSettings) -> None:
    """Raise whatever a run would raise before its first round. Nothing is written."""
    learn = _learner(settings := completed(settings))
    from durak_experiments.training.processes import Processes
    from durak_experiments.training.run import Rehearsal, RehearsalOverError

    processes = Processes("cpu")  # Its own device may be on another machine.
    with contextlib.suppress(RehearsalOverError), processes.working(1):
        learn(Rehearsal(settings, None, processes, resume=False, bar=False))


def _learner(settings: TrainSettings) -> Callable[[Any], None]:
    for opponent in settings.eval_against:
        Player(opponent, games_by_rules(settings)[0][0])
    try:
        if settings.algo in BY_ALGO:
            return importlib.import_module(f"{__package__}.{settings.algo}.loop").learn
        from durak_experiments.training.kit.trainer import drive
    except ImportError as error:
        raise MissingExtraError.naming("train", "training") from error
    function = algorithm.named(settings.algo)
    return functools.partial(
        drive, function=function, keywords=algorithm.keywords(function, settings)
    )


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
