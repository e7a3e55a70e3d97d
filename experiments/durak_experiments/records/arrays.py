"""Records as arrays with a row for each decision, for imitation and offline learning."""

import contextlib
import json
import os
import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.internal.names import full_name_of
from durak_env import PURPOSES, Layout, Positions, Rules, checks
from durak_env.files import creating, user_path
from durak_experiments.records.held_out import require_training_deals
from durak_experiments.records.record import Record, RecordError

FORMAT_VERSION = 1
_MOVES_AT_ONCE = 512  # Each position holds its history, so a long game is taken in parts.
_MAX_TOKENS = 4096
_MAX_SEEDS = 1000  # that are listed; the games of any others are counted without theirs
_OTHERWISE = ", or, if nothing will learn from them, add --not-for-training (for_training=False)"

Arrays = dict[str, NDArray[Any]]


def to_arrays(
    records: Iterable[Record],
    *,
    agent: str | None = None,
    history: int = 0,
    forced: bool = False,
    tokens: int = 0,
    for_training: bool = True,
) -> Arrays:
    """The decisions of games with the same rules, in memory. docs/records.md lists the arrays.

    `agent` keeps one agent's decisions, `history` is as in the environments, and `forced` keeps
    the moves that had no alternative. `tokens` adds so many of the newest history tokens. Games of
    the deals that scores are taken on are refused, unless `for_training` is False.
    """
    rows = _Rows(agent, history, forced, tokens, for_training)
    games = list(rows.of(records))
    return {name: np.concatenate([game[name] for game in games]) for name in games[0]} | rows.key()


def export_arrays(
    path: str | os.PathLike[str],
    records: Iterable[Record],
    *,
    agent: str | None = None,
    history: int = 0,
    forced: bool = False,
    tokens: int = 0,
    for_training: bool = True,
) -> int:
    """Write what `to_arrays` returns to a new `.npz` file, in flat memory; return how many rows."""
    path, rows, count = user_path(path), _Rows(agent, history, forced, tokens, for_training), 0
    with creating(path) as file, contextlib.ExitStack() as stack:
        # An array's header holds its length, so each waits in a file until that is known.
        spools: dict[str, Any] = {}
        for game in rows.of(records):
            count += len(game["actions"])
            for name, array in game.items():
                if name not in spools:
                    spools[name] = stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
                spools[name].write(array.data)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, array in (game | rows.key()).items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    if name in spools:
                        header = np.lib.format.header_data_from_array_1_0(array)
                        header["shape"] = (count, *array.shape[1:])
                        np.lib.format.write_array_header_1_0(member, header)
                        spools[name].seek(0)
                        shutil.copyfileobj(spools[name], member)
                    else:
                        np.lib.format.write_array(member, array, allow_pickle=False)
    return count


class _Rows:
    def __init__(
        self, agent: str | None, history: int, forced: bool, tokens: int, for_training: bool
    ) -> None:
        agent = os.fspath(agent) if isinstance(agent, os.PathLike) else agent
        self._agent, self._forced = agent, checks.flag("forced", forced)
        self._wanted = {agent, full_name_of(agent)} if isinstance(agent, str) else set()
        self._history = checks.integer("history", history, 0, Layout.max_history)
        self._tokens = checks.integer("tokens", tokens, 0, _MAX_TOKENS)
        self._for_training = checks.flag("for_training", for_training)
        self._names: dict[str, int] = {}
        self._deals: Counter[tuple[str | None, int | None]] = Counter()  # by purpose and seed

    def of(self, records: Iterable[Record]) -> Iterator[Arrays]:
        """The arrays of each game."""
        for index, record in enumerate(records):
            if index == 0:
                self._layout = Layout(record.game.rules, self._history)
            if (rules := record.game.rules) != self._layout.rules:
                raise _mixed(index, rules, self._layout.rules)
            if self._for_training:
                require_training_deals(record, "these games", _OTHERWISE)
            self._note_deal(record)
            yield self._game(index, record)
        if not self._names:
            raise RecordError("there are no games to export")
        if self._agent is not None and not self._wanted & self._names.keys():
            raise RecordError(checks.unknown("agent", self._agent, self._names))

    def _note_deal(self, record: Record) -> None:
        purpose, seed = record.info.get("purpose"), record.info.get("seed")
        purpose = purpose if isinstance(purpose, str) and purpose in PURPOSES else None
        has_room = len(self._deals) < _MAX_SEEDS
        is_listed = checks.is_integer(seed) and (has_room or (purpose, seed) in self._deals)
        self._deals[purpose, int(record.info["seed"]) if is_listed else None] += 1

    def _game(self, index: int, record: Record) -> Arrays:
        game, moves = record.game, record.game.moves_made
        observations = np.empty((moves, self._layout.size), np.int8)
        masks = np.empty((moves, game.rules.num_actions), np.int8)
        tokens, lengths = np.zeros((moves, self._tokens, 4), np.int8), np.zeros(moves, np.int64)
        for first in range(0, moves, _MOVES_AT_ONCE):
            rows = np.arange(first, min(first + _MOVES_AT_ONCE, moves))
            positions = Positions.along(game, rows)
            observations[rows] = positions.observation(self._history)
            masks[rows] = positions.action_mask()
            if self._tokens:
                newest, lengths[rows] = positions.tokens(self._tokens)
                tokens[rows, : newest.shape[1]] = newest

        history = game.history
        ids = [self._names.setdefault(name, len(self._names)) for name in record.agents]
        wanted = np.array([self._agent is None or name in self._wanted for name in record.agents])
        rewards = game.rewards if game.is_over else [np.nan] * len(ids)
        seats = np.array([seat for seat, _ in history], np.int8)
        kept = wanted[seats] & (self._forced | (masks.sum(axis=1) > 1))
        seats = seats[kept]
        last = np.zeros(len(seats), bool)
        last[list({seat: row for row, seat in enumerate(seats.tolist())}.values())] = True
        return {
            "observations": observations[kept],
            "masks": masks[kept],
            "actions": np.array([game.rules.action(move) for _, move in history], np.int64)[kept],
            "outcomes": np.array(rewards, np.float32)[seats],
            "last": last,
            "games": np.full(len(seats), index, np.int64),
            "seats": seats,
            "agents": np.array(ids, np.int32)[seats],
        } | ({"tokens": tokens[kept], "token_lengths": lengths[kept]} if self._tokens else {})

    def key(self) -> Arrays:
        """What the rows mean, once they are all read."""
        about: dict[str, Any] = {"version": FORMAT_VERSION, "rules": self._layout.rules.to_dict()}
        about |= {"layout": Layout.version, "history": self._history, "forced": self._forced}
        about["deals"] = [
            {"purpose": purpose, "seed": seed, "games": games}
            for (purpose, seed), games in self._deals.items()
        ]
        return {"agent_names": np.array(list(self._names)), "about": np.array(json.dumps(about))}


def _mixed(index: int, rules: Rules, first: Rules) -> RecordError:
    return RecordError(
        f"game {index + 1} has {rules} and the first has {first}; an observation does not tell "
        "rules apart, so export one kind at a time (--players, --variant and so on choose them)"
    )
