"""Choosing one game of a record file."""

import contextlib

from durak_env import checks
from durak_experiments.records import Record, RecordError, read_records
from durak_experiments.records.reading import Source


def pick_record(source: Source, number: int = 1, max_bytes: int | None = None) -> Record:
    """Game `number` of a file, counted from 1."""
    checks.integer("the number of the game", number, 1, 2**31)
    games = 0
    records = read_records(source, max_bytes=max_bytes, strict=True)
    with contextlib.closing(records):  # type: ignore[type-var]
        for games, record in enumerate(records, 1):
            if games == number:
                return record
    if not games:
        raise RecordError("the record file holds no game")
    raise RecordError(f"there is no game {number}: the record file ends with game {games}")
