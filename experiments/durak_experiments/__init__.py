"""The harness: all that the `durak` command does, as functions. The names in `__all__` are public.

Each is imported on first use, so that `durak --help` is quick and torch stays optional.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from durak_experiments.arena.evaluation import Evaluation, evaluate
    from durak_experiments.speed.report import Speeds, bench
    from durak_experiments.training.sb3.export import export_sb3
    from durak_experiments.training.settings import TrainSettings
    from durak_experiments.training.train import TrainResult, train

_HOMES = {
    "Evaluation": "arena.evaluation",
    "evaluate": "arena.evaluation",
    "Speeds": "speed.report",
    "bench": "speed.report",
    "export_sb3": "training.sb3.export",
    "TrainSettings": "training.settings",
    "TrainResult": "training.train",
    "train": "training.train",
}

__all__ = [
    "Evaluation",
    "Speeds",
    "TrainResult",
    "TrainSettings",
    "bench",
    "evaluate",
    "export_sb3",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
