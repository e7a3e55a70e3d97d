"""The positions that a run's games begin from. The run keeps a copy of them, to resume with."""

from collections.abc import Iterator
from typing import Any

from durak_env import Positions, TrainingError
from durak_experiments.records import Record, read_starts, write_records
from durak_experiments.records.held_out import require_training_deals
from durak_experiments.training.folder import RunFolder
from durak_experiments.training.settings import TrainSettings


def named(settings: TrainSettings) -> Positions | None:
    if isinstance(path := settings.starts, str):
        return read_starts(path, settings.starts_talon, for_training=True)
    if settings.starts is not None:
        require_training_deals(settings.starts, "the starts")
    return settings.starts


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
