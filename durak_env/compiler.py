"""Numba as this project uses it: no allocation, 64-bit integers, and a cache that can be trusted.

No compiled function can allocate, so the caller passes every array. In return Numba counts no
references, which would cost more than a move and make threads contend.
"""

import functools
import gc
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event, types
from numba.core.errors import TypingError
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral

from durak_env.compile_cache import CompileCache
from durak_env.errors import SettingError
from durak_env.machine_code import Pipeline

Function = TypeVar("Function", bound=Callable[..., Any])

# A record's small field as an int64. To Numba, `int(field)` would keep the field's own type.
wide = cast(Callable[[Any], int], np.int64)


def kernel(function: Function) -> Function:
    """Compile `function` for Python to call: on first use, without the GIL, cached on disk."""
    return cast(Function, _Dispatcher(function, nogil=True))


def brief_kernel(function: Function) -> Function:
    """As `kernel`, but keeping the GIL: that is quicker, and no thread sees it half done."""
    return cast(Function, _Dispatcher(function))


def compiled(function: Function) -> Function:
    """Compile `function` into the compiled functions that call it. Python can too, but slowly."""
    return cast(Function, _Inner(function, forceinline=True))


def compiled_apart(function: Function) -> Function:
    """As `compiled`, but not inlined by force: for what is large, rare or recursive."""
    return cast(Function, _Inner(function))


class _Dispatcher(CPUDispatcher):
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        common = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
        super().__init__(function, targetoptions=common | options, pipeline_class=Pipeline)
        self._cache = CompileCache(function, options)

    def compile(self, signature: Any) -> Any:
        """Compiling makes millions of objects, and looking among them for garbage finds little."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            if was_collecting:
                gc.enable()

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Compiled callers pass every integer as an int64, so one version serves them all."""
        wide = {name: _widened(kind) for name, kind in dict(kws).items()}
        return super().get_call_template([_widened(kind) for kind in args], wide)


def _widened(kind: Any) -> Any:
    return types.int64 if isinstance(kind, types.Integer) else unliteral(kind)


def with_machine_code(function: Any) -> Any:
    """The Numba dispatcher of a compiled `function`, ours or a user's, or None."""
    if isinstance(function, _Inner):
        return function._for_python
    return getattr(getattr(function, "_numba_type_", None), "dispatcher", None)


class _Inner:
    """A compiled function without machine code of its own or a wrapper for Python, which take
    most of a small one's time to compile. A call from Python compiles a version that has both."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._dispatcher = _Dispatcher(function, no_cpython_wrapper=True, **options)
        self._numba_type_ = numba.typeof(self._dispatcher)  # This holds it only weakly.

    @functools.cached_property
    def _for_python(self) -> Any:
        return _Dispatcher(self._function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        plain = [int(value) if isinstance(value, np.integer) else value for value in arguments]
        if any(isinstance(value, np.ndarray) for value in arguments):
            raise self._refusal(arguments)
        try:
            return self._for_python(*plain, **keywords)
        except (TypingError, OverflowError) as error:
            raise self._refusal(arguments) from error

    def _refusal(self, arguments: tuple[Any, ...]) -> SettingError:
        code = self._function.__code__
        return SettingError(
            f"{code.co_name}({', '.join(code.co_varnames[: code.co_argcount])}) cannot take "
            f"({', '.join(type(value).__name__ for value in arguments)}); a position is one "
            "item of to_core(), as in game.to_core()[0], and the rest are 64-bit integers"
        )

    def __reduce__(self) -> str:
        return self._function.__qualname__


class _CompileNotice(event.Listener):
    """Says once why the first use is slow."""

    shown = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.shown and module.startswith(("durak_env.", "durak_agents.")):
            self.shown = True
            print("durak-env: compiling a part that is used for the first time...", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
