"""The harness: all that the `durak` command does, as functions. The names in `__all__` are public,
as are those of `algorithms`, `records`, `table` and `analysis`.

Each is imported on first use, so that `durak --help` is quick and torch stays optional.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from durak_experiments.arena.arena import RunOptions
    from durak_experiments.arena.benchmark import Benchmark, benchmark
    from durak_experiments.arena.comparison import Comparison, compare
    from durak_experiments.arena.crossplay import CrossPlay, crossplay
    from durak_experiments.arena.evaluation import Evaluation, evaluate
    from durak_experiments.arena.sprt import SprtResult, sprt
    from durak_experiments.arena.tournament import Tournament, tournament
    from durak_experiments.exploit.exact import Exploitability, exploitability
    from durak_experiments.exploit.searched import SearchExploiter, search_exploiter
    from durak_experiments.exploit.trained import Exploiter, train_exploiter
    from durak_experiments.speed.report import Speeds, bench
    from durak_experiments.studies.study import Study, study
    from durak_experiments.training.onnx_export import export_onnx
    from durak_experiments.training.opening import load_network, network_inputs
    from durak_experiments.training.sb3.export import export_sb3
    from durak_experiments.training.settings import TrainSettings
    from durak_experiments.training.train import TrainResult, train

_HOMES = {
    "Benchmark": "arena.benchmark",
    "benchmark": "arena.benchmark",
    "CrossPlay": "arena.crossplay",
    "crossplay": "arena.crossplay",
    "Comparison": "arena.comparison",
    "compare": "arena.comparison",
    "Evaluation": "arena.evaluation",
    "evaluate": "arena.evaluation",
    "SprtResult": "arena.sprt",
    "sprt": "arena.sprt",
    "Tournament": "arena.tournament",
    "tournament": "arena.tournament",
    "Exploitability": "exploit.exact",
    "exploitability": "exploit.exact",
    "Exploiter": "exploit.trained",
    "train_exploiter": "exploit.trained",
    "SearchExploiter": "exploit.searched",
    "search_exploiter": "exploit.searched",
    "RunOptions": "arena.arena",
    "Speeds": "speed.report",
    "bench": "speed.report",
    "Study": "studies.study",
    "study": "studies.study",
    "export_onnx": "training.onnx_export",
    "load_network": "training.opening",
    "network_inputs": "training.opening",
    "export_sb3": "training.sb3.export",
    "TrainSettings": "training.settings",
    "TrainResult": "training.train",
    "train": "training.train",
}

__all__ = [
    "Benchmark",
    "Comparison",
    "CrossPlay",
    "Evaluation",
    "Exploitability",
    "Exploiter",
    "RunOptions",
    "SearchExploiter",
    "Speeds",
    "SprtResult",
    "Study",
    "Tournament",
    "TrainResult",
    "TrainSettings",
    "bench",
    "benchmark",
    "compare",
    "crossplay",
    "evaluate",
    "exploitability",
    "export_onnx",
    "export_sb3",
    "load_network",
    "network_inputs",
    "search_exploiter",
    "sprt",
    "study",
    "tournament",
    "train",
    "train_exploiter",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
