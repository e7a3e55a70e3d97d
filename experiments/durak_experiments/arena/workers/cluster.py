"""Workers on a Ray cluster: one actor, with one CPU, for each."""

import contextlib
import importlib
import logging
import socket
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from durak_env import MissingExtraError, SettingError
from durak_experiments.arena.workers.pool import WorkerLostError, WorkerTask

_START_ONE = "start one with `ray start --head`, and give the address that it prints"


def _ray() -> Any:
    try:
        return importlib.import_module("ray")
    except ImportError as error:
        raise MissingExtraError.naming("ray", "playing on a Ray cluster") from error


@contextlib.contextmanager
def connected(address: str) -> Iterator[int]:
    """Join the cluster, unless this process is on one already; yield how many CPUs are free."""
    ray = _ray()
    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():
            if address != "auto":
                _knock(address)
            try:
                # Ray would print the workers' output on stdout, which is for the result.
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
            except (OSError, RuntimeError, ValueError) as error:
                raise SettingError(f"cannot join the Ray cluster at {address}: {error}") from None
            stack.callback(ray.shutdown)
        if not ray.cluster_resources().get("CPU"):
            raise SettingError(f"the Ray cluster at {address} has no CPUs; add a node to it")
        yield max(1, int(ray.available_resources().get("CPU", 0)))


def _knock(address: str) -> None:
    """Refuse at once an address at which Ray would keep trying for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port):
        raise SettingError(f"a Ray address is HOST:PORT or auto, not {address!r}; {_START_ONE}")
    try:
        socket.create_connection((host, port), timeout=5).close()
    except (OSError, UnicodeError) as error:
        raise SettingError(f"no Ray cluster answers at {address} ({error}); {_START_ONE}") from None


class _Actor:
    def __init__(self, task: WorkerTask) -> None:
        self._task = task

    def play(self, chunk: Any) -> Any:
        # In a list, since Ray raises some kinds of exception that are returned bare.
        return [self._task.play(chunk)]


class RayWorker:
    def __init__(self, task: WorkerTask) -> None:
        self._actor = _ray().remote(num_cpus=1)(_Actor).remote(task)

    def play(self, chunk: Any) -> Any:
        ray = _ray()
        try:
            return ray.get(self._actor.play.remote(chunk))[0]
        except ray.exceptions.RayError as error:
            raise WorkerLostError(f"said: {str(error).strip()[-300:]}") from None

    def kill(self) -> None:
        _ray().kill(self._actor)

    close = kill
