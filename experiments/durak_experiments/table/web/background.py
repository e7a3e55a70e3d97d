"""Waiting for an agent without holding up other requests, or Ctrl-C."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from durak_env import DurakError

_Result = TypeVar("_Result")


class StoppedError(DurakError, RuntimeError):
    """The server was stopped, or a record closed, during a search."""


async def in_thread(work: Callable[..., _Result], *arguments: Any) -> _Result:
    """Run `work` in a thread of its own. Unlike a pool's, it does not keep the process alive."""
    outcome: Future[_Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work(*arguments))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return await asyncio.wrap_future(outcome)
    except asyncio.CancelledError:
        raise StoppedError("the server was stopped") from None
