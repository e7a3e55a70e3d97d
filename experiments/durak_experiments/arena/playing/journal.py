"""`Journal`: what a run writes as it goes, so that it can be resumed after any kind of stop.

A chunk's records are written before its line in the journal, and the line says how long the record
file then was. Resuming cuts both files back to the last chunk that is whole in both. Each line's
checksum goes on from the last, and the first from the plan's, so a line counts only in its place.
"""

import contextlib
import itertools
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from durak_env import SettingError
from durak_env.files import require_new, write_atomically
from durak_experiments.arena.playing.plan import PLAN, Plan
from durak_experiments.arena.playing.record_file import RecordFile
from durak_experiments.arena.playing.schedule import Chunk, Forfeit, Played, Terms
from durak_experiments.arena.playing.transcripts import TRANSCRIPTS
from durak_experiments.folders import claim, require_unused

CHUNKS = "chunks.log"
_REPORT_SUFFIXES = (".json", ".html", ".md", ".tex", ".csv", ".log")


class Journal:
    """Opens the run's `folder` and its file of `records`, either of which may be None.

    If it is `resuming`, the folder is held already, and the `plan` is the one that it has.
    """

    def __init__(
        self,
        stack: contextlib.ExitStack,
        folder: Path | None,
        records: Path | None,
        terms: Terms,
        plan: Plan,
        resuming: bool,
    ) -> None:
        self._terms = terms
        self._chunks: IO[bytes] | None = None
        self._unused: list[Path | None] = []
        if not resuming:
            _refuse_to_overwrite(folder, records)
            if folder is not None:
                claim(stack, folder)
                require_unused(folder, PLAN)  # Another run may have come and gone meanwhile.
            self._unused = [records, *(folder and folder / name for name in (PLAN, CHUNKS))]
            stack.push(self._tidy)
        if records is not None:
            records.parent.mkdir(parents=True, exist_ok=True)
        if folder is not None:
            self._checksum = zlib.crc32(json.dumps(plan).encode())
            if not resuming:
                write_atomically(folder / PLAN, json.dumps(plan))
            self._chunks = stack.enter_context((folder / CHUNKS).open("a+b"))
        self._records = records and RecordFile(stack, records, terms)

    def keep(self) -> None:
        """Leave the run to be resumed, even if it fails before its first result."""
        self._unused = []

    def _tidy(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        """A run that fails before its first result must not stand in the way of the next try."""
        if isinstance(error, Exception):
            for path in filter(None, self._unused):
                with contextlib.suppress(OSError):
                    path.unlink()

    def replay(self, chunks: Iterator[Chunk]) -> Iterator[tuple[Played, Chunk]]:
        """The games that were played before, each with its chunk among all the run's `chunks`.

        No file is changed until the last has been taken.
        """
        if self._chunks is None:
            return
        self._chunks.seek(0)
        kept, chunk = 0, next(chunks, None)
        for line in self._chunks:
            body = line.partition(b" ")[2]
            checksum = zlib.crc32(body, self._checksum)
            if chunk is None or not body or line != _line(checksum, body):
                break
            played = _decode(chunk, entry := json.loads(body))
            # A journal of version 1 may count the failures of our own agents as forfeits.
            if any(self._terms.entrants[forfeit.entrant].is_ours for forfeit in played.forfeits):
                break
            if self._records and not self._records.keep(played, entry["recorded"]):
                break
            self._checksum, kept = checksum, kept + len(line)
            yield played, chunk
            chunk = next(chunks, None)
        if self._records:
            self._records.cut(itertools.chain([chunk] if chunk else [], chunks))
        self._chunks.truncate(kept)

    def add(self, played: Played) -> None:
        self.keep()
        recorded = self._records.add(played) if self._records else 0
        if self._chunks:
            entry = _encode(played) | {"recorded": recorded}
            body = json.dumps(entry, separators=(",", ":")).encode() + b"\n"
            self._checksum = zlib.crc32(body, self._checksum)
            self._chunks.write(_line(self._checksum, body))
            self._chunks.flush()


def _refuse_to_overwrite(folder: Path | None, records: Path | None) -> None:
    if folder is not None:
        require_unused(folder, PLAN)
    beside_reports = folder and records and records.resolve().parent == folder.resolve()
    if records and beside_reports and records.name.lower() == TRANSCRIPTS:
        raise SettingError(f"{records} is the name of the run's transcripts; choose another")
    if records and beside_reports and records.suffix.lower() in _REPORT_SUFFIXES:
        raise SettingError(f"a report could take the name {records}; end it in .jsonl or .jsonl.gz")
    if records is not None:
        require_new(records)


def _line(checksum: int, body: bytes) -> bytes:
    return b"%08x %s" % (checksum, body)


def _encode(played: Played) -> dict[str, Any]:
    optional = {
        "luck": None if played.luck is None else played.luck.tolist(),
        "counts": played.counts,
        "actions": played.actions,
    }
    return {
        "duraks": played.duraks.tobytes().hex(),
        "leaders": played.leaders.tobytes().hex(),
        "forfeits": played.forfeits,
        "thinking": played.thinking,
    } | {key: value for key, value in optional.items() if value}


def _decode(chunk: Chunk, entry: dict[str, Any]) -> Played:
    duraks, leaders = (
        np.frombuffer(bytes.fromhex(entry[name]), np.int8) for name in ("duraks", "leaders")
    )
    forfeits = [Forfeit(*forfeit) for forfeit in entry["forfeits"]]
    luck = np.array(entry["luck"], np.float32) if "luck" in entry else None
    optional = luck, entry.get("counts", ()), entry.get("actions")
    played = Played(chunk, duraks, leaders, forfeits, entry["thinking"], [], *optional)
    return played.first(len(duraks) // chunk.table.sides)
