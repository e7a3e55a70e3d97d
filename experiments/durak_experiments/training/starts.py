"""The positions that a run's games begin from. The run keeps a copy of them, to resume with."""

import warnings
from collections.abc import Iterator
from typing import Any

from durak_env import Positions, TrainingError
from durak_experiments.records import Record, read_records, read_starts, write_records
from durak_experiments.training.folder import RunFolder
from durak_experiments.training.settings import TrainSettings


def named(settings: TrainSettings) -> Positions | None:
    if not isinstance(path := settings.starts, str):
        return settings.starts
    starts = read_starts(path, settings.starts_talon)
    if any(record.info.get("purpose") == "evaluation" for record in read_records(path)):
        warnings.warn(
            f"{path} holds games of evaluation deals, and a player that learns from them will "
            "score too well there; record others with --purpose training",
            stacklevel=1,
        )
    return starts


def keep(starts: Positions, folder: RunFolder) -> None:
    write_records(folder.starts, _records(starts), overwrite=True)


def resumed(settings: TrainSettings, folder: RunFolder) -> Positions | None:
    """The run's own copy. Starts that are given anew must be the same."""
    if settings.starts is None:
        return None
    if not folder.starts.is_file():
        raise TrainingError(
            f"{folder.path} has lost its {folder.starts.name}, so it cannot be resumed; put that "
            f"back, or start a new run from its model with --init {folder.path}"
        )
    kept = read_starts(folder.starts)
    if settings.starts != folder.saved_settings().get("starts"):
        given: Any = named(settings)
        if list(map(Record.to_line, _records(given))) != list(map(Record.to_line, _records(kept))):
            raise TrainingError(
                f"the run in {folder.path} began from other starts; resume it without naming any, "
                "or start a new run from it with --init"
            )
    return kept


def _records(starts: Positions) -> Iterator[Record]:
    return (Record(starts.game(i), [""] * starts.rules.players) for i in range(len(starts)))
