"""A run's folder: one run has it at a time, and what an unbegun one left there does not count."""

import contextlib
import json
from pathlib import Path

from filelock import FileLock, Timeout

from durak_env import SettingError

COMMAND, LOCK = "command.json", ".lock"


def is_unused(folder: Path) -> bool:
    """Whether it holds at most hidden files, and the command of a run that never began."""
    return folder.is_dir() and all(
        path.name.startswith(".") or _is_command(path) for path in folder.iterdir()
    )


def _is_command(path: Path) -> bool:
    with contextlib.suppress(OSError, TypeError, ValueError, RecursionError):
        return path.name == COMMAND and {"command", "arguments"} <= {*json.loads(path.read_bytes())}
    return False


def claim(stack: contextlib.ExitStack, folder: Path) -> None:
    """Hold `folder` until `stack` closes. The command line does so before the run that it calls."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.resolve() / LOCK, timeout=0, is_singleton=True)
    is_first = not lock.is_locked
    try:
        stack.enter_context(lock)
    except Timeout:
        raise SettingError(f"another run is writing to {folder}; let it end, or stop it") from None
    if is_first and is_unused(folder):
        (folder / COMMAND).unlink(missing_ok=True)
