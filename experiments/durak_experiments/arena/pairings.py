"""Who sits at a table with whom."""

import itertools
import math

from durak_env import SettingError

STYLES = ("round-robin", "gauntlet")
MAX_TABLES = 5000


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
