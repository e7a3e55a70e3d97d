"""`Record`: a game and who played it, as one line of JSON and back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from durak_env import DurakError, Game, checks
from durak_env.pickling import pickled

FORMAT_VERSION = 1
MAX_LINE = 2_000_000  # characters: some 150,000 moves


@pickled
class RecordError(DurakError, ValueError):
    """A record that is malformed, past a limit, or not a legal game."""


class NotARecordError(RecordError):
    """Text that has not even the outline of a record."""


class RecordWarning(UserWarning):
    """A record file was cut short. Its whole games were read."""


@pickled
@dataclass(frozen=True, eq=False)
class Record:
    """A `game`, finished or not, the name of the agent in each seat, and any notes in `info`.

    >>> line = Record(Game(seed=0), ["me", "greedy-v1"]).to_line()
    >>> Record.from_line(line).agents
    ('me', 'greedy-v1')
    """

    game: Game
    agents: Sequence[str]
    info: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.game, Game):
            raise RecordError(f"a record holds a Game, not {checks.quoted(self.game)}")
        players = self.game.rules.players
        if not (
            isinstance(self.agents, list | tuple)
            and len(self.agents) == players
            and all(isinstance(name, str) for name in self.agents)
        ):
            raise RecordError(
                f"agents must be a list of {players} names, one for each seat, "
                f"not {checks.quoted(self.agents)}"
            )
        if not isinstance(self.info, Mapping):
            raise RecordError(f"info must be a table, not {checks.quoted(self.info)}")
        object.__setattr__(self, "agents", tuple(self.agents))

    @property
    def result(self) -> dict[str, Any]:
        """How the game ended: its `end`, its `durak` and, with teams, its `losers`.

        The end is durak, forfeit, draw, truncated or unfinished.
        """
        game, durak = self.game, self.game.durak
        if durak is not None:
            end = "forfeit" if game.forfeited else "durak"
        else:
            end = "truncated" if game.truncated else "draw" if game.is_over else "unfinished"
        losers = {"losers": list(game.losers)} if game.rules.teams else {}
        return {"end": end, "durak": durak} | losers

    def to_line(self) -> str:
        """The record as one line of ASCII, with its line break."""
        stored = {
            "version": FORMAT_VERSION,
            "agents": self.agents,
            "result": self.result,
            "info": dict(self.info),
            "game": self.game.to_dict(),
        }
        try:
            line = json.dumps(stored, separators=(",", ":"), allow_nan=False)
        except (TypeError, ValueError, RecursionError) as error:
            raise RecordError(f"a record's info must be fit for JSON: {error}") from None
        if len(line) > MAX_LINE:
            raise RecordError(
                f"the game is too long for a record ({MAX_LINE:,} characters); lower max_bouts"
            )
        return line + "\n"

    @classmethod
    def from_line(cls, line: str) -> "Record":
        """Replay what `to_line` wrote, checking every move and the result."""
        if not isinstance(line, str):
            raise RecordError(f"a record is a line of text, not {checks.quoted(line)}")
        if len(line.removesuffix("\n")) > MAX_LINE:
            raise RecordError(f"longer than a record may be ({MAX_LINE:,} characters)")
        stored = _parse(line)
        try:
            game = Game.from_dict(stored["game"])
        except DurakError as error:
            raise RecordError(str(error)) from None
        record = cls(game, stored["agents"], stored.get("info") or {})
        if stored["result"] != record.result:
            raise RecordError(
                f"the result is given as {checks.quoted(stored['result'])}, but after "
                f"move {len(game.history)} it is {record.result}"
            )
        return record


def _parse(line: str) -> dict[str, Any]:
    try:
        stored = json.loads(line, object_pairs_hook=_unique_keys)
    except json.JSONDecodeError as error:
        raise NotARecordError(
            f"not JSON ({error.msg}: column {error.pos + 1}); a record is one JSON object on one "
            "line, as `jq -c` writes it"
        ) from None
    except (ValueError, RecursionError) as error:
        raise NotARecordError(f"not a record: {error}") from None
    if not isinstance(stored, dict):
        raise NotARecordError("not a JSON object, as a record is; `jq -c '.[]'` unpacks a list")
    if "game" not in stored:  # Asked first, since many other files have a version too.
        raise NotARecordError("it has no 'game'")
    if (version := stored.get("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise RecordError(checks.unreadable_version("the record", version, FORMAT_VERSION))
    for name in ("version", "agents", "result"):
        if name not in stored:
            raise RecordError(f"not a record: it has no {name!r}")
    return stored


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("a key is given twice")
    return table
