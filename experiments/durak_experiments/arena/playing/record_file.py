"""`RecordFile`: a run's records, which on resuming are cut back only if they are its own."""

import contextlib
import gzip
import os
import warnings
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from durak_env import SettingError
from durak_experiments.arena.playing.schedule import Chunk, Played, Terms
from durak_experiments.records import Record, RecordError, RecordWarning, read_records
from durak_experiments.records.writing import is_gzip, pack


class RecordFile:
    def __init__(self, stack: contextlib.ExitStack, path: Path, terms: Terms) -> None:
        self._path, self._terms, self._gzipped = path, terms, is_gzip(path)
        self._file = stack.enter_context(path.open("a+b"))
        self._size = self._file.seek(0, os.SEEK_END)
        self._kept = 0

    def keep(self, played: Played, end: int) -> bool:
        """Keep the next records, which are of these games and go up to `end`, if they are whole."""
        if end > self._size:
            return False
        self._file.seek(self._kept)
        data = self._file.read(end - self._kept)
        try:
            *lines, rest = (gzip.decompress(data) if self._gzipped else data).decode().split("\n")
            expected = list(self._scheduled([played.chunk]))
            if rest or len(lines) != len(expected):
                raise self._not_ours()
            for k in (0, -1):
                record = Record.from_line(lines[k])
                durak, sides = record.game.durak, played.chunk.table.sides
                lost = -1 if durak is None else durak % sides
                if _heading(record) != expected[k] or lost != max(played.duraks[k], -1):
                    raise self._not_ours()
        except (RecordError, UnicodeError, EOFError, gzip.BadGzipFile, zlib.error):
            raise self._not_ours() from None
        self._kept = end
        return True

    def cut(self, to_play: Iterable[Chunk]) -> None:
        """Drop what was not kept. It must be the first games of `to_play`, which replace it."""
        self._file.seek(self._kept)
        expected = self._scheduled(to_play)
        try:
            with warnings.catch_warnings(action="ignore", category=RecordWarning):
                # One byte does not show a gzip to be one.
                for record in read_records(self._file) if self._size > self._kept + 1 else ():
                    if _heading(record) != next(expected, None):
                        raise self._not_ours()
        except RecordError:
            raise self._not_ours() from None
        self._file.truncate(self._kept)
        self._file.seek(self._kept)

    def add(self, played: Played) -> int:
        """Write the games, and return how long the file then is."""
        self._file.write(pack("".join(played.records), self._gzipped))
        self._file.flush()
        return self._file.tell()

    def _scheduled(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Any, ...]]:
        """The `_heading` of each of their games."""
        names = [entrant.recorded_name for entrant in self._terms.entrants]
        for chunk in chunks:
            table = chunk.table
            for number, places in zip(
                chunk.numbers().tolist(), chunk.seating().tolist(), strict=True
            ):
                deal, agents = number // table.sides, tuple(names[table.seated[k]] for k in places)
                yield table.rules, agents, self._terms.purpose, table.seed, deal

    def _not_ours(self) -> SettingError:
        return SettingError(
            f"cannot resume: {self._path} holds something other than this run's records, and is "
            "left as it is; put the run's own file back, or move this one away to play them again"
        )


def _heading(record: Record) -> tuple[Any, ...]:
    return record.game.rules, record.agents, *map(record.info.get, ("purpose", "seed", "deal"))
