"""`ThreadWorker`: a thread of this process, for games in which an agent mostly waits."""

import queue
import threading
from collections.abc import Callable
from typing import Any

from durak_experiments.arena.workers.pool import WorkerLostError


class ThreadWorker:
    """Its chunks are functions to call. A thread cannot be killed, so it is left behind instead."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], Any] | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                self._answers.put(job())
            except BaseException as error:
                self._answers.put(error)

    def play(self, chunk: Callable[[], Any]) -> Any:
        self._jobs.put(chunk)
        return self._answers.get()

    def kill(self) -> None:
        self._answers.put(WorkerLostError("was stopped"))

    def close(self) -> None:
        self._jobs.put(None)
