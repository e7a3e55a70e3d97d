"""`Pool`: keeps workers busy, replaces those that are lost, and keeps the results in order."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, NoReturn, Protocol

from durak_env import DurakError
from durak_experiments.arena.playing.schedule import Chunk

_ATTEMPTS = 3
_WAKE_SECONDS = 0.2
_AHEAD = 4  # chunks for each worker: enough to ride out a slow one, and few enough to hold


class WorkerLostError(DurakError, RuntimeError):
    """A worker process ended without an answer."""


def _give_up(chunk: Chunk, ending: str) -> NoReturn:
    raise WorkerLostError(
        f"{_ATTEMPTS} workers in a row were lost on deals {chunk.deals[0]} to "
        f"{chunk.deals[-1]} (the last {ending}); memory may have run out, or an agent may "
        "have crashed, which --time-limit SECONDS would pin down"
    )


class WorkerTask(Protocol):
    """What is sent to a worker, to do its chunks there: some games, or a study's run."""

    def play(self, chunk: Any) -> Any:
        """The answer, or an exception for the caller to raise."""

    def close(self) -> None: ...


class Worker(Protocol):
    def play(self, chunk: Any) -> Any:
        """Wait for the answer, which may be an exception, or raise `WorkerLostError`."""

    def kill(self) -> None:
        """End the worker while another thread may be in `play`."""

    def close(self) -> None:
        """End the worker, which nobody is using."""


class Pool:
    """Up to `size` workers, each started when it is needed and waited on by a thread.

    `lost` answers for a chunk that has cost several workers, and is told how the last one ended.
    """

    def __init__(
        self,
        start_worker: Callable[[], Worker],
        size: int,
        lost: Callable[[Any, str], Any] = _give_up,
    ) -> None:
        self._start_worker, self._size, self._lost = start_worker, size, lost
        self._threads = ThreadPoolExecutor(size)
        self._workers: dict[int, Worker] = {}  # by thread
        self._pending: deque[Future[Any]] = deque()
        self._lock, self._closed = threading.Lock(), False

    def play(self, chunks: Iterable[Any]) -> Iterator[Any]:
        for chunk in chunks:
            self._pending.append(self._threads.submit(self._play, chunk))
            if len(self._pending) >= _AHEAD * self._size:
                yield self._oldest()
        while self._pending:
            yield self._oldest()

    def as_they_end(self, chunks: Mapping[Any, Any]) -> Iterator[tuple[Any, Any]]:
        """Each chunk's key with its answer, in any order."""
        keys = {self._threads.submit(self._play, chunk): key for key, chunk in chunks.items()}
        self._pending.extend(keys)
        while self._pending:
            for future in wait(self._pending, _WAKE_SECONDS, FIRST_COMPLETED).done:
                self._pending.remove(future)
                yield keys[future], future.result()

    def _oldest(self) -> Any:
        # A Ctrl-C that comes by way of another thread does not wake a wait that has no end.
        while not wait([self._pending[0]], _WAKE_SECONDS).done:
            pass
        played = self._pending[0].result()
        self._pending.popleft()
        return played

    def _play(self, chunk: Any) -> Any:
        thread, ending = threading.get_ident(), ""
        for _ in range(_ATTEMPTS):
            with self._lock:
                if self._closed:
                    break
                if thread not in self._workers:
                    self._workers[thread] = self._start_worker()
            try:
                if isinstance(answer := self._workers[thread].play(chunk), BaseException):
                    raise answer
                return answer
            except WorkerLostError as error:
                ending = str(error)
            with self._lock:
                lost = self._workers.pop(thread)
            lost.close()
        return self._lost(chunk, ending)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._pending:
                for worker in self._workers.values():
                    worker.kill()
        self._threads.shutdown(cancel_futures=True)
        with contextlib.ExitStack() as stack:
            for worker in self._workers.values():
                stack.callback(worker.close)
