"""Users' paths, and writing files so that nothing is lost and a crash never leaves half of one.

What a user asks for is written by `creating`. Only a run's own files are written by `replacing`.
"""

import contextlib
import errno
import filecmp
import io
import json
import os
import secrets
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from durak_env import checks
from durak_env.errors import SettingError

_PAUSES = (0.01, 0.05, 0.2, 0.5, 1, 1, 1, 1, 1)  # seconds between tries to replace an open file


def user_path(path: str | os.PathLike[str]) -> Path:
    """`path` with any `~` expanded. `Path.expanduser` would raise on an unknown user."""
    with contextlib.suppress(TypeError, ValueError):
        if b"\0" not in os.fsencode(path):
            return Path(os.path.expanduser(path))  # noqa: PTH111
    raise SettingError(f"{checks.quoted(path)} cannot be the path of a file")


def as_text(stream: io.BufferedReader, errors: str = "strict") -> io.TextIOWrapper:
    """A user's file in UTF-8 or UTF-16, without its byte order mark, and with any line endings."""
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors)


def require_new(path: str | os.PathLike[str]) -> Path:
    """`path`, if an output can go there without taking the place of anything but an empty file."""
    path = user_path(path)
    if os.path.lexists(path) and not (path.is_file() and path.stat().st_size == 0):
        raise SettingError(f"{path} exists already; remove it, or choose another name")
    return path


@contextlib.contextmanager
def creating(path: Path) -> Iterator[BinaryIO]:
    """A new file, which appears once it is whole. Writing the same content again does no harm."""
    with replacing(path) as file:
        yield file
        file.flush()
        if not (path.is_file() and filecmp.cmp(file.name, path, shallow=False)):
            require_new(path)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is wholly written, and otherwise vanishes."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while a program has `path` open, as a virus scanner does for a moment."""
    if sys.platform != "win32":
        partial.replace(path)
        return
    for pause in _PAUSES:
        with contextlib.suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    raise PermissionError(errno.EACCES, "it is read-only, or open in another program; close it")


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
