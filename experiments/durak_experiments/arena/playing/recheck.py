"""`Recheck`: on resuming, a few finished games are played again, and must go as they went.

It finds the changes that no checksum shows, such as in a file that a bot opens by itself.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence, Set
from pathlib import Path
from typing import Any

from durak_env import SettingError
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.schedule import Chunk, Played
from durak_experiments.folders import TRUST

PlayAll = Callable[[Iterator[Chunk]], Iterator[Played]]


class Recheck:
    """Plays each entrant's first chunk again, but none in which a clock had a say, and none
    of the `costly` entrants.
    """

    def __init__(
        self,
        folder: Path,
        entrants: Sequence[Entrant],
        identities: Sequence[dict[str, Any]],
        costly: Set[int],
        play_all: PlayAll,
    ) -> None:
        self._folder, self._entrants, self._play_all = folder, entrants, play_all
        timed = {k for k, found in enumerate(identities) if found["settings"].get("seconds")}
        self._left_out = timed | costly
        self._checked: set[int] = set()

    def check(self, earlier: Played, chunk: Chunk) -> None:
        """`chunk` is the whole of that from which the `earlier` games were kept."""
        members = set(chunk.table.seated)
        if members <= self._checked or members & self._left_out or _timed_out(earlier):
            return
        self._checked |= members
        again = self._play(chunk, earlier)
        if _course(again) == _course(earlier):
            return
        names = " and ".join(self._entrants[k].name for k in sorted(members))
        if _timed_out(again) or _course(self._play(chunk, earlier)) != _course(again):
            warnings.warn(
                f"the games of {names} go differently each time, so they cannot show that these "
                "are the players that began the run; their settings and files are the same",
                stacklevel=1,
            )
            return
        raise SettingError(
            f"cannot resume {self._folder}: played again, the finished games of {names} go "
            "otherwise, so one of them has changed; restore it or choose another folder, or, if it "
            f"plays by the clock or this machine rounds otherwise, add {TRUST}"
        )

    def _play(self, chunk: Chunk, earlier: Played) -> Played:
        (played,) = self._play_all(iter([chunk]))
        return played.first(len(earlier.chunk.deals))


def _timed_out(played: Played) -> bool:
    return any(forfeit.cause == "timeout" for forfeit in played.forfeits)


def _course(played: Played) -> Any:
    """Who lost each game, and each entrant's count of decisions, which most other moves alter."""
    decisions = {entrant: count for entrant, count, _ in played.thinking if count}
    forfeits = [forfeit.game for forfeit in played.forfeits]
    return played.duraks.tolist(), decisions, forfeits, played.actions
