"""The harness: all that the `durak` command does, as functions. The names in `__all__` are public.

Each is imported on first use, so that `durak --help` is quick and torch stays optional.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from durak_experiments.arena.evaluation import Evaluation, evaluate

_HOMES = {
    "Evaluation": "arena.evaluation",
    "evaluate": "arena.evaluation",
}

__all__ = [
    "Evaluation",
    "evaluate",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
