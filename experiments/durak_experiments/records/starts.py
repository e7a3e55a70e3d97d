"""Positions to begin games from, out of a file of records."""

import itertools
import os
from collections.abc import Iterator

from durak_env import Game, Positions, checks, core
from durak_env.files import user_path
from durak_experiments.records.held_out import require_training_deals
from durak_experiments.records.reading import holds_more_than, read_records
from durak_experiments.records.record import RecordError

MAX_STARTS = 1_000_000
_AT_ONCE = 1024  # A `Game` takes ten times the memory of a position.


def read_starts(
    path: str | os.PathLike[str], talon: int | None = None, *, for_training: bool = False
) -> Positions:
    """The games of a record file as they stand, for `starts=`. They must be unfinished.

    With `talon`, each is instead taken at its first lead with at most so many cards in the talon.
    A game that has no such lead is left out. `for_training` refuses the deals that scores are
    taken on, as `train` does.
    """
    if talon is not None:
        talon = checks.integer("talon", talon, 0, core.MAX_CARDS)
    # A pipe can be read only once, so its games are counted as they come.
    is_file = isinstance(path, str | os.PathLike) and os.path.isfile(user_path(path))  # noqa: PTH113
    if is_file and holds_more_than(path, MAX_STARTS):
        raise _too_many(path)
    games, parts = _games(path, talon, checks.flag("for_training", for_training)), []
    while part := list(itertools.islice(games, _AT_ONCE)):
        parts.append(Positions.of(part))
    if not parts:
        raise RecordError(f"{path} holds no game to start from")
    return Positions.of(parts)


def _games(path: str | os.PathLike[str], talon: int | None, for_training: bool) -> Iterator[Game]:
    rules = None
    for number, record in enumerate(read_records(path), 1):
        if number > MAX_STARTS:
            raise _too_many(path)
        if for_training:
            require_training_deals(record, path)
        game = record.game if talon is None else _first_lead(record.game, talon)
        if game is None:
            continue
        if game.is_over:
            raise RecordError(
                f"{path}: game {number} is over, so none can start from it; to take games as their "
                "talons run down, give --starts-talon N (in Python, talon=N)"
            )
        if game.rules != (rules := rules or game.rules):
            raise RecordError(
                f"{path}: game {number} has {game.rules} and an earlier one {rules}; "
                "starts must share their rules"
            )
        yield game


def _too_many(path: str | os.PathLike[str]) -> RecordError:
    return RecordError(f"{path} holds more games than a file of starts may ({MAX_STARTS:,})")


def _first_lead(game: Game, talon: int) -> Game | None:
    replay = game.rewound()
    for _, move in game.history:
        if replay.talon_size <= talon:  # Cards are drawn only between bouts, so this is a lead.
            break
        replay.play(move)
    return replay if replay.talon_size <= talon and not replay.is_over else None
