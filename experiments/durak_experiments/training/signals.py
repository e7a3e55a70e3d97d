"""Turning Ctrl-C into a request to stop."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def stop_requests(*, only_the_first: bool) -> Iterator[list[int]]:
    """Collect SIGINT and SIGTERM in a list. If `only_the_first`, a second one acts as usual."""
    received: list[int] = []
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()

    def put_back() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def note(number: int, frame: object) -> None:
        received.append(number)
        if only_the_first:
            put_back()

    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        put_back()
