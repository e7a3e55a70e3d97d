"""Users' paths, and writing files so that a crash or a full disk never leaves half of one."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from durak_env import checks
from durak_env.errors import SettingError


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
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
