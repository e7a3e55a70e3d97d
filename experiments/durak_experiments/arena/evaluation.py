"""`evaluate`: how one agent scores against another."""

import dataclasses
import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from durak_env import Rules, checks
from durak_env.batch.players import AgentLike
from durak_env.engine.randomness import PURPOSES
from durak_env.game.rules import resolve_rules
from durak_experiments.arena import match as outcome
from durak_experiments.arena.intervals import mean_and_interval
from durak_experiments.arena.match import Match, Referee

FORMAT_VERSION = 1
MAX_GAMES = 10**9
MAX_WORKERS = 256
# Chunks do not depend on the number of workers, since BLAS rounds by the size of its batch.
_DEALS_TOGETHER, _DEALS_IN_TURN = 1024, 4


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
    interval: tuple[float, float]
    mean_reward: float
    durak_rate: float
    durak_interval: tuple[float, float]
    par: float  # the durak rate of an equal player

    def to_dict(self) -> dict[str, Any]:
        """Every field and the format's version, ready for JSON."""
        return {"version": FORMAT_VERSION} | dataclasses.asdict(self)

    def __str__(self) -> str:
        figures = f"score {self.score:.1%} {_span(self.interval)}"
        if self.rules.players > 2:
            durak = f"{self.durak_rate:.1%} {_span(self.durak_interval)}"
            figures = f"durak in {durak} against a par of {self.par:.1%}; {figures}"
        return (
            f"{self.agent} against {self.opponent}: {figures}\n"
            f"  {self.games:,} games: {self.wins:,} wins, {self.losses:,} losses, "
            f"{self.draws:,} draws, {self.truncated:,} truncated; {self.rules}, seed {self.seed}"
        )


def _span(interval: tuple[float, float]) -> str:
    return f"(95% interval {interval[0]:.1%} to {interval[1]:.1%})"


def evaluate(
    agent: AgentLike,
    opponent: AgentLike,
    rules: Rules | None = None,
    *,
    games: int = 2000,
    seed: int = 0,
    workers: int = 1,
    purpose: str = "evaluation",
    progress: bool = False,
) -> Evaluation:
    """Seat `agent` against copies of `opponent`, playing each deal from every seat.

    `games` is rounded up to whole rotations. The result does not depend on `workers`. Use
    `purpose="validation"` for tuning, to keep the evaluation deals unseen.

    >>> evaluate("greedy", "random", games=200).score > 0.9
    True
    """
    rules = resolve_rules(rules)
    players = rules.players
    deals = -(-checks.integer("games", games, 1, MAX_GAMES) // players)
    workers = checks.integer("workers", workers, 1, MAX_WORKERS)
    match = Match(
        agent, opponent, rules, checks.seed(seed), checks.choice("purpose", purpose, PURPOSES)
    )
    referee = Referee(match)

    counts = np.zeros(4, np.int64)
    deals_with_points = np.zeros(2 * players + 1, np.int64)
    deals_with_losses = np.zeros(players + 1, np.int64)
    with tqdm(
        total=deals * players, unit="game", disable=not progress, delay=1, leave=False
    ) as bar:
        for outcomes in _play(match, referee, deals, workers):
            counts += np.bincount(outcomes.ravel(), minlength=4)
            won, lost = (outcomes == outcome.WIN).sum(1), (outcomes == outcome.LOSS).sum(1)
            deals_with_points += np.bincount(players + won - lost, minlength=2 * players + 1)
            deals_with_losses += np.bincount(lost, minlength=players + 1)
            bar.update(outcomes.size)

    wins, losses, draws, truncated = counts.tolist()
    games = deals * players
    score, interval = mean_and_interval(deals_with_points.tolist())
    durak_rate, durak_interval = mean_and_interval(deals_with_losses.tolist())
    return Evaluation(
        agent=_label(agent, referee.agents[0]),
        opponent=_label(opponent, referee.agents[1]),
        rules=rules,
        seed=match.seed,
        games=games,
        wins=wins,
        losses=losses,
        draws=draws,
        truncated=truncated,
        score=score,
        interval=interval,
        mean_reward=(wins / (players - 1) - losses) / games,
        durak_rate=durak_rate,
        durak_interval=durak_interval,
        par=(wins + losses) / games / players,
    )


def _label(given: AgentLike, agent: object) -> str:
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    return str(getattr(agent, "name", type(agent).__name__))


def _play(match: Match, referee: Referee, deals: int, workers: int) -> Iterator[NDArray[np.int8]]:
    size = _DEALS_TOGETHER if referee.batched else _DEALS_IN_TURN
    chunks = (range(start, min(start + size, deals)) for start in range(0, deals, size))
    if workers == 1:
        with threadpool_limits(1, "blas"):
            yield from map(referee.play, chunks)
        return
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, _start_worker, (match,)) as pool:
        yield from pool.map(_play_in_worker, chunks)


_worker: list[Referee] = []


def _start_worker(match: Match) -> None:
    threadpool_limits(1)
    _worker.append(Referee(match))


def _play_in_worker(deals: range) -> NDArray[np.int8]:
    return _worker[0].play(deals)
