"""`write_records`: streaming records to a file."""

import gzip
import itertools
import os
from collections.abc import Iterable
from pathlib import Path

from durak_env import checks
from durak_env.files import creating, replacing, user_path
from durak_experiments.records.record import Record, RecordError

_BLOCK = 256  # records in one gzip member


def write_records(
    path: str | os.PathLike[str], records: Iterable[Record], *, overwrite: bool = False
) -> int:
    """Write the records, gzipped if the name ends in `.gz`, and return how many there were.

    The file appears once it is whole. It takes the place of another only with `overwrite`.
    """
    path, count = user_path(path), 0
    lines = map(_line, [records] if isinstance(records, Record) else records)
    with (replacing if checks.flag("overwrite", overwrite) else creating)(path) as file:
        while block := list(itertools.islice(lines, _BLOCK)):
            file.write(pack("".join(block), is_gzip(path)))
            count += len(block)
    return count


def _line(record: Record) -> str:
    if not isinstance(record, Record):
        raise RecordError(f"cannot write a {type(record).__name__}; give Record(game, agents)")
    return record.to_line()


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def pack(lines: str, gzipped: bool) -> bytes:
    """Lines as bytes that can be appended to a file: gzip members in a row are one gzip."""
    return gzip.compress(lines.encode(), 4, mtime=0) if gzipped else lines.encode()
