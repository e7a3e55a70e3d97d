"""What is to be played, and what came of it."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_env import Rules
from durak_env.batch.lineup import seeds_for
from durak_env.engine.state import NOBODY
from durak_experiments.arena.playing.entrants import Entrant

DRAW, TRUNCATED = NOBODY, NOBODY - 1  # in place of the durak's seat

# Chunks do not depend on the number of workers, since BLAS rounds by the size of its batch.
_DEALS_TOGETHER, _GAMES_IN_TURN = 1024, 8


@dataclass(frozen=True)
class Terms:
    """All that a referee must know beside the chunk."""

    entrants: tuple[Entrant, ...]
    purpose: str
    time_limit: float | None  # None: users' Python agents run unguarded, in the referee's process
    forfeits: bool  # False: an agent's failure stops the run
    recording: bool


@dataclass(frozen=True)
class Table:
    """The `members`, one for each seat and by their index among the entrants, play `deals` deals.

    Each deal is played once for each seat, with everyone moved one seat on.
    """

    rules: Rules
    members: tuple[int, ...]
    deals: int
    seed: int

    @property
    def games(self) -> int:
        return self.deals * self.rules.players

    def chunks(self, index: int, batched: bool) -> Iterator["Chunk"]:
        size = _DEALS_TOGETHER if batched else max(1, _GAMES_IN_TURN // self.rules.players)
        for start in range(0, self.deals, size):
            yield Chunk(index, self, range(start, min(start + size, self.deals)))


@dataclass(frozen=True)
class Chunk:
    """Some deals of the run's table number `index`."""

    index: int
    table: Table
    deals: range

    def numbers(self) -> NDArray[np.int64]:
        """Each game's number at its table: `deal * players + s` has the first member in seat s."""
        players = self.table.rules.players
        return np.arange(self.deals.start * players, self.deals.stop * players)

    def seating(self) -> NDArray[np.int64]:
        """(games, seats): the place in `members` of who sits there.

        It matters who attacks whom, so each deal draws its own order round the table.
        """
        players, deals = self.table.rules.players, np.arange(self.deals.start, self.deals.stop)
        keys = seeds_for(self.table.seed, deals, np.full_like(deals, -1), players)
        keys[:, 0] = -1
        seats = np.arange(players)
        turned = (seats - seats[:, None]) % players
        return keys.argsort(axis=1, kind="stable")[:, turned].reshape(-1, players)

    def entrants(self) -> NDArray[np.int64]:
        """(games, seats): the index of the entrant that sits there."""
        return np.array(self.table.members)[self.seating()]


class Forfeit(NamedTuple):
    game: int  # its number at the table
    entrant: int
    cause: str
    message: str


@dataclass(frozen=True)
class Played:
    """The games of a chunk, in the order of their numbers."""

    chunk: Chunk
    duraks: NDArray[np.int8]  # a seat, DRAW or TRUNCATED
    leaders: NDArray[np.int8]  # the seat that led the first bout
    forfeits: list[Forfeit]
    thinking: list[tuple[int, int, float]]  # entrant, decisions, seconds
    records: list[str]  # lines

    def first(self, deals: int) -> "Played":
        """Only the first `deals` deals."""
        chunk = dataclasses.replace(self.chunk, deals=self.chunk.deals[:deals])
        players = chunk.table.rules.players
        games = deals * players
        return Played(
            chunk,
            self.duraks[:games],
            self.leaders[:games],
            [forfeit for forfeit in self.forfeits if forfeit.game // players in chunk.deals],
            self.thinking,
            self.records[:games],
        )

    def blame(self, entrant: int) -> NDArray[np.int64]:
        """For each deal, how often `entrant` was the durak, in parts of 1 / players of a game.

        A game without a durak is shared out, one part to each seat.
        """
        players, duraks = self.chunk.table.rules.players, self.duraks[:, None]
        parts = np.where(duraks < 0, 1, players * (duraks == np.arange(players)))
        return (parts * (self.chunk.entrants() == entrant)).reshape(-1, players**2).sum(axis=1)
