"""`RunFolder`: where a run keeps its files, and what it must still be if it is resumed."""

import inspect
import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from durak_agents.internal.models import FILE_NAME, GRAPH_NAME
from durak_agents.internal.names import Description, code_files, identity_of, import_object
from durak_env.errors import DurakError, TrainingError
from durak_env.files import user_path
from durak_experiments import folders
from durak_experiments.config_file import read_config
from durak_experiments.training.settings import (
    FLAT_NETWORK,
    STARTS_NAME,
    TrainSettings,
    as_begun,
    completed,
    games_by_rules,
    is_users,
    shares_of,
)

# A resumed run may change these. Any other change would make it a different run.
_RESUMABLE = (
    *("steps", "minutes", "device", "processes", "threads"),
    *("eval_against", "eval_games", "curve_points", "curve_games"),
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

    def snapshot(self, steps: int) -> Path:
        return self.snapshots / f"step-{steps}.safetensors"

    def require_unused(self) -> None:
        folders.require_unused(self.path, self.settings.name, TrainingError)

    def clear(self) -> None:
        """Remove what a run has written, and nothing else."""
        for path in (self.snapshots, self.tensorboard):
            shutil.rmtree(path, ignore_errors=True)
        for path in (self.model, self.checkpoint, self.picture, self.starts, self.figures):
            path.unlink(missing_ok=True)
        self.settings.unlink(missing_ok=True)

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
        _settings_in(self.settings, saved := read_config(self.settings))
        return saved

    def require_same_run(self, saved: dict[str, Any], now: TrainSettings, source: Path) -> None:
        """Refuse settings that do not continue the run that `source` was `saved` from."""
        was = _settings_in(source, saved)
        old, new = _comparable(was), _comparable(now)
        if is_users(was.algo) and old["algo"] == new["algo"]:  # It may have gained keywords.
            vars(was)["algo"] = now.algo
            old = _comparable(completed(was))
        folders.require_same_settings(self.path, old, new, TrainingError)

    def require_same_code(
        self, was: Mapping[str, Any], now: Mapping[str, Any], trusted: bool
    ) -> None:
        """Refuse `identities` that have changed. Those that were not stored cannot be checked."""
        for name in was.keys() & now.keys():
            settings = {key: now[name]["settings"].get(key) for key in was[name]["settings"]}
            changes = folders.code_changes(was[name], now[name] | {"settings": settings})
            folders.require_same_code(self.path, name, changes, trusted, TrainingError)


def _settings_in(source: Path, saved: dict[str, Any]) -> TrainSettings:
    try:
        TrainSettings.from_dict(saved)
        settings = TrainSettings.from_dict(as_begun(saved, saved))
        return settings if is_users(settings.algo) else completed(settings)
    except DurakError as error:
        raise type(error)(f"{source}: {error}") from None


def _comparable(settings: TrainSettings) -> dict[str, Any]:
    table = {key: value for key, value in settings.to_dict().items() if key not in _RESUMABLE}
    table |= table.pop("rules")
    if table.pop("tables", None):
        pairs = zip(games_by_rules(settings), shares_of(settings), strict=True)
        table["tables"] = [rules.to_dict() | {"share": share} for (rules, _), share in pairs]
    # A file may move, since its code is checked. Starts are compared with the run's own copy.
    table["network"] = table.get("network", FLAT_NETWORK).rpartition(":")[2]
    table |= {key: Path(table[key]).name for key in ("algo", "features", "reward") if key in table}
    return table | {"starts": "starts" in table}


def identities(settings: TrainSettings) -> dict[str, Any]:
    """The user's code and files that a run learns from, as plain values, by what to call each.

    Ours are known by their versions, so that an upgrade changes none.
    """
    functions = {"the reward function": settings.reward, "the feature function": settings.features}
    functions["the algorithm"] = settings.algo if is_users(settings.algo) else None
    found = {role: _of_function(given) for role, given in functions.items() if given is not None}
    found |= {f"the opponent {name}": identity_of(name) for name in settings.opponents}
    if settings.teacher and not settings.records:  # With records, it is only a label in them.
        found[f"the teacher {settings.teacher}"] = identity_of(settings.teacher)
    return json.loads(json.dumps(found))


def _of_function(given: Any) -> dict[str, Any]:
    function = inspect.unwrap(import_object(given) if isinstance(given, str) else given)
    constants: dict[str, Any] = {}
    if inspect.isfunction(function):
        # What it reads of a notebook, or of the function that made it.
        outer = inspect.getclosurevars(function)
        keywords = inspect.signature(function).parameters.items()
        constants = {**outer.nonlocals, **{name: keyword.default for name, keyword in keywords}}
        constants |= {} if code_files(function) else outer.globals
    description = Description()
    plain = {
        name: value
        for name, value in constants.items()
        if isinstance(value, int | float | str | tuple | np.generic | np.ndarray)
        or (isinstance(value, list | dict) and value)  # It may be logging to an empty one.
        or inspect.isfunction(value)
    }
    code = description.of_settings({"code": function})["code"]
    return {"files": {}, "code": code, "settings": description.of_settings(plain)}
