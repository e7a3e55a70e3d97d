"""Importing what a user names as `file.py:name` or `package.module:name`."""

import contextlib
import functools
import hashlib
import importlib
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from durak_agents.user_code.neighbours import importing_beside
from durak_env import checks
from durak_env.errors import DurakError, SettingError
from durak_env.files import user_path
from durak_env.pickling import pickled

_REFERENCE = re.compile(r"(?P<source>.+\.py|[A-Za-z_][\w.]*):(?P<name>[A-Za-z_]\w*)", re.IGNORECASE)
COMPILED = "_orig_mod"  # where the wrapper of `torch.compile` keeps its module
_NOT_USERS = re.compile(r"^<|[\\/]durak_(agents|experiments)[\\/]")


def is_reference(text: str) -> bool:
    return _REFERENCE.fullmatch(text) is not None


def import_object(reference: str, error: type[DurakError] = SettingError) -> Any:
    """Run the code that `reference` names, and return the object. Failures raise `error`."""
    match = _REFERENCE.fullmatch(reference.strip())
    if match is None:
        raise error(f"{reference!r} names no code; write file.py:name or package.module:name")
    source, name = match["source"], match["name"]
    is_file = source.lower().endswith(".py")
    path = user_path(source)
    if is_file and not os.path.isfile(path):  # noqa: PTH113 - Path raises on overlong names
        raise error(f"there is no file {source}; give its path from {Path.cwd()}")
    try:
        module = _run_file(path) if is_file else importlib.import_module(source)
    except (Exception, SystemExit) as cause:
        raise error(f"cannot import {source}: {describe_failure(cause)}") from cause
    if not hasattr(module, name):
        own = [
            k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise error(checks.unknown(f"name in {source}:", name, own))
    return getattr(module, name)


def users_function(role: str, function: Any) -> Callable[..., Any] | None:
    """The function, or the one that it names, with its failures reported as a user's mistake."""
    if function is None:
        return None
    found = import_object(function) if isinstance(function, str) else function
    return _reporting(role, found, function_name(function))


def _reporting(role: str, function: Callable[..., Any], name: str) -> Callable[..., Any]:
    reporting: Any = _Reporting(_call_reporting, role, function)
    reporting.__module__, _, reporting.__qualname__ = name.rpartition(":")
    return reporting


@pickled
class _Reporting(functools.partial[Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        return _reporting, (*self.args, function_name(self))


def _call_reporting(role: str, function: Callable[..., Any], *arguments: Any) -> Any:
    with reported_as(SettingError, f"the {role} function failed"):
        return function(*arguments)


@contextlib.contextmanager
def reported_as(error: type[DurakError], what: str) -> Iterator[None]:
    """Around a user's code: an exception that is not one of ours becomes a one-line `error`."""
    try:
        yield
    except DurakError:
        raise
    except Exception as cause:
        raise error(f"{what}: {describe_failure(cause)}") from cause


def uncompiled(module: Any) -> Any:
    """The module that `torch.compile` has wrapped; anything else as it is."""
    return getattr(module, COMPILED, module)


def function_name(function: Any) -> str:
    """`module:name` for a function, and for a reference the text itself."""
    if isinstance(function, str):
        return function
    named = function if hasattr(function, "__qualname__") else type(uncompiled(function))
    return f"{named.__module__}:{named.__qualname__}"


def describe_failure(error: BaseException) -> str:
    """An exception from a user's code in one line, with the place that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    place = ""
    # A call with the wrong arguments fails in our frame, which would send the user astray.
    if frames and not isinstance(error, SyntaxError) and not _NOT_USERS.search(frames[-1].filename):
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
    return f"{type(error).__name__}: {error}{place}"


def _run_file(path: Path) -> ModuleType:
    """The file as a module. It runs again only if it has changed."""
    path = path.resolve()
    source = path.read_bytes()
    stem = path.stem.replace(".", "_")  # To pickle, a dot would mean a package.
    name = f"{stem}_{hashlib.sha256(bytes(path) + source).hexdigest()[:12]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            with importing_beside(path):
                exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
