"""`read_records`: streaming a record file as people really save it, within limits."""

import contextlib
import gzip
import io
import itertools
import os
import re
import warnings
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from durak_env import checks
from durak_env.files import as_text, user_path
from durak_experiments.records.record import (
    MAX_LINE,
    NotARecordError,
    Record,
    RecordError,
    RecordWarning,
)

# Games shrink about tenfold and the most repetitive ones 200-fold; a gzip bomb, 1,000-fold.
MAX_EXPANSION, FREE_EXPANSION = 500, 4_000_000
MAX_GAP = 100_000  # lines in a row without a game; a tiny gzip can hold millions

_GZIP = b"\x1f\x8b"
_PADDING = " \t\n\ufeff\x1a\x00"
_STRINGS = re.compile(r'"(?:[^"\\]|\\.)*+"?')

Source = str | os.PathLike[str] | bytes | BinaryIO


def read_records(
    source: Source, *, name: str | None = None, max_bytes: int | None = None, strict: bool = False
) -> Iterator[Record]:
    """Replay and check each game of a path, of bytes or of a binary stream, gzipped or not.

    A wrong record raises `RecordError` with the file's `name`, the line and the move. A file that
    was cut short yields its whole games and a `RecordWarning`, or with `strict` a `RecordError`.
    `max_bytes` limits the unpacked size, as for an upload.
    """
    if max_bytes is not None:
        max_bytes = checks.integer("max_bytes", max_bytes, 1, 2**63)
    with _opened(source, name) as (stream, name):
        yield from _records(_Unpacked(stream, name, max_bytes), name, strict)


def holds_more_than(path: str | os.PathLike[str], games: int) -> bool:
    """Whether a file has lines for more than so many `games`. It replays none of them."""
    with _opened(path, None) as (stream, name):
        lines = _lines(_Unpacked(stream, name, None), name)
        return any(itertools.islice(lines, games, None))


@contextlib.contextmanager
def _opened(source: Source, name: str | None) -> Iterator[tuple[Any, str]]:
    with contextlib.ExitStack() as stack:
        stream: Any = io.BytesIO(source) if isinstance(source, bytes | bytearray) else source
        if isinstance(source, str | os.PathLike):
            name = name or os.fspath(source)
            try:
                stream = stack.enter_context(user_path(source).open("rb"))
            except OSError as error:
                raise RecordError(f"cannot read {name}: {error.strerror}") from None
        elif isinstance(stream, io.TextIOBase) or not hasattr(stream, "read"):
            raise RecordError("records are read from a path, bytes, or a file opened with 'rb'")
        yield stream, name or "the record file"


def _records(unpacked: "_Unpacked", name: str, strict: bool) -> Iterator[Record]:
    lines, games, cut = _lines(unpacked, name), 0, False
    for number, line in lines:
        try:
            if "\ufffd" in line:
                raise NotARecordError("not UTF-8 text; records are JSON Lines, plain or gzipped")
            record = Record.from_line(line)
        except RecordError as error:
            if not (cut := _left_open(line) and next(lines, None) is None):
                is_foreign = isinstance(error, NotARecordError) and not games
                lead = "this is not a Durak record: " if is_foreign else ""
                raise RecordError(f"{lead}{name}, line {number}: {error}") from None
        else:
            games += 1
            yield record
    if cut or unpacked.cut:
        where = f" in line {number}" if cut else ""
        if strict:
            raise RecordError(
                f"{name} is cut short{where}, within game {games + 1:,}; save or copy it again"
            )
        message = f"{name} is cut short{where}; its {games:,} whole games were read"
        warnings.warn(message, RecordWarning, stacklevel=3)


def _lines(unpacked: "_Unpacked", name: str) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor comments, with their numbers."""
    text, last = as_text(io.BufferedReader(unpacked), "replace"), 0
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 2), ""), 1):
        if len(line) > MAX_LINE + 1:
            yield number, line  # as it is, to be refused
            return
        # The brackets and commas are those of a JSON list with one record to a line.
        line = line.strip(_PADDING).removesuffix(",")
        if line not in ("", "[", "]") and not line.startswith(("#", "//", "```")):
            last = number
            yield number, line
        elif number - last > MAX_GAP:
            raise RecordError(f"{name}, line {number}: no game for more than {MAX_GAP:,} lines")


def _left_open(line: str) -> bool:
    bare = _STRINGS.sub("", line)
    return len(line) <= MAX_LINE and line[0] == "{" and bare.count("{") > bare.count("}")


class _Peeked(io.RawIOBase):
    """A stream whose first two bytes are known, and whose bytes are counted."""

    def __init__(self, stream: Any) -> None:
        self._stream, self.count = stream, 0
        self.head = self._waiting = self._take(1) + self._take(1)

    def _take(self, size: int) -> bytes:
        data = self._stream.read(size)
        self.count += len(data)
        return data

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self._waiting = self._waiting[: len(buffer)], self._waiting[len(buffer) :]
        data = data or self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class _Unpacked(_Peeked):
    """The bytes of a stream, or those that it expands to if it is a gzip."""

    def __init__(self, stream: Any, name: str, max_bytes: int | None) -> None:
        self._packed, self._name, self._max_bytes = _Peeked(stream), name, max_bytes
        self.cut = False
        packed = io.BufferedReader(self._packed)
        super().__init__(gzip.GzipFile(fileobj=packed) if self._packed.head == _GZIP else packed)

    def _take(self, size: int) -> bytes:
        try:
            # Unlike read, read1 hands over all that comes before a cut.
            data = b"" if self.cut else self._stream.read1(size)
        except EOFError:
            data, self.cut = b"", True
        except (gzip.BadGzipFile, zlib.error) as error:
            raise RecordError(f"{self._name} is a damaged gzip file: {error}") from None
        self.count += len(data)
        if self._max_bytes is not None and self.count > self._max_bytes:
            raise RecordError(f"{self._name} holds more than {self._max_bytes:,} bytes of records")
        if self.count > FREE_EXPANSION + MAX_EXPANSION * self._packed.count:
            raise RecordError(
                f"{self._name} expands to more than {MAX_EXPANSION} times its size, which games "
                "never do; if you trust it, unpack it first"
            )
        return data
