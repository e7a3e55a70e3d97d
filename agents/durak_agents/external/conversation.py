"""`Conversation`: questions to a program that may hang, exit or flood, and its JSON answers."""

import contextlib
import json
import queue
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Any

from durak_agents.external.child_process import ChildProcess
from durak_env import checks
from durak_env.errors import AgentError, SettingError

MAX_ANSWER = 65_536  # bytes in one line of standard output
MAX_CHATTER = 1_000_000  # bytes of standard error for one question
SHOWN_CHATTER = 20_000  # bytes of standard error that are passed on
MAX_COUNTS, MAX_COUNT_NAME = 32, 60

CAUSES = ("error", "exit", "timeout", "output", "illegal")


class BotError(AgentError):
    """A bot gave no legal move. `cause` is one of `CAUSES`."""

    def __init__(self, message: str, cause: str = "error") -> None:
        super().__init__(message)
        self.cause = cause


def checked_counts(counts: Any) -> dict[str, float]:
    """What an agent reports of its latest move."""
    if isinstance(counts, Mapping) and len(counts) <= MAX_COUNTS:
        with contextlib.suppress(SettingError):
            if all(isinstance(name, str) and len(name) <= MAX_COUNT_NAME for name in counts):
                numbers = {k: checks.number(k, n, 0, 1e15) for k, n in counts.items()}
                return {name: int(n) if n.is_integer() else n for name, n in numbers.items()}
    raise BotError(
        f"reported the counts {checks.quoted(counts)}, and not up to {MAX_COUNTS} short names, "
        "each with a number of 0 or more"
    )


class Conversation:
    """Calls `start` when it is first asked, and again after each failure, for a program whose
    standard error is a pipe too. An answer may have up to `longest` bytes.
    """

    def __init__(self, start: Callable[[], ChildProcess], longest: int = MAX_ANSWER) -> None:
        self._start, self._longest = start, longest
        self._life: _Life | None = None
        self._to_show = SHOWN_CHATTER

    @property
    def running(self) -> bool:
        return self._life is not None

    def ask(self, question: bytes, seconds: float) -> dict[str, Any]:
        """The JSON object that the program answers with. A failure ends the program."""
        try:
            self._life = self._life or _Life(self._start, self._to_show, self._longest)
        except OSError as error:
            raise BotError(f"could not be started: {error.strerror}", "exit") from None
        try:
            return _parse(self._life.exchange(question, seconds))
        except BaseException:
            self.close(grace=0)
            raise

    def close(self, grace: float = 1) -> None:
        life, self._life = self._life, None
        if life is not None:
            life.end(grace)
            self._to_show = life.to_show


def _parse(line: bytes) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(answer := json.loads(line), dict):
            return answer
    text = line[:80].decode(errors="replace").strip()
    raise BotError(f"wrote {text!r}, not a JSON object; log to standard error instead", "output")


class _Life:
    """One run of the program. Threads do all that can block, so that the caller can give up."""

    def __init__(self, start: Callable[[], ChildProcess], to_show: int, longest: int) -> None:
        self._child, self._longest = start(), longest
        self.to_show, self._chatter, self._grace = to_show, 0, 0.0
        self._questions: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._threads = [threading.Thread(target=f, daemon=True) for f in (self._talk, self._hear)]
        for thread in self._threads:
            thread.start()

    def exchange(self, question: bytes, seconds: float) -> bytes:
        self._chatter = 0
        self._questions.put(question)
        try:
            line = self._answers.get(timeout=seconds)
        except queue.Empty:
            raise BotError(f"gave no answer within {seconds:g} s", "timeout") from None
        if self._chatter > MAX_CHATTER:
            raise BotError(f"logged more than {MAX_CHATTER:,} bytes for one move", "output")
        if len(line) > self._longest:
            raise BotError(f"wrote a line of more than {self._longest:,} bytes", "output")
        if not line:
            raise BotError(self._child.ending(), "exit")
        return line

    def _talk(self) -> None:
        child = self._child
        while question := self._questions.get():
            # If the program has gone, reading says so, after any answer that it left behind.
            with contextlib.suppress(OSError):
                child.stdin.write(question)
                child.stdin.flush()
            self._answers.put(child.stdout.readline(self._longest + 1))
        child.close(self._grace)

    def _hear(self) -> None:
        stderr: Any = self._child.process.stderr
        with stderr:
            while data := stderr.read1():
                self._chatter += len(data)
                self._show(data)
                if self._chatter > MAX_CHATTER:
                    self._child.kill()

    def _show(self, data: bytes) -> None:
        if self.to_show > 0:
            text = data[: self.to_show].decode(errors="replace")
            self.to_show -= len(data)
            with contextlib.suppress(OSError, ValueError):
                sys.stderr.write(text + "\n[the bot's log is cut here]\n" * (self.to_show <= 0))

    def end(self, grace: float) -> None:
        self._grace = grace
        self._questions.put(b"")
        self._threads[0].join(grace)
        self._child.kill()
        for thread in self._threads:
            thread.join(1)
