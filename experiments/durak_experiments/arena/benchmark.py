"""`benchmark`: agents through a named suite of matches, for figures that others can compare."""

import dataclasses
import math
import platform
import warnings
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Unpack

from durak_env import AgentLike, DurakError, Positions, Rules, SettingError
from durak_env.pickling import pickled
from durak_experiments.arena import endgames, suites
from durak_experiments.arena.arena import Arena, RunOptions, Seed
from durak_experiments.arena.evaluation import Tally, match_table
from durak_experiments.arena.playing.conduct import Conduct
from durak_experiments.arena.playing.entrants import Entrant, Field, entrants_of
from durak_experiments.arena.playing.schedule import Table
from durak_experiments.arena.statistics.intervals import Z
from durak_experiments.reports.benchmark import benchmark_report
from durak_experiments.reports.files import Reportable, as_fields
from durak_experiments.reports.report import Report, model_columns

FORMAT_VERSION = 1


@pickled
@dataclass(frozen=True)
class Benchmark(Reportable):
    """The result of `benchmark`. docs/benchmark.md lists the keys of the rows."""

    suite: str
    purpose: str
    time_limit: float | None
    software: dict[str, str]
    leaderboard: list[dict[str, Any]]  # a row for each agent, the strongest first
    matches: list[dict[str, Any]]  # a row for each agent, opponent and rules; or agent and depth
    skipped: list[dict[str, Any]]  # the matches by rules that an agent refused
    forfeits: list[dict[str, Any]]
    seed: int | None = None  # of deals other than the suite's own
    rules: Rules | None = None  # of the suite `endgames`

    def to_dict(self) -> dict[str, Any]:
        """Every field and the format's version, ready for JSON."""
        return {"version": FORMAT_VERSION} | as_fields(self)

    def _report(self) -> Report:
        return benchmark_report(self.to_dict())


def benchmark(
    agents: AgentLike | Field,
    suite: str = "standard",
    *,
    rules: Rules | None = None,
    seed: Seed = None,
    **options: Unpack[RunOptions],
) -> Benchmark:
    """Take an agent, a list of them or a mapping from names through the `suite`.

    Rules that an agent refuses, as a model for two players does four, are skipped, and it then has
    no overall figure. A bot that fails forfeits that game, as in a `tournament`.

    The suite "endgames" asks for one move in each of 200 positions, by any `rules`, and gives the
    share of winning moves.

    The suite's own deals are public. So if a user's code or program plays, others are drawn, which
    the result's `seed` repeats. The `seed` "fresh" always draws them, and "public" never does.
    """
    suite = suites.versioned(suite)
    subjects = entrants_of(agents, 1)  # type: ignore[arg-type]
    if suite == endgames.NAME:
        return _endgames(subjects, Rules.of(rules), seed, options)
    if rules is not None:
        raise SettingError(f"the suite {suite} has its own rules; only endgames takes others")
    matches = suites.SUITES[suite]
    opponents = list(dict.fromkeys(match.opponent for match in matches))
    entrants = [*subjects, *map(Entrant.of, opponents)]
    with Arena(entrants, options, guarded=True) as arena:
        seed = _chosen(seed, arena)
        wanted = [
            match_table(m.rules, m.games, m.seed, k, len(subjects) + opponents.index(m.opponent))
            for k in range(len(subjects))
            for m in suites.dealt_from(seed, matches)
        ]
        tables, skipped = _admit(arena, wanted)
        tallies, conduct = [Tally(table, arena) for table in tables], Conduct(arena.terms.entrants)
        for played in arena.play(tables, None if seed is None else {"seed": seed}):
            tallies[played.chunk.index].add(played)
            conduct.add(played)
        rows = []
        for k in range(len(subjects)):
            own = [tally for t, tally in zip(tables, tallies, strict=True) if t.members[0] == k]
            rows.append(arena.referee.about(k) | _overall(own, len(matches)) | conduct.cost(k))
        rows.sort(key=_rank)
        by_match = [_match_row(tally) for tally in tallies]
        return _saved(
            arena, conduct, suite, leaderboard=rows, matches=by_match, skipped=skipped, seed=seed
        )


def _endgames(
    subjects: tuple[Entrant, ...], rules: Rules, seed: Seed, options: RunOptions
) -> Benchmark:
    entered = {subject.id for subject in subjects} | {subject.name for subject in subjects}
    references = [Entrant.of(name) for name in endgames.REFERENCES if name not in entered]
    entrants = [*subjects, *references]
    with Arena(entrants, options, guarded=True) as arena:
        seed = _chosen(seed, arena)
        dealt = endgames.PUBLIC_SEED if seed is None else seed
        tables = [Table(rules, (k,), endgames.POSITIONS, dealt) for k in range(len(entrants))]
        for table in tables:  # before the solver's work, in case an agent cannot be loaded
            with warnings.catch_warnings():
                if table.members[0] >= len(subjects):  # The report says if net is out of its rules.
                    warnings.simplefilter("ignore", UserWarning)
                arena.referee.admit(table)
        posed = endgames.endgames(rules, dealt, arena.terms.purpose)
        positions = Positions.of([each.game for each in posed])
        tables = [dataclasses.replace(table, positions=positions) for table in tables]
        actions, conduct = [list[int]() for _ in tables], Conduct(arena.terms.entrants)
        question = {"seed": seed, "suite": endgames.NAME}
        for played in arena.play(tables, question, counted=len(subjects)):
            actions[played.chunk.index] += played.actions or []
            conduct.add(played)
        rows, by_depth = [], []
        depths = [depth for depth in endgames.DEPTHS if depth in {each.depth for each in posed}]
        for k, own in enumerate(actions):
            rows.append(
                arena.referee.about(k) | endgames.shares(posed, own, None) | conduct.cost(k)
            )
            by_depth += [
                {"agent": rows[-1]["name"], "cards": depth} | endgames.shares(posed, own, depth)
                for depth in depths
            ]
        rows.sort(key=lambda row: -row["share"])
        figures = {"leaderboard": rows, "matches": by_depth, "skipped": []}
        return _saved(arena, conduct, endgames.NAME, **figures, seed=seed, rules=rules)


def _saved(arena: Arena, conduct: Conduct, suite: str, **fields: Any) -> Benchmark:
    """The result, which is also written to the run's folder if it has one."""
    purpose, time_limit = arena.terms.purpose, arena.terms.time_limit
    result = Benchmark(
        suite, purpose, time_limit, _software(), forfeits=conduct.forfeits(), **fields
    )
    if arena.out is not None:
        result.save(arena.out, overwrite=True)
    return result


def _chosen(seed: Seed, arena: Arena) -> int | None:
    question = (arena.earlier or {}).get("question")
    return arena.choose_seed(seed, question.get("seed") if isinstance(question, dict) else None)


def _admit(arena: Arena, wanted: list[Table]) -> tuple[list[Table], list[dict[str, Any]]]:
    """The tables that can be played, and why each of the others cannot."""
    tables, refusals = [], []
    for table in wanted:
        try:
            arena.referee.admit(table)
            tables.append(table)
        except DurakError as error:
            refusals.append((table, error))
    able, skipped = {table.members[0] for table in tables}, []
    for table, refusal in refusals:
        if table.members[0] not in able:
            raise refusal
        agent, opponent = (arena.terms.entrants[k].name for k in table.members[:2])
        row = {"agent": agent, "opponent": opponent, "rules": table.rules.to_dict()}
        skipped.append(row | {"reason": str(refusal)})
    for name, reason in {row["agent"]: row["reason"] for row in reversed(skipped)}.items():
        warnings.warn(f"{name} skips the rules that it refuses: {reason}", stacklevel=3)
    return tables, skipped


def _overall(tallies: list[Tally], matches: int) -> dict[str, Any]:
    results = [tally.evaluation() for tally in tallies]
    row: dict[str, Any] = {"games": sum(result.games for result in results)}
    if len(tallies) < matches:
        return row | {"mean_reward": None, "interval": None}
    mean = math.fsum(result.mean_reward for result in results) / matches
    margin = Z * math.sqrt(math.fsum(tally.reward_variance() for tally in tallies)) / matches
    return row | {"mean_reward": mean, "interval": (mean - margin, mean + margin)}


def _rank(row: dict[str, Any]) -> float:
    return math.inf if row["mean_reward"] is None else -row["mean_reward"]


def _match_row(tally: Tally) -> dict[str, Any]:
    row = as_fields(tally.evaluation())
    agent, _ = row.pop("agents")
    del row["purpose"]
    row |= model_columns(agent)
    return row | {"forfeits": sum(forfeit["games"] for forfeit in row["forfeits"])}


def _software() -> dict[str, str]:
    packages = {name: version(name) for name in ("durak-env", "numpy", "numba")}
    machine = f"{platform.system()} {platform.machine()}"
    return packages | {"python": platform.python_version(), "platform": machine}
