"""`RunFolder`: where a run keeps its files."""

import os
from pathlib import Path
from typing import Any

from durak_agents.networks.model import FILE_NAME, GRAPH_NAME
from durak_env.errors import DurakError, TrainingError
from durak_env.files import user_path
from durak_experiments.config_file import read_config
from durak_experiments.training.settings import STARTS_NAME, TrainSettings

# A resumed run may change these. Any other change would make it a different run.
RESUMABLE = (
    "steps",
    "minutes",
    "device",
    "threads",
    "eval_against",
    "eval_games",
    "curve_points",
    "curve_games",
)


class RunFolder:
    """The paths of one run."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = user_path(path)
        self.settings = self.path / "settings.toml"
        self.model = self.path / FILE_NAME
        self.graph = self.path / GRAPH_NAME
        self.checkpoint = self.path / "checkpoint.safetensors"
        self.snapshots = self.path / "snapshots"
        self.picture = self.path / "learning-curve.png"
        self.results = self.path / "results.json"
        self.starts = self.path / STARTS_NAME
        self.figures = self.path / "figures.jsonl"
        self.tensorboard = self.path / "tensorboard"
        self.lock = self.path / ".lock"

    @classmethod
    def create_numbered(cls, algo: str) -> "RunFolder":
        """Make the first of `runs/ALGO-1`, `runs/ALGO-2` and so on that nobody else has made."""
        Path("runs").mkdir(exist_ok=True)
        number = 1
        while True:
            try:
                (path := Path("runs", f"{algo}-{number}")).mkdir()
                return cls(path)
            except FileExistsError:
                number += 1

    def snapshot(self, steps: int) -> Path:
        return self.snapshots / f"step-{steps}.safetensors"

    def require_unused(self) -> None:
        if self.settings.exists():
            raise TrainingError(
                f"{self.path} already holds a run; use --resume, or choose another --out"
            )
        if self.path.exists() and (
            not self.path.is_dir() or any(path != self.lock for path in self.path.iterdir())
        ):
            raise TrainingError(
                f"{self.path} exists and is not an empty folder; choose another --out"
            )

    def saved_settings(self) -> dict[str, Any]:
        if not self.settings.is_file():
            raise TrainingError(
                f"there is no run to resume in {self.path}: it has no settings.toml"
            )
        if self.model.exists() and not self.checkpoint.exists():
            raise TrainingError(
                f"{self.path} has lost its {self.checkpoint.name}, so it cannot be resumed; "
                f"start a new run from its model with --init {self.path}"
            )
        saved = read_config(self.settings)
        _settings_in(self.settings, saved)
        return saved


def _settings_in(source: Path, saved: dict[str, Any]) -> TrainSettings:
    try:
        return TrainSettings.from_dict(saved)
    except DurakError as error:
        raise type(error)(f"{source}: {error}") from None


def require_same_run(saved: dict[str, Any], settings: TrainSettings, source: Path) -> None:
    """Refuse `settings` unless they continue the run that `source` was `saved` from."""
    old, new = _settings_in(source, saved).to_dict(), settings.to_dict()
    old, new = old | old.pop("rules"), new | new.pop("rules")
    if "network" in old and "network" in new:  # Its file may move: the model knows its code.
        old["network"], new["network"] = (t["network"].rpartition(":")[2] for t in (old, new))
    old["algo"], new["algo"] = (Path(t["algo"]).name for t in (old, new))  # So may this one.
    if "starts" in old and "starts" in new:  # They are compared with the run's own copy.
        new["starts"] = old["starts"]
    for name in sorted((old.keys() | new.keys()) - {"rules", *RESUMABLE}):
        if old.get(name) != new.get(name):
            raise TrainingError(
                f"{source} is from a run with {name}={old.get(name)!r}, not {new.get(name)!r}; "
                "resume with its own settings, or start a new run from it with --init"
            )


def require_same_budget(
    folder: RunFolder, settings: TrainSettings, steps: int, seconds: float
) -> None:
    """A finished run may be scored again, but a new budget that is already spent is a mistake."""
    saved = folder.saved_settings()
    if (saved.get("steps"), saved.get("minutes")) != (settings.steps, settings.minutes):
        raise TrainingError(
            f"{folder.path} has already had {steps:,} steps and {seconds / 60:.1f} minutes; "
            "a budget counts from the start of the run, so give a larger one"
        )
