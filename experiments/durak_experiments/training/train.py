"""`train`: from settings to a scored player in a run folder."""

import dataclasses
import importlib
import json
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from durak_env.batch.players import as_agent
from durak_env.errors import MissingExtraError, SettingError, TrainingError
from durak_env.files import write_atomically
from durak_experiments.arena.evaluation import Evaluation
from durak_experiments.training.folder import RunFolder, require_same_run
from durak_experiments.training.settings import TrainSettings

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


def train(
    settings: TrainSettings | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    progress: bool = False,
) -> TrainResult:
    """Train a player in the folder `out`, by default a new one in `runs/`, and score it.

    With `resume`, continue the run in `out` from its last checkpoint, by its saved settings or by
    `settings` that differ from them only in the budget, the device or the evaluation.
    """
    if settings is not None and not isinstance(settings, TrainSettings):
        raise SettingError(f"settings must be a TrainSettings, not {settings!r}")
    folder = None if out is None else RunFolder(out)
    if resume:
        if folder is None:
            raise SettingError("name the folder of the run to resume")
        saved = folder.saved_settings()
        settings = settings or TrainSettings.from_dict(saved)
        require_same_run(saved, settings, folder.settings)
    else:
        settings = settings or TrainSettings()
        if folder is not None:
            folder.require_unused()
    for opponent in settings.eval_against:
        as_agent(opponent, settings._games_by_rules()[0][0])

    try:
        import torch

        from durak_experiments.training.run import Run
        from durak_experiments.training.team import Team

        trainer = importlib.import_module(f"{__package__}.{settings.algo}.loop")
    except ImportError as error:
        raise MissingExtraError.naming("train", "training") from error

    # Threads wait for each other at every small product of matrices, so several collapse as soon
    # as another process takes a core from one. That goes for the opponents' BLAS too.
    threads = torch.get_num_threads()
    torch.set_num_threads(settings.threads or 1)
    try:
        with threadpool_limits(1, "blas"), Team(settings.device) as team:
            run = Run(settings, folder, team, resume, progress)
            trainer.learn(run)
    except OSError as error:
        raise TrainingError(
            f"the run cannot write {error.filename or 'its files'}: {error.strerror or error}; "
            "any checkpoint that it has saved is whole, and --resume continues from it"
        ) from error
    finally:
        torch.set_num_threads(threads)

    scores = {}
    if team.leads and not run.interrupted:
        if settings.steps and run.progress.steps < _FAR_SHORT * settings.steps:
            warnings.warn(
                f"the {settings.minutes:g} minutes ran out after {run.progress.steps:,} of "
                f"{settings.steps:,} steps, so the player is weaker than planned; go on with "
                f"--resume and --steps {settings.steps}",
                stacklevel=2,
            )
        for name in settings.eval_against:
            result = run.score(name, settings.eval_games, "evaluation")
            scores[name] = dataclasses.replace(result, agent=str(run.folder.path))
        results = {"version": RESULTS_VERSION, **dataclasses.asdict(run.progress)}
        results["scores"] = {name: result.to_dict() for name, result in scores.items()}
        write_atomically(run.folder.results, json.dumps(results, indent=2) + "\n")
    return TrainResult(
        run.folder.path, run.progress.steps, run.progress.seconds, run.interrupted, scores
    )
