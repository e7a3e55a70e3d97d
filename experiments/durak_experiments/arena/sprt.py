"""`sprt`: play only until "is this agent better?" has an answer."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Unpack

from durak_env import AgentLike, Rules, SettingError, checks
from durak_env.pickling import pickled
from durak_experiments.arena.arena import RunOptions, Seed
from durak_experiments.arena.evaluation import (
    Critic,
    Evaluation,
    Starts,
    Tally,
    match_arena,
    match_table,
)
from durak_experiments.arena.playing.luck import MAX_LUCK
from durak_experiments.arena.playing.schedule import Played, sides_of
from durak_experiments.arena.statistics.sequential import Evidence, expected_score
from durak_experiments.reports.files import save_json

MAX_ELO = 1000
_VERDICTS = "better", "not better"


@pickled
@dataclass(frozen=True)
class SprtResult:
    """The result of `sprt`."""

    verdict: str  # "better", "not better" or, if the games ran out, "undecided"
    elo0: float
    elo1: float
    alpha: float
    beta: float
    llr: tuple[float, float]  # the log likelihood ratios for "better" and for "not better"
    bounds: tuple[float, float]  # what each had to reach
    evaluation: Evaluation  # of the games played; stopping early biases its score

    def to_dict(self) -> dict[str, Any]:
        """The evaluation's fields, and the test's under `sprt`, ready for JSON."""
        test = dataclasses.asdict(self)
        del test["evaluation"]
        return self.evaluation.to_dict() | {"sprt": test}

    def __str__(self) -> str:
        meaning = {
            "better": f"ahead by more than {self.elo0:g} Elo, "
            f"at an error rate of at most {100 * self.alpha:.3g}%",
            "not better": f"not ahead by {self.elo1:g} Elo or more, "
            f"at an error rate of at most {100 * self.beta:.3g}%",
            "undecided": "the games ran out; allow more, or widen the gap from elo0 to elo1",
        }
        evidence = "".join(
            f'  the evidence for "{verdict}" (a log likelihood ratio) reached {ratio:.2f}; '
            f"that verdict needs {bound:.2f}\n"
            for verdict, ratio, bound in zip(_VERDICTS, self.llr, self.bounds, strict=True)
            if self.verdict in (verdict, "undecided")
        )
        return (
            f"{self.verdict}: {meaning[self.verdict]}\n{evidence}"
            f"  stopping early biases this score, so report one from a run of fixed length:\n"
            f"{self.evaluation}"
        )


def sprt(
    agent: AgentLike,
    opponent: AgentLike,
    rules: Rules | None = None,
    *,
    elo0: float = 0,
    elo1: float = 20,
    alpha: float = 0.05,
    beta: float = 0.05,
    games: int = 100_000,
    seed: Seed = None,
    partner: AgentLike | None = None,
    starts: Starts | None = None,
    critic: Critic | None = None,
    **options: Unpack[RunOptions],
) -> SprtResult:
    """Play the deals of `evaluate` until a sequential test decides, or for at most `games` games.

    An agent that leads by `elo0` or less is called "better" with a chance of at most `alpha`; one
    that leads by `elo1` or more is called "not better" with a chance of at most `beta`. With a
    `critic` it weighs the scores less their luck, at the same error rates.

    >>> sprt("greedy", "random").verdict
    'better'
    """
    test = {
        "elo0": checks.number("elo0", elo0, -MAX_ELO, MAX_ELO),
        "elo1": checks.number("elo1", elo1, -MAX_ELO, MAX_ELO),
        "alpha": checks.number("alpha", alpha, 1e-12, 0.5),
        "beta": checks.number("beta", beta, 1e-12, 0.5),
    }
    if elo0 >= elo1:
        raise SettingError(f"elo1 must be above elo0, and {elo1:g} is not above {elo0:g}")
    rules = Rules.of(rules)
    sides = sides_of(rules)
    low, high = expected_score(elo0, sides), expected_score(elo1, sides)
    evidence = Evidence(low, high, alpha, beta, 0 if critic is None else MAX_LUCK)

    def enough(played: Played) -> int | None:
        scores = 1 - played.blame(0) / sides**2
        return evidence.add(scores if played.luck is None else scores - played.luck)

    with match_arena(rules, (agent, opponent, partner), starts, options, critic) as arena:
        table = match_table(rules, games, arena.seed(seed), partner=None if partner is None else 2)
        tally = Tally(table, arena)
        for played in arena.play([table], test, enough):
            tally.add(played)
        result = SprtResult(
            evidence.verdict,
            **test,
            llr=evidence.ratios,
            bounds=evidence.bounds,
            evaluation=tally.evaluation(),
        )
        save_json(arena.out, result.to_dict())
    return result
