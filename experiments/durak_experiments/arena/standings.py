"""`Standings`: a tournament's games, gathered into ratings, a matrix and results by seat."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from durak_experiments.arena.playing.schedule import DRAW, TRUNCATED, Played, Table
from durak_experiments.arena.statistics.intervals import share_and_interval
from durak_experiments.arena.statistics.ratings import Blame, rate

_OUTCOMES = ("wins", "losses", "draws", "truncated")


class Standings:
    def __init__(self, names: Sequence[str], tables: Sequence[Table]) -> None:
        self._names, self._sides, self._deals = names, tables[0].sides, tables[0].deals
        self._tables = []
        for table in tables:
            present, seats = np.unique(table.members, return_counts=True)
            parts = np.zeros((table.deals, len(present)), np.uint8)
            self._tables.append(Blame(present, seats, parts))
        # By entrant, places from the first leader, and outcome.
        self._counts = np.zeros((len(names), self._sides, len(_OUTCOMES)), np.int64)

    def add(self, played: Played) -> None:
        table, deals = self._tables[played.chunk.index], played.chunk.deals
        for column, entrant in enumerate(table.entrants):
            table.parts[deals.start : deals.stop, column] = played.blame(entrant)
        seats, duraks = np.arange(self._sides), played.duraks[:, None]
        outcomes = np.select([duraks == seats, duraks == DRAW, duraks == TRUNCATED], [1, 2, 3])
        places = (seats - played.leaders[:, None]) % self._sides
        np.add.at(self._counts, (played.chunk.entrants(), places, outcomes), 1)

    def ratings(self, anchor: int) -> list[dict[str, Any]]:
        """A row for each entrant, the strongest first."""
        ratings, margins = rate(self._tables, len(self._names), anchor)
        # Rounded, so that the last bits of one machine's linear algebra do not show.
        rounded = np.round([ratings, ratings - margins, ratings + margins], 2).T + 0.0
        rows = [
            {"agent": name, "rating": rating, "interval": (low, high)} | _figures(counts.sum(0))
            for name, (rating, low, high), counts in zip(
                self._names, rounded.tolist(), self._counts, strict=True
            )
        ]
        return sorted(rows, key=lambda row: -row["rating"])

    def matrix(self) -> list[dict[str, Any]]:
        """A row for each ordered pair that met: the opponent's share of their times as durak."""
        rows = []
        columns = [{k: c for c, k in enumerate(t.entrants.tolist())} for t in self._tables]
        for pair in itertools.permutations(range(len(self._names)), 2):
            blame, tables = np.zeros((2, self._deals)), 0
            for table, column in zip(self._tables, columns, strict=True):
                if pair[0] in column and pair[1] in column:
                    both = [column[pair[0]], column[pair[1]]]
                    blame += (table.parts[:, both] / table.seats[both]).T
                    tables += 1
            if tables:
                score, interval = share_and_interval(blame[1], blame.sum(axis=0))
                row = {"agent": self._names[pair[0]], "opponent": self._names[pair[1]]}
                games = tables * self._deals * self._sides
                rows.append(row | {"games": games, "score": score, "interval": interval})
        return rows

    def by_seat(self) -> list[dict[str, Any]]:
        """A row for each entrant and seat, counted clockwise from the one that leads first."""
        return [
            {"agent": name, "seat": seat} | _figures(counts)
            for name, seats in zip(self._names, self._counts, strict=True)
            for seat, counts in enumerate(seats)
        ]


def _figures(counts: Any) -> dict[str, Any]:
    wins, losses, draws, truncated = counts.tolist()
    games = wins + losses + draws + truncated
    return {
        "games": games,
        **dict(zip(_OUTCOMES, counts.tolist(), strict=True)),
        "score": (games + wins - losses) / (2 * games) if games else None,
        "durak_rate": losses / games if games else None,
    }
