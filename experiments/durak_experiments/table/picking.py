"""Choosing one game of a record file."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from durak_env import checks
from durak_experiments.records import Record, RecordError, read_records
from durak_experiments.records.reading import Source


@dataclass(frozen=True)
class FileGame:
    """Game `number` of a file, counted from 1. `name` and `max_bytes` are for `read_records`."""

    source: Source
    number: int = 1
    name: str | None = None
    max_bytes: int | None = None

    def read(self) -> tuple[Record, bool]:
        """The game, and whether anything follows it."""
        checks.integer("the number of the game", self.number, 1, 2**31)
        games = 0
        records = read_records(self.source, name=self.name, max_bytes=self.max_bytes, strict=True)
        with contextlib.closing(records):  # type: ignore[type-var]
            for games, record in enumerate(records, 1):
                if games == self.number:
                    return record, _goes_on(records)
        if not games:
            raise RecordError("the record file holds no game")
        raise RecordError(f"there is no game {self.number}: the record file ends with game {games}")


def pick_record(source: Source, number: int = 1) -> Record:
    return FileGame(source, number).read()[0]


def _goes_on(records: Iterator[Record]) -> bool:
    try:
        return next(records, None) is not None
    except RecordError:
        return True  # Whoever asks for that game is told what is wrong with it.
