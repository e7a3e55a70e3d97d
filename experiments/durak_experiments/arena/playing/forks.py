"""`ForkServer`: new processes for Python bots, in milliseconds and with little memory.

The server imports the game and loads its compiled code once. It never sees a bot or a card, so
each process that it forks begins as ignorant as a new Python would.
"""

import contextlib
import gc
import os
import signal
import socket
import subprocess
import sys
import threading
from typing import Any

import numpy as np

from durak_agents.internal.play import ChildProcess
from durak_experiments.arena.playing.transport import python_running

# Windows cannot fork, and macOS's system libraries do not survive it.
CAN_FORK = sys.platform == "linux"


class ForkServer:
    """Starts processes that run `module`, whose `main` begins with `serve_forks`."""

    def __init__(self, module: str) -> None:
        self._command = python_running(module)
        self._server: ChildProcess | None = None

    def start(self) -> ChildProcess:
        """A new process, with pipes for its input, its output and its log."""
        if not CAN_FORK:
            return ChildProcess(self._command, stderr=subprocess.PIPE)
        if self._server is None or self._server.process.poll() is not None:
            self.close()
            self._requests, theirs = socket.socketpair()
            with theirs:
                number = theirs.fileno()
                self._server = ChildProcess([*self._command, str(number)], pass_fds=[number])
        return _Forked(self._requests)

    def close(self) -> None:
        if self._server is not None:
            self._requests.close()
            self._server.close()
            self._server = None


class _Forked(ChildProcess):
    def __init__(self, requests: socket.socket) -> None:
        self._watcher = None
        self.process: Any = _Process(requests)
        self.stdin, self.stdout = self.process.stdin, self.process.stdout


class _Process:
    """What `ChildProcess` asks of a `Popen`. It is the watcher's child, so the watcher is asked."""

    def __init__(self, requests: socket.socket) -> None:
        self._line, theirs = socket.socketpair()
        (reads, stdin), (stdout, writes), (stderr, logs) = (os.pipe() for _ in range(3))
        self.stdin, self.stdout = os.fdopen(stdin, "wb"), os.fdopen(stdout, "rb")
        self.stderr = os.fdopen(stderr, "rb")
        self._status: int | None = None
        self._lock = threading.Lock()
        # If the server has gone, the pipes say so.
        with theirs, contextlib.suppress(OSError):
            socket.send_fds(requests, [b"."], [reads, writes, logs, theirs.fileno()])
        for number in (reads, writes, logs):
            os.close(number)

    def wait(self, timeout: float | None = None) -> int:
        with self._lock:
            if self._status is None:
                self._line.settimeout(timeout)
                try:
                    self._status = int(self._line.recv(16) or -signal.SIGKILL)
                except TimeoutError:
                    raise subprocess.TimeoutExpired("a bot", timeout or 0) from None
                self._line.close()
            return self._status

    def kill(self) -> None:
        with contextlib.suppress(OSError):
            self._line.shutdown(socket.SHUT_WR)
        try:
            self.wait(1)
        except subprocess.TimeoutExpired:  # The server is still starting. It will find no line.
            with self._lock:
                self._status = -signal.SIGKILL
                self._line.close()


def serve_forks(requests: socket.socket) -> None:
    """Fork for each request until there are no more. It returns only in the new processes."""
    gc.freeze()  # Collecting would write to the pages that they share.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while numbers := socket.recv_fds(requests, 1, 4)[1]:
        if os.fork() == 0:
            requests.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            *pipes, line = numbers
            _fork_watched(pipes, socket.socket(fileno=line))
            np.random.seed()  # noqa: NPY002 - unlike `random`, it would go on alike in every fork
            return
        for number in numbers:
            os.close(number)
    sys.exit()


def _fork_watched(pipes: list[int], line: socket.socket) -> None:
    """Return in a child that has the `pipes`. This process ends their group with it or the line."""
    os.setpgid(0, 0)
    child = os.fork()
    for standard, number in enumerate(pipes):
        if child == 0:
            os.dup2(number, standard)
        os.close(number)
    if child == 0:
        line.close()
        return

    def end_with_line() -> None:
        with contextlib.suppress(OSError):
            line.recv(1)
        os.killpg(0, signal.SIGKILL)

    try:
        threading.Thread(target=end_with_line).start()
        line.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    finally:
        os.killpg(0, signal.SIGKILL)
