"""`Transcripts`: what text agents were asked and what they said, a line for each move.

A line is written as soon as its move is made. So when a run is resumed, the games that its journal
lacks are played again from these lines, and no reply is paid for twice.
"""

import contextlib
import hashlib
import json
import threading
from pathlib import Path
from typing import Any, NamedTuple

from durak_agents.internal.play import checked_counts
from durak_env import DurakError, View, checks

TRANSCRIPTS = "transcripts.jsonl"
FORMAT_VERSION = 1
# The causes for which a text agent forfeits. Any other lies in the way to its model.
MODELS_FAULTS = ("illegal", "output")


class Said(NamedTuple):
    """What came of asking for a move."""

    played: str | None
    forfeit: list[str] | None  # in its place: the cause and the message
    counts: dict[str, float]
    seconds: float


class Transcripts:
    def __init__(self, stack: contextlib.ExitStack, folder: Path) -> None:
        self._file = stack.enter_context((folder / TRANSCRIPTS).open("a+b"))
        self._lock, self._earlier = threading.Lock(), dict[tuple[int, str], Said]()
        self._file.seek(0)
        whole = 0
        for line in self._file:
            if not line.endswith(b"\n") and _is_json(line):  # An editor may save it so.
                self._file.write(b"\n")
                line += b"\n"
            whole += len(line) * line.endswith(b"\n")
            # A move whose line is damaged is asked for again.
            with contextlib.suppress(
                DurakError, LookupError, TypeError, ValueError, RecursionError
            ):
                entry = json.loads(line)
                if entry["version"] == FORMAT_VERSION:
                    self._earlier[entry["game"], entry["view"]] = _said(entry)
        self._file.truncate(whole)

    def find(self, game: int, view: View) -> Said | None:
        """The answer from before the run was resumed, if the game has gone the same way so far."""
        said = self._earlier.pop((game, _checksum(view)), None)
        return said if said and (said.forfeit or said.played in view.legal_moves()) else None

    def add(self, game: int, view: View, agent: str, said: Said, messages: Any) -> None:
        key = {"game": game, "move": view.moves_made + 1, "seat": view.seat, "agent": agent}
        entry = {"version": FORMAT_VERSION} | key | said._asdict()
        line = json.dumps(entry | {"view": _checksum(view), "messages": messages}) + "\n"
        with self._lock:
            self._file.write(line.encode())
            self._file.flush()


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _said(entry: dict[str, Any]) -> Said:
    if forfeit := entry["forfeit"]:
        forfeit = [checks.choice("cause", forfeit[0], MODELS_FAULTS), str(forfeit[1])]
    seconds = checks.number("seconds", entry["seconds"], 0, 1e9)
    return Said(entry["played"], forfeit, checked_counts(entry["counts"]), seconds)


def _checksum(view: View) -> str:
    return hashlib.sha256(view.information_state().encode()).hexdigest()[:16]
