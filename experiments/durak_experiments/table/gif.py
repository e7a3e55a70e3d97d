"""A recorded game as an animation."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from durak_env import Game, Rules, SettingError, checks
from durak_env.drawing import to_image
from durak_env.files import creating, user_path
from durak_experiments.analysis.review import check_length
from durak_experiments.records import Record
from durak_experiments.table.pace import DEFAULT_PACE, checked_pace

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_MOVES = 1000  # Pillow holds every frame, 0.6 MB each, until it writes.
_SHORTEST_MS, _LAST_MS = 20, 3000


def write_gif(
    record: Record,
    path: str | os.PathLike[str],
    *,
    seat: int | None = None,
    pace: float = DEFAULT_PACE,
) -> None:
    """Write a frame for each move, `pace` seconds apart, with all cards open or as `seat` saw."""
    check_length(record, MAX_MOVES)
    if seat is not None:
        checks.integer("seat", seat, 0, record.game.rules.players - 1)
    path = user_path(path)
    if path.suffix.lower() != ".gif":
        raise SettingError(f"cannot write a GIF to {path}; end its name in .gif")
    durations = [max(round(1000 * checked_pace(pace)), _SHORTEST_MS)] * len(record.game.history)
    frames = _frames(record, seat)
    with creating(path) as file:
        options = {"duration": [*durations, _LAST_MS] if durations else _LAST_MS, "loop": 0}
        next(frames).save(file, "GIF", save_all=True, append_images=frames, **options)


def _frames(record: Record, seat: int | None) -> Iterator["Image"]:
    # One palette for all, so that a frame stores only what changed. This deal has every colour.
    teams = record.game.rules.teams
    sample = to_image(Game(Rules(players=4 if teams else 5, teams=teams), seed=0))
    from PIL.Image import Dither, Quantize

    palette = sample.quantize(method=Quantize.FASTOCTREE)
    for moves in range(len(record.game.history) + 1):
        game = record.game if moves == len(record.game.history) else record.game.rewound(moves)
        image = to_image(game if seat is None else game.view(seat), record.agents)
        yield image.quantize(palette=palette, dither=Dither.NONE)
