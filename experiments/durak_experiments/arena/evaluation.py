"""`evaluate`: how one agent scores against another."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from durak_env import AgentLike, Rules, checks
from durak_experiments.arena.playing.arena import Arena, RunOptions
from durak_experiments.arena.playing.conduct import Conduct
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.schedule import DRAW, TRUNCATED, Played, Table, Terms
from durak_experiments.arena.statistics.intervals import Interval, mean_and_interval
from durak_experiments.reports.files import save_json
from durak_experiments.reports.text import printable

FORMAT_VERSION = 1
MAX_GAMES = 10**9


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`, from the side of `agent`. Intervals are 95%, by deal."""

    agent: str
    opponent: str
    rules: Rules
    seed: int
    games: int
    wins: int  # another seat is the durak
    losses: int  # the agent is
    draws: int
    truncated: int
    score: float  # draws and truncations count half
    interval: Interval
    mean_reward: float
    durak_rate: float
    durak_interval: Interval
    par: float  # the durak rate of an equal player
    purpose: str = "evaluation"
    # The name, versioned id, kind and file hash of the agent, and then of the opponent.
    agents: tuple[dict[str, Any], ...] = dataclasses.field(default=(), compare=False)
    forfeits: tuple[dict[str, Any], ...] = ()  # by agent and cause; they count as losses

    def to_dict(self) -> dict[str, Any]:
        """Every field and the format's version, ready for JSON."""
        return {"version": FORMAT_VERSION} | dataclasses.asdict(self)

    def __str__(self) -> str:
        figures = f"score {self.score:.1%} {_span(self.interval)}"
        if self.rules.players > 2:
            durak = f"{self.durak_rate:.1%} {_span(self.durak_interval)}"
            figures = f"durak in {durak} against a par of {self.par:.1%}; {figures}"
        lines = [
            f"{self.agent} against {self.opponent}: {figures}",
            f"  {self.games:,} games: {self.wins:,} wins, {self.losses:,} losses, "
            f"{self.draws:,} draws, {self.truncated:,} truncated; {self.rules}, seed {self.seed}",
            *(
                "  {agent} forfeited {games:,} ({cause}), {first}".format(**f)
                for f in self.forfeits
            ),
        ]
        return "\n".join(map(printable, lines))


def _span(interval: Interval) -> str:
    return f"(95% interval {interval[0]:.1%} to {interval[1]:.1%})"


def evaluate(
    agent: AgentLike,
    opponent: AgentLike,
    rules: Rules | None = None,
    *,
    games: int = 2000,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Evaluation:
    """Seat `agent` against copies of `opponent`, playing each deal from every seat.

    `games` is rounded up to whole rotations. `RunOptions` lists the `options`, such as `workers`,
    on which the result does not depend. An agent that fails raises an `AgentError`.

    >>> evaluate("greedy", "random", games=200).score > 0.9
    True
    """
    table = match_table(Rules.of(rules), games, seed)
    with Arena([Entrant.of(agent), Entrant.of(opponent)], options) as arena:
        tally = Tally(table, arena.terms)
        for played in arena.play([table]):
            tally.add(played)
        result = tally.evaluation()
        save_json(arena.out, result.to_dict())
    return result


def match_table(rules: Rules, games: int, seed: int, agent: int = 0, opponent: int = 1) -> Table:
    """One entrant against copies of another, for at least `games` games."""
    deals = -(-checks.integer("games", games, 1, MAX_GAMES) // rules.players)
    return Table(rules, (agent, *[opponent] * (rules.players - 1)), deals, checks.seed(seed))


class Tally:
    """Counts the games of a `match_table` as they come, in a fixed amount of memory."""

    def __init__(self, table: Table, terms: Terms) -> None:
        self._table, self._terms, self._conduct = table, terms, Conduct(terms.entrants)
        size = table.rules.players + 1
        self._deals_with = np.zeros((size, size), np.int64)  # by wins and losses in the deal
        self._draws = self._truncated = 0

    def add(self, played: Played) -> None:
        players = self._table.rules.players
        duraks = played.duraks.reshape(-1, players)
        losses = (duraks == np.arange(players)).sum(axis=1)
        np.add.at(self._deals_with, ((duraks >= 0).sum(axis=1) - losses, losses), 1)
        self._draws += int((duraks == DRAW).sum())
        self._truncated += int((duraks == TRUNCATED).sum())
        self._conduct.add(played)

    def reward_variance(self) -> float:
        """The variance of the mean reward, with one imagined deal as spread as a single game."""
        players, deals = self._table.rules.players, self._deals_with.sum()
        wins, losses = np.indices(self._deals_with.shape)
        rewards = (wins / (players - 1) - losses) / players
        errors = rewards - np.average(rewards, weights=self._deals_with)
        return float(((errors**2 * self._deals_with).sum() + 1 / (players - 1)) / deals**2)

    def evaluation(self) -> Evaluation:
        table, players, counts = self._table, self._table.rules.players, self._deals_with
        won, lost = np.indices(counts.shape)
        wins, losses = int((won * counts).sum()), int((lost * counts).sum())
        games = int(counts.sum()) * players
        with_points = np.bincount((players + won - lost).ravel(), counts.ravel()).astype(int)
        score, interval = mean_and_interval(with_points.tolist())
        durak_rate, durak_interval = mean_and_interval(counts.sum(axis=0).tolist())
        agent, opponent = (self._terms.entrants[k] for k in table.members[:2])
        return Evaluation(
            agent=agent.name,
            opponent=opponent.name,
            rules=table.rules,
            seed=table.seed,
            games=games,
            wins=wins,
            losses=losses,
            draws=self._draws,
            truncated=self._truncated,
            score=score,
            interval=interval,
            mean_reward=(wins / (players - 1) - losses) / games,
            durak_rate=durak_rate,
            durak_interval=durak_interval,
            par=(wins + losses) / games / players,
            purpose=self._terms.purpose,
            agents=(agent.to_dict(), opponent.to_dict()),
            forfeits=tuple(self._conduct.forfeits()),
        )
