"""The disk cache of compiled code: never stale, never another processor's, and self-mending.

Numba's own cache notices a change only in the file of a cached function, not in the files of what
it calls. It also trusts what it reads, and its index is written without a lock. Here each module
has a folder named for the contents of every source that it can reach, and each entry is one file
with a checksum.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import compiler, config, serialize, sigutils
from numba.core.caching import NullCache

from durak_env.files import write_atomically

_CORE = "durak_env.core", Path(__file__).with_name("core") / "__init__.py"
_PLAIN_PYTHON = {
    Path(__file__).with_stem(name) for name in ("checks", "compile_cache", "files", "pickling")
}
_IMPORT = re.compile(r"^(?:from|import) (\w[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)
_UNUSED_SECONDS = 30 * 24 * 3600
_CHECKSUM_BYTES = 32


class CompileCache(NullCache):
    """What a Numba dispatcher asks before it compiles `function` with these `options`."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, sorted(options.items())

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled function, or None if it is missing or damaged."""
        context.refresh()
        try:
            stored = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(payload).digest():
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        payload = serialize.dumps(result._replace(type_annotation=None)._reduce())
        with contextlib.suppress(OSError):
            path = self._path(signature, result.codegen)
            write_atomically(path, hashlib.sha256(payload).digest() + payload)

    def _path(self, signature: Any, codegen: Any) -> Path:
        function, code = self._function, self._function.__code__
        processor = codegen.magic_tuple()  # the system, the model and its instruction sets
        kinds = [kind.name for kind in sigutils.normalize_signature(signature)[0]]
        key = code.co_firstlineno, kinds, self._options, processor
        name = f"{function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:20]}.code"
        return _folder(function.__module__, Path(code.co_filename)) / name


@functools.cache
def core_hash() -> str:
    """A name for the sources of `durak_env.core` and of the engine behind it."""
    return _hash_sources(*_CORE)


@functools.cache
def _folder(module: str, source: Path) -> Path:
    """Where to cache `module`. It need not be writable."""
    tools = numba.__version__, sys.version, getattr(config, "BOUNDSCHECK", None)
    key = module, _hash_sources(module, source), core_hash(), tools
    base = os.getenv("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("durak-env")
    folder = Path(base, "durak-compiled", hashlib.sha256(repr(key).encode()).hexdigest()[:16])
    with contextlib.suppress(OSError):
        if not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            _remove_unused(folder.parent)
        folder.touch()
    return folder


def _hash_sources(module: str, source: Path) -> str:
    contents = sorted(_read(path)[0] for path in _imported_sources(module, source))
    return hashlib.sha256(b"".join(contents)).hexdigest()[:16]


@functools.cache
def _read(path: Path) -> tuple[bytes, list[tuple[str, str]]]:
    """The checksum of a source file, and its imports."""
    content = path.read_bytes()
    return hashlib.sha256(content).digest(), _IMPORT.findall(content.decode())


def _imported_sources(module: str, source: Path) -> set[Path]:
    """`source` and the files of its own package and of the agents that it imports at any depth."""
    depth = module.count(".") + (source.name == "__init__.py")
    roots = {module.partition(".")[0]: source.parents[min(depth, len(source.parents) - 1)]}
    if module.startswith("durak_experiments.") and (agents := sys.modules.get("durak_agents")):
        roots["durak_agents"] = Path(agents.__path__[0]).parent
    found: set[Path] = set()
    waiting = [source]
    while waiting:
        path = waiting.pop()
        if path in found or path in _PLAIN_PYTHON or not path.is_file():
            continue
        found.add(path)
        for origin, names in _read(path)[1]:
            # A top package imports all of its parts, and gives compiled code nothing of its own.
            if root := roots.get(origin.partition(".")[0]):
                stem = root.joinpath(*origin.split("."))
                waiting += [stem.with_suffix(".py")]
                waiting += [stem / "__init__.py"] * (origin != "durak_env")
                waiting += [stem / f"{name}.py" for name in re.findall(r"\w+", names)]
    return found


def _remove_unused(root: Path) -> None:
    for folder in root.iterdir():
        if time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
