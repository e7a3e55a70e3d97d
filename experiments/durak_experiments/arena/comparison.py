"""`compare`: which of two agents does better against a third."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from durak_env import AgentLike, Rules
from durak_env.pickling import pickled
from durak_experiments.arena.arena import RunOptions, Seed
from durak_experiments.arena.evaluation import Evaluation, Starts, Tally, match_arena, match_table
from durak_experiments.arena.statistics.intervals import Interval, Sums
from durak_experiments.reports.files import save_json
from durak_experiments.reports.text import printable

FORMAT_VERSION = 1


@pickled
@dataclass(frozen=True)
class Comparison:
    """The result of `compare`."""

    difference: float  # the score of `first`, less that of `second`
    interval: Interval  # 95%, from the differences deal by deal
    first: Evaluation
    second: Evaluation

    def to_dict(self) -> dict[str, Any]:
        """Every field and the format's version, ready for JSON."""
        both = {"first": self.first.to_dict(), "second": self.second.to_dict()}
        return {"version": FORMAT_VERSION} | vars(self) | both

    def __str__(self) -> str:
        low, high = self.interval
        verdict = "no clear difference"
        if low > 0 or high < 0:
            verdict = f"{(self.first if low > 0 else self.second).agent} does better"
        headline = (
            f"{self.first.agent} less {self.second.agent}: {100 * self.difference:+.1f} points "
            f"(95% interval {100 * low:+.1f} to {100 * high:+.1f}); {verdict}"
        )
        return f"{printable(headline)}\n{self.first}\n{self.second}"


def compare(
    first: AgentLike,
    second: AgentLike,
    opponent: AgentLike,
    rules: Rules | None = None,
    *,
    games: int = 2000,
    seed: Seed = None,
    starts: Starts | None = None,
    **options: Unpack[RunOptions],
) -> Comparison:
    """`evaluate` both agents against `opponent` on the same deals, for `games` games each.

    The more alike they play, the narrower is the interval of the difference.

    >>> compare("expert", "random", "greedy", games=200).interval[0] > 0
    True
    """
    rules = Rules.of(rules)
    with match_arena(rules, (first, second, opponent), starts, options) as arena:
        seed = arena.seed(seed)
        tables = [match_table(rules, games, seed, agent, 2) for agent in range(2)]
        sides, differences = tables[0].sides, Sums()
        first_points = np.zeros(tables[0].deals, np.int8)
        tallies = [Tally(table, arena) for table in tables]
        for played in arena.play(tables, "comparison"):
            tallies[played.chunk.index].add(played)
            deals = slice(played.chunk.deals.start, played.chunk.deals.stop)
            if played.chunk.index == 0:
                first_points[deals] = played.half_points()
            else:
                differences.add((first_points[deals] - played.half_points()) / (2 * sides))
        mean, interval = differences.mean_and_interval()
        result = Comparison(mean, interval, tallies[0].evaluation(), tallies[1].evaluation())
        save_json(arena.out, result.to_dict())
    return result
