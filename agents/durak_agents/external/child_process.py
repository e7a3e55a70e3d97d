"""`ChildProcess`: a child process that cannot outlive its parent."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import IO, Any, cast

# Its input ends when the parent does, even by `kill -9`. It then kills its own process group.
_WATCHER = "import os; os.read(0, 1); os.killpg(0, 9)"


class ChildProcess:
    """A program on pipes, in a process group of its own, so that what it starts ends with it.

    Ctrl-C does not reach the group. Windows has no groups: there only the program is ended.
    """

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        self._watcher = None
        pipe = subprocess.PIPE
        if os.name == "posix":
            watch = [sys.executable, "-I", "-S", "-c", _WATCHER]
            self._watcher = subprocess.Popen(
                watch, stdin=pipe, stdout=subprocess.DEVNULL, process_group=0
            )
            options["process_group"] = self._watcher.pid
        try:
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, **options)
        except BaseException:
            self._kill_group()
            raise
        self.stdin = cast(IO[bytes], self.process.stdin)
        self.stdout = cast(IO[bytes], self.process.stdout)

    def kill(self) -> None:
        """End the program and all that it started. Any thread may call this, at any time."""
        self._kill_group()
        self.process.kill()
        self.process.wait()

    def _kill_group(self) -> None:
        watcher, self._watcher = self._watcher, None
        if watcher is not None:
            # The watcher has not been waited for, so its id cannot have gone to another group.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(watcher.pid, signal.SIGKILL)
            watcher.communicate()

    def close(self, grace: float = 0) -> None:
        """Close the input, allow `grace` seconds to exit, and kill. No thread may be in a pipe."""
        if not grace:
            self.kill()
        with contextlib.suppress(OSError):
            self.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(grace)
        self.kill()
        self.stdout.close()

    def ending(self) -> str:
        """How the program ended, once its output has."""
        try:
            status = self.process.wait(1)
        except subprocess.TimeoutExpired:
            return "closed its output"
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
