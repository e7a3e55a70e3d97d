"""`ExternalBot`: a program as an agent. docs/bots.md describes the protocol."""

import functools
import json
import os
import shlex
import shutil
import subprocess
import weakref
from collections.abc import Sequence
from typing import Any

from durak_agents.external.child_process import ChildProcess
from durak_agents.external.conversation import BotError, Conversation
from durak_agents.seeded import moves_to_choose
from durak_env import Card, Layout, Move, View, checks
from durak_env.errors import AgentError, DurakError, SettingError
from durak_env.pickling import pickled

PREFIX = "exec:"
PROTOCOL_VERSION = 1
TIME_LIMIT, MAX_TIME_LIMIT = 10.0, 86_400
START_FACTOR = 10  # A program has this many time limits in which to start.


def command_in(name: object) -> str | None:
    """The command in a name such as `exec:node bot.js`, or None if it is another kind of name."""
    if isinstance(name, str) and name.lstrip().lower().startswith(PREFIX):
        return name.strip()[len(PREFIX) :].strip()
    return None


def split_command(command: str) -> list[str]:
    """The words of `command`. Quotes group them; nothing else is special, as no shell sees it."""
    try:
        # On Windows a backslash is part of a path.
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise AgentError(f"cannot read the command {checks.quoted(command)}: {error}") from None
    if not words or "\0" in command:
        raise AgentError(f'{PREFIX} needs a command, as in "{PREFIX}node bot.js"')
    return words


@pickled
class ExternalBot:
    """Asks the program `command` for each move, allowing it `time_limit` seconds."""

    _runs_users_code = True

    def __init__(self, command: str, time_limit: float = TIME_LIMIT) -> None:
        words = split_command(command)
        # On Windows only the path that is found here starts a launcher such as `npx.cmd`.
        if (program := shutil.which(words[0])) is None:
            raise AgentError(
                f"cannot run {checks.quoted(words[0])}: it is not on PATH, or is not an executable "
                "file; write a path as ./bot, or name the interpreter, as in "
                f'"{PREFIX}node bot.js"'
            )
        self.name = PREFIX + command
        self._command = command
        self._time_limit = checks.seconds("time_limit", time_limit, MAX_TIME_LIMIT)
        start = functools.partial(ChildProcess, [program, *words[1:]], stderr=subprocess.PIPE)
        self._program = Conversation(start)
        weakref.finalize(self, self._program.close)
        self.reset(None)

    def reset(self, seed: int | None) -> None:
        """Begin a game. The program hears of it with its first move, when its seat is known."""
        self._seed = checks.seed(seed) % 2**31
        self._started: object = None
        self._history: int | None = None  # of the observation, if the program asks for one
        self._counts: Any = {}

    def act(self, view: View) -> Move:
        legal, self._counts = moves_to_choose(view), {}
        if self._started != (view.rules, view.seat) or not self._program.running:
            self._start(view)
        question: dict[str, Any] = {"type": "move", "view": describe(view), "legal": _texts(legal)}
        if self._history is not None:
            question["observation"] = view.observation(self._history).tolist()
            question["action_mask"] = view.action_mask().tolist()
            question["actions"] = list(map(view.rules.action, legal))
        answer = self._program.ask(_line(question), self._time_limit)
        self._counts = answer.get("report_counts", {})
        try:
            if (move := Move.parse(answer.get("move", ""))) in legal:
                return move
        except DurakError:
            pass
        self._program.close(grace=0)  # It may be a line ahead of us.
        raise BotError(
            f'answered {checks.quoted(answer)}; its "move" must be one of: '
            + ", ".join(_texts(legal)),
            "illegal" if "move" in answer else "output",
        )

    def report_counts(self) -> Any:
        """Whatever the program gave under that key with its latest move."""
        return self._counts

    def _start(self, view: View) -> None:
        question = {"type": "start", "protocol": PROTOCOL_VERSION, "seed": self._seed}
        question |= {"seat": view.seat, "rules": view.rules.to_dict()}
        if self._program.running:
            try:
                return self._greet(view, question, self._time_limit)
            except BotError:
                pass  # What is left over from the last game must not lose this one.
        self._greet(view, question, START_FACTOR * self._time_limit)

    def _greet(self, view: View, question: dict[str, Any], time_limit: float) -> None:
        answer = self._program.ask(_line(question), time_limit)
        if answer.get("ready") is not True:
            self._program.close(grace=0)
            said = checks.quoted(answer)
            raise BotError(f'answered "start" with {said}, not {{"ready": true}}', "output")
        try:
            self._history = _history_wanted(answer)
        except SettingError as error:
            self._program.close(grace=0)
            raise BotError(f'answered "start" wrongly: {error}', "output") from None
        self._started = view.rules, view.seat

    def close(self) -> None:
        """End the program. It starts again if it is asked for another move."""
        self._program.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return ExternalBot, (self._command, self._time_limit)


def _history_wanted(answer: dict[str, Any]) -> int | None:
    """From `"observation": true`, and perhaps `"history": 4`, in the answer to `start`."""
    if answer.get("observation") is not True:
        return None
    return checks.integer("history", answer.get("history", 0), 0, Layout.max_history)


def describe(view: View) -> dict[str, Any]:
    """What the seat knows, ready for JSON."""
    return {
        "seat": view.seat,
        "hand": _texts(view.hand),
        "trump": view.trump.value,
        "trump_card": _text(view.trump_card),
        "talon_size": view.talon_size,
        "hand_sizes": view.hand_sizes,
        "attacker": view.attacker,
        "defender": view.defender,
        "table": [[str(attack), _text(defence)] for attack, defence in view.table],
        "taken": view.taken,
        "discards": _texts(view.discards),
        "known_cards": [_texts(cards) for cards in view.known_cards],
        "history": [[seat, str(move)] for seat, move in view.history],
    }


def _text(card: Card | None) -> str | None:
    return None if card is None else str(card)


def _texts(items: Sequence[object]) -> list[str]:
    return list(map(str, items))


def _line(message: dict[str, Any]) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"
