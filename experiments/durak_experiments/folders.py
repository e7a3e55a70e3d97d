"""The folder of a training run, a match or a study: who holds it, and what has changed since."""

import contextlib
import itertools
import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from durak_agents.internal.names import changed_files
from durak_env import DurakError, SettingError, checks

COMMAND, LOCK = "command.json", ".lock"
TRUST = "--trust-agents (in Python, trust_agents=True)"

Error = type[DurakError]


def create_numbered(stem: str) -> Path:
    """Make the first of `runs/STEM-1`, `runs/STEM-2` and so on that nobody else has made."""
    Path("runs").mkdir(exist_ok=True)
    numbers = itertools.count(1)
    while True:
        with contextlib.suppress(FileExistsError):
            (path := Path("runs", f"{stem}-{next(numbers)}")).mkdir()
            return path


def is_unused(folder: Path) -> bool:
    """Whether it holds at most hidden files, and the command of a run that never began."""
    return folder.is_dir() and all(
        path.name.startswith(".") or _is_command(path) for path in folder.iterdir()
    )


def _is_command(path: Path) -> bool:
    with contextlib.suppress(OSError, TypeError, ValueError, RecursionError):
        return path.name == COMMAND and {"command", "arguments"} <= {*json.loads(path.read_bytes())}
    return False


def require_unused(folder: Path, mark: str, error: Error = SettingError) -> None:
    """Refuse to begin where anything could be lost. A file named `mark` shows an earlier run."""
    if (folder / mark).exists():
        raise error(f"{folder} already holds a run; use --resume, or choose another --out")
    if folder.exists() and not is_unused(folder):
        raise error(f"{folder} exists and is not an empty folder; choose another --out")


def claim(
    stack: contextlib.ExitStack, folder: Path, error: Error = SettingError, *, again: bool = True
) -> None:
    """Hold `folder` until `stack` closes. Read what a run has saved only after this.

    A thread may claim its folder `again`, as the command line does before the run that it calls.
    """
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.resolve() / LOCK, timeout=0, is_singleton=True)
    is_first = not lock.is_locked
    try:
        if not (is_first or again):
            raise Timeout(lock.lock_file)
        stack.enter_context(lock)
    except Timeout:
        raise error(f"another run is writing to {folder}; let it end, or stop it") from None
    if is_first:
        _remove_partial_files(folder)
        if is_unused(folder):
            (folder / COMMAND).unlink(missing_ok=True)


def _remove_partial_files(folder: Path) -> None:
    """Those that a killed run was writing. A folder with a lock of its own is another run's."""
    for parent, children, _ in os.walk(folder):
        children[:] = [child for child in children if not Path(parent, child, LOCK).exists()]
        for partial in Path(parent).glob(".*.????????.partial"):
            partial.unlink(missing_ok=True)


def differences(was: Any, now: Any, within: str = "") -> Iterator[str]:
    """Each place at which two plain values differ, as in "rules deck 36, now 24"."""
    if isinstance(was, Mapping) and isinstance(now, Mapping):
        for key in {**was, **now}:
            yield from differences(was.get(key), now.get(key), f"{within}{key} ")
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        for before, after in zip(was, now, strict=True):
            yield from differences(before, after, within)
    elif was != now:
        yield f"{within}{checks.quoted(was)}, now {checks.quoted(now)}"


def require_same_settings(
    folder: Path, was: Mapping[str, Any], now: Mapping[str, Any], error: Error = SettingError
) -> None:
    """Refuse to resume with other settings than those that the run began with."""
    if found := list(dict.fromkeys(differences(was, now)))[:3]:
        raise error(
            f"cannot resume {folder}: it was begun with {'; '.join(found)}; resume with the same "
            "settings, or choose another folder"
        )


def code_changes(was: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    """How an agent or a function has changed, from its `identity_of` then and now."""
    changed, grown = changed_files(was["files"], now["files"])
    for text in changed:
        yield f"has other content in {text}" if text in now["files"] else f"has lost {text}"
    if was.get("class") != now.get("class"):
        yield f"was a {was.get('class', 'name')} and is now a {now.get('class', 'name')}"
    if was.get("code") != now.get("code"):
        yield "has other code"
    for difference in differences(was["settings"], json.loads(json.dumps(now["settings"]))):
        yield f"had the setting {difference}"
    for text in grown:
        yield f"has more in {text}, which is not named as a log"


def require_same_code(
    folder: Path, name: str, changes: Iterable[str], trusted: bool, error: Error = SettingError
) -> None:
    """Refuse to resume if there are any `changes` in the thing of that `name`, unless `trusted`."""
    if change := next(iter(changes), None):
        if not trusted:
            raise error(
                f"cannot resume {folder}: since it was begun, {name} {change}; restore it or "
                f"choose another folder, or, if it still does the same, add {TRUST}"
            )
        warnings.warn(f"{name} {change}; the result counts both", stacklevel=1)
