"""What is to be played, and what came of it."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_env import Player, Positions, Rules
from durak_env.secrecy import hashed_seeds
from durak_experiments.arena.playing.entrants import Entrant

DRAW, TRUNCATED = -1, -2  # in place of the side that lost

# Chunks do not depend on the number of workers, since BLAS rounds by the size of its batch.
_DEALS_TOGETHER, _DEALS_JUDGED, _GAMES_IN_TURN = 1024, 32, 8


@dataclass(frozen=True)
class Terms:
    """All that a referee must know beside the chunk."""

    entrants: tuple[Entrant, ...]
    purpose: str
    time_limit: float | None  # None: users' Python agents run unguarded, in the referee's process
    forfeits: bool  # False: an agent's failure stops the run
    recording: bool
    starts: Positions | None = None  # to draw from, in place of deals
    critic: int | None = None  # the entrant that plays no game, but judges the luck in all
    hides_seed: bool = True  # from users' agents; a run that release 0.2 began does not
    times_text: bool = False  # whether the time limit is for text agents too


def sides_of(rules: Rules) -> int:
    """How many play against each other: the seats, or the two teams. Seat s is on side s % that."""
    return rules.players // len(rules.team(0))


@dataclass(frozen=True)
class Table:
    """The `members`, one for each side and by their index among the entrants, play `deals` deals.

    Each deal is played once for each side, with everyone moved one side on. A member plays every
    seat of its team, unless it is the first and has a `partner` for all seats but one.

    With `positions`, a lone member is shown one of those for each deal, and makes one move in it.
    """

    rules: Rules
    members: tuple[int, ...]
    deals: int
    seed: int
    partner: int | None = None
    positions: Positions | None = None

    @property
    def sides(self) -> int:
        return len(self.members)

    @property
    def games(self) -> int:
        return self.deals * self.sides

    @property
    def seated(self) -> tuple[int, ...]:
        """An entrant for each seat: the members, and again for each further seat of a team."""
        first = self.members[0] if self.partner is None else self.partner
        return self.members + (first, *self.members[1:]) * (len(self.rules.team(0)) - 1)

    def chunks(self, index: int, batched: bool, judged: bool, before: int) -> Iterator["Chunk"]:
        together = _DEALS_JUDGED if judged else _DEALS_TOGETHER  # A critic takes its time.
        size = together if batched else max(1, _GAMES_IN_TURN // self.sides)
        for start in range(0, self.deals, size):
            yield Chunk(index, self, range(start, min(start + size, self.deals)), before)


@dataclass(frozen=True)
class Chunk:
    """Some deals of the run's table number `index`."""

    index: int
    table: Table
    deals: range
    before: int = 0  # the games at earlier tables

    def numbers(self) -> NDArray[np.int64]:
        """Each game's number at its table: `deal * sides + s` has the first member on side s."""
        sides = self.table.sides
        return np.arange(self.deals.start * sides, self.deals.stop * sides)

    def seating(self) -> NDArray[np.int64]:
        """(games, seats): the place in the table's `seated` of who sits there.

        It matters who attacks whom, so each deal draws its own order round the table. Teams must
        alternate, so for them it draws how far the order is turned.
        """
        players, sides = self.table.rules.players, self.table.sides
        if sides == 1:
            return np.zeros((len(self.deals), players), np.int64)
        keys = Player.seeds(self.table.seed, np.array(self.deals), players, episodes=-1)
        seats = np.arange(players)
        if self.table.rules.teams:
            order = (seats + sides * (keys[:, :1] % (players // sides))) % players
        else:
            keys[:, 0] = -1
            order = keys.argsort(axis=1, kind="stable")
        turned = (seats - seats[:sides, None]) % players
        return order[:, turned].reshape(-1, players)

    def seeds(self, hidden_from: Sequence[int]) -> NDArray[np.int64]:
        """(games, seats): what to reset each seat with. The entrants `hidden_from` get hashes."""
        table, numbers = self.table, self.numbers()
        seeds = Player.seeds(table.seed, numbers, table.rules.players)
        if not hidden_from:
            return seeds
        hashed = hashed_seeds(table.seed, numbers[:, None].tolist(), table.rules.players)
        return np.where(np.isin(table.seated, hidden_from)[self.seating()], hashed, seeds)

    def entrants(self) -> NDArray[np.int64]:
        """(games, sides): the index of the entrant that plays there."""
        sides = self.table.sides
        return np.array(self.table.members)[self.seating()[:, :sides] % sides]


class Forfeit(NamedTuple):
    game: int  # its number at the table
    entrant: int
    cause: str
    message: str


@dataclass(frozen=True)
class Played:
    """The games of a chunk, in the order of their numbers."""

    chunk: Chunk
    duraks: NDArray[np.int8]  # the side that lost, DRAW or TRUNCATED
    leaders: NDArray[np.int8]  # the side that led the first bout
    forfeits: list[Forfeit]
    thinking: list[tuple[int, int, float]]  # entrant, decisions, seconds
    records: list[str]  # lines
    luck: NDArray[np.float32] | None = None  # the first member's in each deal, by a critic
    counts: Sequence[tuple[int, dict[str, float]]] = ()  # by entrant
    actions: list[int] | None = None  # at a table with `positions`: each move, or -1 for a forfeit

    def first(self, deals: int) -> "Played":
        """Only the first `deals` deals."""
        chunk = dataclasses.replace(self.chunk, deals=self.chunk.deals[:deals])
        sides = chunk.table.sides
        games = deals * sides
        return Played(
            chunk,
            self.duraks[:games],
            self.leaders[:games],
            [forfeit for forfeit in self.forfeits if forfeit.game // sides in chunk.deals],
            self.thinking,
            self.records[:games],
            None if self.luck is None else self.luck[:deals],
            self.counts,
            self.actions and self.actions[:games],
        )

    def half_points(self) -> NDArray[np.int64]:
        """For each deal, the first member's 2 for a win and 1 for a game without a durak."""
        sides = self.chunk.table.sides
        duraks = self.duraks.reshape(-1, sides)
        return np.where(duraks < 0, 1, 2 * (duraks != np.arange(sides))).sum(axis=1)

    def blame(self, entrant: int) -> NDArray[np.int64]:
        """For each deal, how often `entrant` was the durak, in parts of 1 / sides of a game.

        A game without a durak is shared out, one part to each side.
        """
        sides, duraks = self.chunk.table.sides, self.duraks[:, None]
        parts = np.where(duraks < 0, 1, sides * (duraks == np.arange(sides)))
        return (parts * (self.chunk.entrants() == entrant)).reshape(-1, sides**2).sum(axis=1)
