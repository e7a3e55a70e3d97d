"""The suites of the standard benchmark.

Results are cited by a suite's name, so a released suite never changes. Add a version below the old
one: a bare name means the last that is listed.
"""

import hashlib
from typing import NamedTuple

from durak_env import Rules, checks
from durak_experiments.arena import endgames

_SEED_BITS = 48  # few enough that a spreadsheet or JavaScript keeps every digit


class Match(NamedTuple):
    opponent: str
    rules: Rules
    games: int
    seed: int


_RULES = [
    Rules(players=2, variant="podkidnoy"),
    Rules(players=2, variant="perevodnoy"),
    Rules(players=4, variant="podkidnoy"),
    Rules(players=4, variant="perevodnoy"),
    Rules(players=6, variant="podkidnoy"),
    Rules(players=6, variant="perevodnoy"),
]

# Each opponent's games by each of the rules, in the quick, the standard and the long suite.
_OPPONENTS_V1 = {
    "greedy-v1": (24, 180, 6000),
    "expert-v1": (24, 180, 6000),
    "ismcts-v1:iterations=200": (12, 120, 1200),
}


def _suite(opponents: dict[str, tuple[int, int, int]], length: int) -> list[Match]:
    # Each match has deals of its own, so that their errors are independent.
    return [
        Match(opponent, rules, games[length], seed=36_000 + 100 * row + column)
        for row, (opponent, games) in enumerate(opponents.items())
        for column, rules in enumerate(_RULES)
    ]


SUITES = {
    "quick-v1": _suite(_OPPONENTS_V1, 0),
    "standard-v1": _suite(_OPPONENTS_V1, 1),
    "long-v1": _suite(_OPPONENTS_V1, 2),
}

NAMES = (*SUITES, endgames.NAME)


def dealt_from(seed: int | None, matches: list[Match]) -> list[Match]:
    """The `matches` with the deals of `seed`, or for None with their own."""

    def mixed(match: Match) -> int:
        digest = hashlib.sha256(f"{seed} {match.seed}".encode()).digest()
        return int.from_bytes(digest[: _SEED_BITS // 8])

    return matches if seed is None else [match._replace(seed=mixed(match)) for match in matches]


def versioned(name: str) -> str:
    """The full name of a suite, such as `standard-v1`."""
    newest = {full.rpartition("-v")[0]: full for full in NAMES}
    name = checks.choice("suite", name, [*newest, *NAMES])
    return newest.get(name, name)
