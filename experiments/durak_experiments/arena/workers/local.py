"""`LocalWorker`: a worker process on this machine."""

import pickle
from typing import Any

from durak_agents.internal.play import ChildProcess
from durak_experiments.arena.playing.transport import python_running
from durak_experiments.arena.workers.pool import WorkerLostError, WorkerTask
from durak_experiments.arena.workers.serving import GamesTask


class LocalWorker:
    def __init__(self, task: WorkerTask) -> None:
        self._child = ChildProcess(python_running(GamesTask.__module__))
        self._greeting = pickle.dumps(task)

    def play(self, chunk: Any) -> Any:
        child, greeting, self._greeting = self._child, self._greeting, b""
        try:
            child.stdin.write(greeting + pickle.dumps(chunk))
            child.stdin.flush()
            return pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise WorkerLostError(child.ending()) from None

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self._child.close(grace=2)
