"""Making threads take turns at one object."""

import _thread
import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from durak_env.pickling import pickled

Method = TypeVar("Method", bound=Callable[..., Any])


@pickled
class _Lock(_thread.RLock):  # type: ignore[misc, unused-ignore]
    """A pickle or a deep copy of its owner gets a new one."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Lock, ()


def lock_of(owner: object) -> Any:
    """The lock of the `exclusive` methods of `owner`. Taking it by hand is quicker."""
    own = owner.__dict__
    return own.get("_exclusive") or own.setdefault("_exclusive", _Lock())


def exclusive(method: Method) -> Method:
    """One thread at a time runs the methods of an object that are marked so."""

    @functools.wraps(method)
    def locked(self: Any, *arguments: Any, **keywords: Any) -> Any:
        with lock_of(self):
            return method(self, *arguments, **keywords)

    return cast(Method, locked)
