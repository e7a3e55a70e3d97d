"""`Description`: any object as plain values that are the same in every process."""

import contextlib
import dataclasses
import functools
import hashlib
import inspect
import json
import math
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from durak_agents.loading.checksums import Checksums, checksums, input_files, sha256
from durak_agents.loading.modules import module_files
from durak_agents.user_code import code
from durak_agents.user_code.neighbours import is_installed, source_files
from durak_env.errors import AgentError
from durak_env.secrecy import is_ours

_MAX_DEPTH = 8
_MAX_SHOWN = 200  # characters; a longer value is known by its checksum


class Description:
    """Describes settings and objects, and gathers in `files` what their settings name."""

    def __init__(self) -> None:
        self.files: Checksums = {}
        self._within: list[int] = []

    def of_settings(self, settings: Mapping[Any, Any]) -> dict[str, Any]:
        named = {str(key): value for key, value in settings.items()}
        self.files |= checksums(input_files(named.items()))
        return {key: _shortened(self._of(value)) for key, value in named.items()}

    def of_object(self, value: Any) -> dict[str, Any]:
        """Its class, code and settings: those of its `identity()`, or else of its constructor."""
        kind = type(value)
        if offers_identity(value):
            with code.reported_as(AgentError, f"{kind.__name__}.identity() failed"):
                if not isinstance(settings := value.identity(), Mapping):
                    raise TypeError(f"it must return a dict, not a {type(settings).__name__}")
        else:
            settings = _kept_arguments(value)
        if is_ours(kind) and offers_identity(value):  # A release may rename its classes.
            return {"settings": self.of_settings(settings)}
        if callable(inspect.getattr_static(value, "state_dict", None)):  # as a torch module has
            settings = {**settings, "state_dict": value.state_dict()}
        return self._of_code(kind) | {"settings": self.of_settings(settings)}

    def _of(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float):
            return value if math.isfinite(value) else repr(value)
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if id(value) in self._within or len(self._within) >= _MAX_DEPTH:
            return type(value).__name__
        self._within.append(id(value))
        try:
            return self._of_compound(value)
        except AgentError:
            raise
        except Exception:  # What cannot be read is known by its type, and by how it plays.
            return type(value).__name__
        finally:
            self._within.pop()

    def _of_compound(self, value: Any) -> Any:
        if isinstance(value, bytes | bytearray):
            return hashlib.sha256(value).hexdigest()
        if isinstance(value, Mapping):
            return sorted(([self._of(k), self._of(v)] for k, v in value.items()), key=json.dumps)
        if isinstance(value, list | tuple):
            return list(map(self._of, value))
        if isinstance(value, set | frozenset):
            return sorted(map(self._of, value), key=json.dumps)
        if isinstance(value, functools.partial):
            return self._of([value.func, value.args, value.keywords])
        if isinstance(value, MethodType):
            return self._of([value.__self__, value.__name__])
        if isinstance(value, type | FunctionType):
            return self._of_code(value)
        if hasattr(type(value), "__array__"):
            array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
            return self._of(
                [array.shape, array.tolist() if array.dtype == "O" else array.tobytes()]
            )
        return self.of_object(value)

    def _of_code(self, defined: Any) -> dict[str, Any]:
        return {"class": defined.__qualname__, "code": _code_checksum(defined)}


def offers_identity(value: Any) -> bool:
    """A wrapper that only hands on its inner agent's attributes does not."""
    return callable(inspect.getattr_static(value, "identity", None))


def _kept_arguments(value: Any) -> dict[str, Any]:
    """The constructor's arguments that the object keeps under their own names.

    Its other attributes change as it plays, and so does a seed.
    """
    kept = {}
    for kind in type(value).__mro__:
        if isinstance(constructor := vars(kind).get("__init__"), FunctionType):
            for name in list(inspect.signature(constructor).parameters)[1:]:
                for attribute in (f"_{name}", name):
                    with contextlib.suppress(Exception):  # A property may raise anything.
                        kept[name] = getattr(value, attribute)
    is_our_record = is_ours(type(value)) and dataclasses.is_dataclass(value)
    fields = dataclasses.fields(value) if is_our_record else ()
    ignored = {"seed", *(field.name for field in fields if not field.compare)}
    return {name: argument for name, argument in kept.items() if name not in ignored}


def code_files(defined: Any) -> list[Path]:
    """The files of a class or a function. A script has none, as it holds much else besides."""
    module = sys.modules.get(defined.__module__)
    file = getattr(module, "__file__", None)
    if file is None or defined.__module__ == "__main__" or "<" in defined.__qualname__:
        return []
    if getattr(module, "__spec__", None) is None:  # It is a file that `load` ran.
        return source_files(Path(file)) if Path(file).is_file() else []
    is_library = is_installed(Path(file)) and not hasattr(defined, "act")
    return [] if is_library else module_files(defined.__module__)


def _code_checksum(defined: Any) -> str | None:
    """That of its files, or else of what it defines in a script, a notebook or a function."""
    if files := code_files(defined):
        return sha256(files)
    parts = [
        _compiled(part)
        for part in getattr(defined, "__mro__", [defined])
        if not is_ours(part) and (part.__module__ == "__main__" or "<" in part.__qualname__)
    ]
    return _digest(parts) if parts else None


def _compiled(value: Any) -> Any:
    """A class or function without its line numbers, which an edit elsewhere would move."""
    if isinstance(value, type):
        return {k: _compiled(v) for k, v in vars(value).items() if isinstance(v, FunctionType)}
    if isinstance(value, FunctionType):
        return _compiled(value.__code__)
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, list(map(_compiled, value.co_consts))]
    return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)


def _shortened(value: Any) -> Any:
    return value if len(json.dumps(value)) <= _MAX_SHOWN else f"sha256:{_digest(value)[:16]}"


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
