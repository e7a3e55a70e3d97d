"""`crossplay`: how well each pair of agents plays as a team."""

import itertools
import os
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

import durak_env
from durak_env import AgentLike, Rules, SettingError, checks
from durak_env.pickling import pickled
from durak_experiments.arena.arena import Arena, RunOptions, Seed
from durak_experiments.arena.evaluation import Tally, match_table, require_teams
from durak_experiments.arena.playing.conduct import Conduct
from durak_experiments.arena.playing.entrants import Entrant, Field, entrants_of
from durak_experiments.arena.statistics.intervals import Sums
from durak_experiments.arena.tournament import MAX_GAMES, MAX_TABLE_GAMES
from durak_experiments.reports.crossplay import crossplay_report, draw_heat_map
from durak_experiments.reports.files import Reportable, as_fields
from durak_experiments.reports.report import Report

FORMAT_VERSION = 1


@pickled
@dataclass(frozen=True)
class CrossPlay(Reportable):
    """The result of `crossplay`. docs/teams.md lists the keys of the rows."""

    rules: Rules
    seed: int
    purpose: str
    games: int  # for each pair
    reference: dict[str, Any]
    agents: list[dict[str, Any]]
    matrix: list[dict[str, Any]]  # a row for each agent and partner
    forfeits: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        """Every field and the versions of the format and the package, ready for JSON."""
        return {"version": FORMAT_VERSION, "release": durak_env.__version__} | as_fields(self)

    def draw(self, path: str | os.PathLike[str]) -> None:
        """Write the matrix as a heat map, to a .png, .svg or .pdf file. Needs [render]."""
        draw_heat_map(self.to_dict(), path)

    def _report(self) -> Report:
        return crossplay_report(self.to_dict())


def crossplay(
    agents: Field,
    reference: AgentLike = "greedy",
    rules: Rules | None = None,
    *,
    games: int = 2000,
    seed: Seed = None,
    **options: Unpack[RunOptions],
) -> CrossPlay:
    """Score every agent with every partner among `agents`, against a team of `reference`.

    The `rules` are by default those of two against two. All pairs play the same deals. In a larger
    team the agent has one seat, and the partner the rest.

    >>> result = crossplay(["random", "expert"], games=100)
    >>> [(row["agent"], row["partner"]) for row in result.matrix if row["score"] > 0.5]
    [('expert', 'expert')]
    """
    rules = Rules(players=4, teams=True) if rules is None else Rules.of(rules)
    require_teams(rules)
    entrants = entrants_of(agents, 2)
    games, everyone = checks.integer("games", games, 1, MAX_TABLE_GAMES), range(len(entrants))
    # In a team of two it is all one who is the partner.
    ordered = list(itertools.product(everyone, everyone))
    pairs = [(a, b) for a, b in ordered if a <= b or rules.players > 4]
    if (total := len(pairs) * (games + games % 2)) > MAX_GAMES:
        raise SettingError(f"that is {total:,} games, and the limit is {MAX_GAMES:,}; lower games")

    with Arena([*entrants, Entrant.of(reference)], options) as arena:
        entrants, seed = arena.terms.entrants[:-1], arena.seed(seed)
        tables = [match_table(rules, games, seed, a, len(entrants), b) for a, b in pairs]
        tallies, conduct = [Tally(t, arena) for t in tables], Conduct(arena.terms.entrants)
        blame = np.zeros((len(tables), tables[0].deals), np.uint8)
        for played in arena.play(tables, {"partners": pairs}):
            chunk = played.chunk
            tallies[chunk.index].add(played)
            blame[chunk.index, chunk.deals.start : chunk.deals.stop] = played.blame(
                pairs[chunk.index][0]
            )
            conduct.add(played)

        def table_of(a: int, b: int) -> int:
            return pairs.index((a, b) if (a, b) in pairs else (b, a))

        matrix = []
        for a, b in ordered:
            score = tallies[table_of(a, b)].evaluation()
            row = {"agent": entrants[a].name, "partner": entrants[b].name}
            apart, first, second = 1 - blame[[table_of(a, b), table_of(a, a), table_of(b, b)]] / 4
            like = (first + (rules.players // 2 - 1) * second) / (rules.players // 2)
            figures = {"score": score.score, "interval": score.interval}
            matrix.append(row | figures | _gap(apart - like if a != b else None))
        *players, against = (
            arena.referee.about(k) | conduct.counts(k) for k in range(len(entrants) + 1)
        )
        result = CrossPlay(
            rules,
            seed,
            arena.terms.purpose,
            tables[0].games,
            against,
            players,
            matrix,
            conduct.forfeits(),
        )
        if arena.out is not None:
            result.save(arena.out, overwrite=True)
    return result


def _gap(by_deal: NDArray[np.float64] | None) -> dict[str, Any]:
    if by_deal is None:
        return {"gap": None, "gap_interval": None}
    mean, interval = Sums().add(by_deal).mean_and_interval()
    return {"gap": mean, "gap_interval": interval}
