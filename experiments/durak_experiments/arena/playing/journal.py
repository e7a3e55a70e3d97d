"""`Journal`: what a run writes as it goes, so that it can be resumed after any kind of stop.

A chunk's records are written before its line in the journal, and the line says how long the record
file then was. Resuming cuts both files back to the last chunk that is whole in both. Each line's
checksum goes on from the last, and the first from the plan's, so a line counts only in its place.
"""

import contextlib
import json
import os
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from filelock import FileLock, Timeout

from durak_env import SettingError
from durak_env.files import write_atomically
from durak_experiments.arena.playing.schedule import Chunk, Forfeit, Played
from durak_experiments.records.writing import is_gzip, pack

FORMAT_VERSION = 1
PLAN, CHUNKS, COMMAND, _LOCK = "plan.json", "chunks.log", "command.json", ".lock"
_REPORT_SUFFIXES = (".json", ".html", ".md", ".tex", ".csv", ".log")


class Journal:
    """Opens the run's `folder` and its file of `records`, either of which may be None."""

    def __init__(
        self,
        stack: contextlib.ExitStack,
        folder: Path | None,
        records: Path | None,
        plan: dict[str, Any],
        resume: bool,
    ) -> None:
        self._chunks: IO[bytes] | None = None
        self._records: IO[bytes] | None = None
        self._gzipped = records is not None and is_gzip(records)
        self._unused: list[Path | None] = []
        resuming = resume and folder is not None and (folder / PLAN).exists()
        if not resuming:
            _refuse_to_overwrite(folder, records)
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
            _lock(stack, folder)
        if not resuming:
            self._unused = [records, *(folder and folder / name for name in (PLAN, CHUNKS))]
            stack.push(self._tidy)
        if records is not None:
            records.parent.mkdir(parents=True, exist_ok=True)
        if folder is not None:
            where = records and os.path.relpath(records.resolve(), folder.resolve())
            plan = json.loads(json.dumps({"version": FORMAT_VERSION, "records": where} | plan))
            self._checksum = zlib.crc32(json.dumps(plan).encode())
            if resuming:
                _check_same(folder, plan)
            else:
                if resume:
                    warnings.warn(f"{folder} holds no run yet, so one is begun", stacklevel=1)
                write_atomically(folder / PLAN, json.dumps(plan))
            self._chunks = stack.enter_context((folder / CHUNKS).open("a+b"))
        if records is not None:
            self._records = stack.enter_context(records.open("ab"))

    def _tidy(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        """A run that fails before its first result must not stand in the way of the next try."""
        if isinstance(error, Exception):
            for path in filter(None, self._unused):
                with contextlib.suppress(OSError):
                    path.unlink()

    def replay(self, chunks: Iterator[Chunk]) -> Iterator[Played]:
        """The chunks that were played before, each taken from `chunks`."""
        if self._chunks is None:
            return
        available = self._records.seek(0, os.SEEK_END) if self._records else 0
        self._chunks.seek(0)
        kept = kept_records = 0
        for line in self._chunks:
            body = line.partition(b" ")[2]
            checksum = zlib.crc32(body, self._checksum)
            if not body or line != _line(checksum, body):
                break
            if (entry := json.loads(body))["recorded"] > available:
                break
            self._checksum = checksum
            kept, kept_records = kept + len(line), entry["recorded"]
            yield _decode(next(chunks), entry)
        self._chunks.truncate(kept)
        if self._records:
            self._records.truncate(kept_records)
            self._records.seek(kept_records)

    def add(self, played: Played) -> None:
        self._unused = []
        if self._records:
            self._records.write(pack("".join(played.records), self._gzipped))
            self._records.flush()
        if self._chunks:
            entry = _encode(played) | {"recorded": self._records.tell() if self._records else 0}
            body = json.dumps(entry, separators=(",", ":")).encode() + b"\n"
            self._checksum = zlib.crc32(body, self._checksum)
            self._chunks.write(_line(self._checksum, body))
            self._chunks.flush()


def _refuse_to_overwrite(folder: Path | None, records: Path | None) -> None:
    if folder is not None and folder.exists():
        if (folder / PLAN).exists():
            raise SettingError(f"{folder} holds an earlier run; add --resume, or choose another")
        if not folder.is_dir() or any(
            path.name != COMMAND and not path.name.startswith(".") for path in folder.iterdir()
        ):
            raise SettingError(f"{folder} is in use; choose a new or empty folder for the run")
    beside_reports = folder and records and records.resolve().parent == folder.resolve()
    if records and beside_reports and records.suffix.lower() in _REPORT_SUFFIXES:
        raise SettingError(f"a report could take the name {records}; end it in .jsonl or .jsonl.gz")
    if records is not None and os.path.lexists(records):
        raise SettingError(f"{records} exists already; remove it, or write the records elsewhere")


def _lock(stack: contextlib.ExitStack, folder: Path) -> None:
    try:
        stack.enter_context(FileLock(folder / _LOCK, timeout=0))
    except Timeout:
        raise SettingError(f"another run is writing to {folder}; let it end, or stop it") from None


def _check_same(folder: Path, plan: dict[str, Any]) -> None:
    try:
        earlier = dict(json.loads((folder / PLAN).read_bytes()))
    except (TypeError, ValueError, RecursionError):
        raise SettingError(f"{folder / PLAN} is damaged; begin again in another folder") from None
    if changed := [name for name in plan if earlier.get(name) != plan[name]]:
        raise SettingError(
            f"cannot resume {folder}: it was begun with other {' and '.join(changed)} (see its "
            f"{PLAN}); resume with the same agents, files and settings, or choose another folder"
        )


def _line(checksum: int, body: bytes) -> bytes:
    return b"%08x %s" % (checksum, body)


def _encode(played: Played) -> dict[str, Any]:
    return {
        "duraks": played.duraks.tobytes().hex(),
        "leaders": played.leaders.tobytes().hex(),
        "forfeits": played.forfeits,
        "thinking": played.thinking,
    }


def _decode(chunk: Chunk, entry: dict[str, Any]) -> Played:
    duraks, leaders = (
        np.frombuffer(bytes.fromhex(entry[name]), np.int8) for name in ("duraks", "leaders")
    )
    forfeits = [Forfeit(*forfeit) for forfeit in entry["forfeits"]]
    played = Played(chunk, duraks, leaders, forfeits, entry["thinking"], [])
    return played.first(len(duraks) // chunk.table.rules.players)
