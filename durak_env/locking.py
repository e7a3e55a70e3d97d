"""Making threads take turns at one object."""

import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])

# Kept outside their objects, which can then be copied and pickled as if they had none.
_LOCKS: "weakref.WeakKeyDictionary[object, threading.RLock]" = weakref.WeakKeyDictionary()


def exclusive(method: Method) -> Method:
    """One thread at a time runs the methods of an object that are marked so."""

    @functools.wraps(method)
    def locked(self: object, *arguments: Any, **keywords: Any) -> Any:
        with _LOCKS.get(self) or _LOCKS.setdefault(self, threading.RLock()):
            return method(self, *arguments, **keywords)

    return cast(Method, locked)
