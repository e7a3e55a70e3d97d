"""Positions to begin games from, out of a file of records."""

import os

from durak_env import Game, Positions, checks, core
from durak_experiments.records.reading import read_records
from durak_experiments.records.record import RecordError

MAX_STARTS = 1_000_000


def read_starts(path: str | os.PathLike[str], talon: int | None = None) -> Positions:
    """The games of a record file as they stand, for `starts=`. They must be unfinished.

    With `talon`, each is instead taken at its first lead with at most so many cards in the talon.
    A game that has no such lead is left out.
    """
    if talon is not None:
        talon = checks.integer("talon", talon, 0, core.MAX_CARDS)
    games: list[Game] = []
    for number, record in enumerate(read_records(path), 1):
        game = record.game if talon is None else _first_lead(record.game, talon)
        if game is None:
            continue
        if game.is_over:
            raise RecordError(
                f"{path}: game {number} is over, so none can start from it; to take games as their "
                "talons run down, give --starts-talon N (in Python, talon=N)"
            )
        if games and game.rules != games[0].rules:
            raise RecordError(
                f"{path}: game {number} has {game.rules} and an earlier one {games[0].rules}; "
                "starts must share their rules"
            )
        if len(games) == MAX_STARTS:
            raise RecordError(f"{path} holds more starts than the limit of {MAX_STARTS:,}")
        games.append(game)
    if not games:
        raise RecordError(f"{path} holds no game to start from")
    return Positions.of(games)


def _first_lead(game: Game, talon: int) -> Game | None:
    replay = game.rewound()
    for _, move in game.history:
        if replay.talon_size <= talon:  # Cards are drawn only between bouts, so this is a lead.
            break
        replay.play(move)
    return replay if replay.talon_size <= talon and not replay.is_over else None
