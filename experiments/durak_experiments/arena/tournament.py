"""`tournament`: ratings for several agents, from common deals."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import durak_env
from durak_agents.internal.names import full_name_of
from durak_env import Rules, SettingError, checks
from durak_env.pickling import pickled
from durak_experiments.arena.arena import Arena, RunOptions, Seed
from durak_experiments.arena.playing.conduct import Conduct
from durak_experiments.arena.playing.entrants import Entrant, Field, entrants_of
from durak_experiments.arena.playing.schedule import Table, sides_of
from durak_experiments.arena.standings import Standings
from durak_experiments.reports.files import Reportable, as_fields
from durak_experiments.reports.report import Report
from durak_experiments.reports.tournament import tournament_report

FORMAT_VERSION = 1
STYLES = ("round-robin", "gauntlet")
MAX_TABLES = 5000
MAX_TABLE_GAMES, MAX_GAMES = 10**6, 10**8


@pickled
@dataclass(frozen=True)
class Tournament(Reportable):
    """The result of `tournament`. docs/tournaments.md lists the keys of the rows."""

    style: str
    rules: Rules
    seed: int
    purpose: str
    time_limit: float | None
    tables: int
    games: int  # at all tables together
    anchor: str  # the agent whose rating is 0
    agents: list[dict[str, Any]]  # in the order of entry
    ratings: list[dict[str, Any]]  # the strongest first
    matrix: list[dict[str, Any]]
    by_seat: list[dict[str, Any]]
    forfeits: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        """Every field and the versions of the format and the package, ready for JSON."""
        versions = {"version": FORMAT_VERSION, "release": durak_env.__version__}
        return versions | as_fields(self)

    def _report(self) -> Report:
        return tournament_report(self.to_dict())


def tournament(
    agents: Field,
    rules: Rules | None = None,
    *,
    style: str = "round-robin",
    games: int = 1000,
    seed: Seed = None,
    anchor: str | None = None,
    **options: Unpack[RunOptions],
) -> Tournament:
    """Rate `agents`, a list or a mapping from names, by `games` games at each table.

    A "round-robin" seats every combination of them, and a "gauntlet" those that hold the first.
    The `anchor` is rated 0: by default `greedy` if it plays, or else the first agent. A bot that
    fails, or thinks for more than `time_limit` (10) seconds, forfeits that game. With teams, each
    agent plays every seat of its team.

    >>> [row["agent"] for row in tournament(["random", "greedy"], games=100).ratings]
    ['greedy', 'random']
    """
    rules, entrants = Rules.of(rules), entrants_of(agents, 2)
    style = checks.choice("style", str(style).replace("_", "-").replace(" ", "-"), STYLES)
    deals = -(-checks.integer("games", games, 1, MAX_TABLE_GAMES) // sides_of(rules))
    seated = pairings(len(entrants), sides_of(rules), style)
    if (total := len(seated) * deals * sides_of(rules)) > MAX_GAMES:
        raise SettingError(f"that is {total:,} games, and the limit is {MAX_GAMES:,}; lower games")
    zero = _anchor(entrants, anchor)

    with Arena(entrants, options, guarded=True) as arena:
        entrants, seed = arena.terms.entrants, arena.seed(seed)
        tables = [Table(rules, members, deals, seed) for members in seated]
        names = [entrant.name for entrant in entrants]
        standings, conduct = Standings(names, tables), Conduct(entrants)
        for played in arena.play(tables):
            standings.add(played)
            conduct.add(played)
        result = Tournament(
            style=style,
            rules=rules,
            seed=seed,
            purpose=arena.terms.purpose,
            time_limit=arena.terms.time_limit,
            tables=len(tables),
            games=total,
            anchor=names[zero],
            agents=[arena.referee.about(k) | conduct.counts(k) for k in range(len(entrants))],
            ratings=standings.ratings(zero),
            matrix=standings.matrix(),
            by_seat=standings.by_seat(),
            forfeits=conduct.forfeits(),
        )
        if arena.out is not None:
            result.save(arena.out, overwrite=True)
    return result


def pairings(entrants: int, players: int, style: str) -> list[tuple[int, ...]]:
    """The entrants at each table, one for each seat. A gauntlet keeps the tables of entrant 0.

    With more seats than entrants, all play at each table and take turns to hold the extra seats.

    >>> pairings(3, 2, "round-robin"), pairings(3, 2, "gauntlet")
    ([(0, 1), (0, 2), (1, 2)], [(0, 1), (0, 2)])
    >>> pairings(2, 3, "round-robin")
    [(0, 0, 1), (0, 1, 1)]
    """
    rounds, extra = divmod(players, entrants)
    given, choice = list(range(entrants)) * rounds, range(entrants)
    if style == "gauntlet" and not rounds:
        given, choice, extra = [0], range(1, entrants), extra - 1
    if (count := math.comb(len(choice), extra)) > MAX_TABLES:
        raise SettingError(
            f"{entrants} agents make {count:,} tables of {players}, and the limit is "
            f"{MAX_TABLES:,}; enter fewer agents, or seat fewer players"
        )
    return [tuple(sorted([*given, *more])) for more in itertools.combinations(choice, extra)]


def _anchor(entrants: Sequence[Entrant], anchor: str | None) -> int:
    names, ids = [e.name for e in entrants], [e.id for e in entrants]
    if anchor is None:
        return ids.index("greedy-v1") if "greedy-v1" in ids else 0
    if anchor in names:
        return names.index(anchor)
    if isinstance(anchor, str) and (full_name := full_name_of(anchor)) in ids:
        return ids.index(full_name)
    raise SettingError(checks.unknown("anchor", anchor, names))
