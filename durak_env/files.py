"""Users' paths, and writing files so that a crash or a full disk never leaves half of one."""

import contextlib
import errno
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
