"""The decorators `kernel` and `compiled`: Numba, with a disk cache that is never stale.

Numba notices a change only in the file of a cached function, not in the files of what it calls.
So each module is cached in a folder named for the contents of every source that it can reach.
"""

import functools
import hashlib
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import config, event

Function = TypeVar("Function", bound=Callable[..., Any])

_ENGINE = Path(__file__).parent
_IMPORT = re.compile(r"^(?:from|import) (\w[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)
_UNUSED_SECONDS = 30 * 24 * 3600


def kernel(function: Function) -> Function:
    """Compile `function` for Python to call: on first use, without the GIL, cached on disk.

    No compiled function can allocate, so the caller passes every array. In return Numba counts
    no references, which would cost more than a move and make threads contend.
    """
    return cast(Function, _jit(function, nogil=True))


def compiled(function: Function) -> Function:
    """Compile `function` into the compiled functions that call it. Python cannot call it."""
    return cast(Function, _Inner(_jit(function, no_cpython_wrapper=True, forceinline=True)))


def compiled_apart(function: Function) -> Function:
    """As `compiled`, but not inlined by force: for what is large, rare or recursive."""
    return cast(Function, _Inner(_jit(function, no_cpython_wrapper=True)))


class _Inner:
    """Stands for a function compiled without the wrapper that a call from Python would need."""

    def __init__(self, dispatcher: Any) -> None:
        self._name = dispatcher.__name__
        self._dispatcher = dispatcher  # Numba's type holds it only weakly.
        self._numba_type_ = numba.typeof(dispatcher)

    def __call__(self, *arguments: Any) -> None:
        raise TypeError(f"{self._name} can be called only from compiled code, such as a @kernel")


def _jit(function: Callable[..., Any], **options: bool) -> Any:
    folder = _cache_folder(function.__module__, Path(function.__code__.co_filename))
    jit = numba.njit(
        cache=folder is not None, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options
    )
    # Numba reads this setting once, as it decorates; the user's own functions keep theirs.
    settings: Any = config
    before, settings.CACHE_DIR = settings.CACHE_DIR, str(folder or "")
    try:
        return jit(function)
    finally:
        settings.CACHE_DIR = before


@functools.cache
def _cache_folder(module: str, source: Path) -> Path | None:
    """Where to cache `module`, or None if nowhere can be written."""
    sources = {*_ENGINE.glob("*.py"), *_imported_sources(module, source)}
    digest = hashlib.sha256(f"{numba.__version__} {os.getenv('NUMBA_BOUNDSCHECK')}".encode())
    base = os.getenv("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("durak-env")
    try:
        for path in sorted(sources):
            digest.update(path.read_bytes())
        folder = Path(base, "durak-compiled", digest.hexdigest()[:16])
        if not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            _remove_unused(folder.parent)
        tempfile.TemporaryFile(dir=folder).close()
        folder.touch()
    except OSError:
        return None
    return folder


def _imported_sources(module: str, source: Path) -> set[Path]:
    """`source` and the files of its own package and of the agents that it imports at any depth."""
    roots = {
        module.partition(".")[0]: source.parents[min(module.count("."), len(source.parents) - 1)]
    }
    if agents := sys.modules.get("durak_agents"):
        roots["durak_agents"] = Path(agents.__path__[0]).parent
    found: set[Path] = set()
    waiting = [source]
    while waiting:
        path = waiting.pop()
        if path in found or not path.is_file():
            continue
        found.add(path)
        for origin, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
            if root := roots.get(origin.partition(".")[0]):
                stem = root.joinpath(*origin.split("."))
                waiting += [stem.with_suffix(".py"), stem / "__init__.py"]
                waiting += [stem / f"{name}.py" for name in re.findall(r"\w+", names)]
    return found


def _remove_unused(root: Path) -> None:
    for folder in root.iterdir():
        if time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)


class _CompileNotice(event.Listener):
    """Says once why the first use is slow."""

    shown = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.shown and module.startswith(("durak_env.", "durak_agents.")):
            self.shown = True
            print("durak-env: compiling for this machine (first use only)...", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
