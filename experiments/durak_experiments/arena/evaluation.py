"""`evaluate`: how one agent scores against another."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from durak_agents import Evaluator
from durak_env import AgentLike, Game, Positions, Rules, SettingError, checks
from durak_env.pickling import pickled
from durak_experiments.arena.arena import Arena, RunOptions, Seed
from durak_experiments.arena.playing.conduct import Conduct
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.schedule import DRAW, TRUNCATED, Played, Table, sides_of
from durak_experiments.arena.statistics.intervals import Interval, Sums, mean_and_interval
from durak_experiments.reports.files import as_fields, save_json
from durak_experiments.reports.report import counts_text
from durak_experiments.reports.text import printable

FORMAT_VERSION = 1
MAX_GAMES = 10**9

Starts = Positions | Iterable[Game]
Critic = Evaluator | AgentLike


@pickled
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
    # The name, versioned id, kind and file hash of the agent, and then of the opponent. For a
    # model, also what it was `played_as`, and whether that was `outside_rules` that it trained on.
    agents: tuple[dict[str, Any], ...] = dataclasses.field(default=(), compare=False)
    forfeits: tuple[dict[str, Any], ...] = ()  # by agent and cause; they count as losses
    partner: str | None = None  # in the other seats of the agent's team; it comes third in `agents`
    starts: int | None = None  # how many positions the games were drawn from, in place of deals
    # With a critic: its name, and the `score` less the luck. It comes last in `agents`.
    critic: str | None = None
    adjusted_score: float | None = None
    adjusted_interval: Interval | None = None

    def to_dict(self) -> dict[str, Any]:
        """Every field and the format's version, ready for JSON."""
        return {"version": FORMAT_VERSION} | as_fields(self)

    def __str__(self) -> str:
        figures = f"score {self.score:.1%} {_span(self.interval)}"
        if sides_of(self.rules) > 2:
            durak = f"{self.durak_rate:.1%} {_span(self.durak_interval)}"
            figures = f"durak in {durak} against a par of {self.par:.1%}; {figures}"
        team = self.agent if self.partner is None else f"{self.agent} with {self.partner}"
        origin = "" if self.starts is None else f", from {self.starts:,} starts"
        lines = [
            f"{team} against {self.opponent}: {figures}",
            f"  {self.games:,} games: {self.wins:,} wins, {self.losses:,} losses, "
            f"{self.draws:,} draws, {self.truncated:,} truncated; "
            f"{self.rules}, seed {self.seed}{origin}",
            *(f"  {a['name']} played {a['played_as']}" for a in self.agents if "played_as" in a),
            *(
                f"  {a['name']} played outside its rules: {a['outside_rules']}"
                for a in self.agents
                if "outside_rules" in a
            ),
            *(f"  {a['name']}: {counts_text(a)}" for a in self.agents if "counts" in a),
            *(
                "  {agent} forfeited {games:,} ({cause}), {first}".format(**f)
                for f in self.forfeits
            ),
        ]
        if self.adjusted_interval is not None:
            adjusted = f"score {self.adjusted_score:.1%} {_span(self.adjusted_interval)}"
            lines.insert(1, f"  with the luck removed by {self.critic}: {adjusted}")
        return "\n".join(map(printable, lines))


def _span(interval: Interval) -> str:
    return f"(95% interval {interval[0]:.1%} to {interval[1]:.1%})"


def evaluate(
    agent: AgentLike,
    opponent: AgentLike,
    rules: Rules | None = None,
    *,
    games: int = 2000,
    seed: Seed = None,
    partner: AgentLike | None = None,
    starts: Starts | None = None,
    critic: Critic | None = None,
    **options: Unpack[RunOptions],
) -> Evaluation:
    """Seat `agent` against copies of `opponent`, playing each deal from every seat.

    `games` is rounded up to whole rotations. `RunOptions` lists the `options`, such as `workers`,
    on which the result does not depend. An agent that fails raises an `AgentError`.

    Without a `seed`, built-in agents and models play the deals of seed 0. If a user's code or
    program plays, a secret one is drawn, which the result gives.

    With teams, a team of `agent` meets a team of `opponent`, and each deal is played both ways. A
    `partner` takes all of the agent's seats but one. With `starts`, the seed draws one of those
    positions in place of each deal.

    A `critic`, such as `"net"`, a model or an `Evaluator` with `values`, adds an `adjusted_score`:
    the score less the luck of the deals and draws. Its mean is the same whatever the critic.

    >>> evaluate("greedy", "random", games=200).score > 0.9
    True
    """
    rules = Rules.of(rules)
    with match_arena(rules, (agent, opponent, partner), starts, options, critic) as arena:
        table = match_table(rules, games, arena.seed(seed), partner=None if partner is None else 2)
        tally = Tally(table, arena)
        for played in arena.play([table]):
            tally.add(played)
        result = tally.evaluation()
        save_json(arena.out, result.to_dict())
    return result


def match_table(
    rules: Rules,
    games: int,
    seed: int,
    agent: int = 0,
    opponent: int = 1,
    partner: int | None = None,
) -> Table:
    """One entrant against copies of another, for at least `games` games."""
    if partner is not None:
        require_teams(rules)
    sides = sides_of(rules)
    deals = -(-checks.integer("games", games, 1, MAX_GAMES) // sides)
    return Table(rules, (agent, *[opponent] * (sides - 1)), deals, seed, partner)


def require_teams(rules: Rules) -> None:
    if not rules.teams:
        raise SettingError(
            "a partner needs teams; add --teams with 4, 6 or 8 players "
            "(in Python, Rules(players=4, teams=True))"
        )


def match_arena(
    rules: Rules,
    agents: Iterable[AgentLike | None],
    starts: Starts | None,
    options: RunOptions,
    critic: Any = None,
) -> Arena:
    """The arena for a `match_table` of the agent, the opponent and any partner."""
    if starts is not None and critic is not None:
        raise SettingError(
            "a start's talon is in a fixed order, so a critic cannot take the luck out of its "
            "draws; leave out the critic or the starts"
        )
    if starts is not None:
        starts = Positions.of(starts)
        Positions.deal(rules, starts=starts)  # It refuses those that cannot be begun.
    entrants = [Entrant.of(agent) for agent in agents if agent is not None]
    return Arena(entrants, options, starts, None if critic is None else Entrant.of(critic))


class Tally:
    """Counts the games of a `match_table` as they come, in a fixed amount of memory."""

    def __init__(self, table: Table, arena: Arena) -> None:
        self._table, self._terms, self._about = table, arena.terms, arena.referee.about
        self._conduct = Conduct(arena.terms.entrants)
        size = table.sides + 1
        self._deals_with = np.zeros((size, size), np.int64)  # by wins and losses in the deal
        self._draws = self._truncated = 0
        self._win = max(table.rules.rewards(0))
        self._adjusted = Sums()

    def add(self, played: Played) -> None:
        sides = self._table.sides
        duraks = played.duraks.reshape(-1, sides)
        losses = (duraks == np.arange(sides)).sum(axis=1)
        np.add.at(self._deals_with, ((duraks >= 0).sum(axis=1) - losses, losses), 1)
        self._draws += int((duraks == DRAW).sum())
        self._truncated += int((duraks == TRUNCATED).sum())
        self._conduct.add(played)
        if played.luck is not None:
            self._adjusted.add(played.half_points() / (2 * sides) - played.luck)

    def reward_variance(self) -> float:
        """The variance of the mean reward, with one imagined deal as spread as a single game."""
        sides, deals = self._table.sides, self._deals_with.sum()
        wins, losses = np.indices(self._deals_with.shape)
        rewards = (wins * self._win - losses) / sides
        errors = rewards - np.average(rewards, weights=self._deals_with)
        return float(((errors**2 * self._deals_with).sum() + self._win) / deals**2)

    def evaluation(self) -> Evaluation:
        table, sides, counts = self._table, self._table.sides, self._deals_with
        won, lost = np.indices(counts.shape)
        wins, losses = int((won * counts).sum()), int((lost * counts).sum())
        games = int(counts.sum()) * sides
        with_points = np.bincount((sides + won - lost).ravel(), counts.ravel()).astype(int)
        score, interval = mean_and_interval(with_points.tolist())
        durak_rate, durak_interval = mean_and_interval(counts.sum(axis=0).tolist())
        critic = self._terms.critic
        names: dict[int | None, str] = {k: e.name for k, e in enumerate(self._terms.entrants)}
        listed = *table.members[:2], table.partner, critic
        adjusted = (None, None) if critic is None else self._adjusted.mean_and_interval(0.0)
        return Evaluation(
            agent=names[table.members[0]],
            opponent=names[table.members[1]],
            rules=table.rules,
            seed=table.seed,
            games=games,
            wins=wins,
            losses=losses,
            draws=self._draws,
            truncated=self._truncated,
            score=score,
            interval=interval,
            mean_reward=(wins * self._win - losses) / games,
            durak_rate=durak_rate,
            durak_interval=durak_interval,
            par=(wins + losses) / games / sides,
            purpose=self._terms.purpose,
            agents=tuple(
                self._about(k, table.rules) | self._conduct.counts(k)
                for k in listed
                if k is not None
            ),
            partner=names.get(table.partner),
            starts=None if self._terms.starts is None else len(self._terms.starts),
            forfeits=tuple(self._conduct.forfeits()),
            critic=names.get(critic),
            adjusted_score=adjusted[0],
            adjusted_interval=adjusted[1],
        )
