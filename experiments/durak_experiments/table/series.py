"""`Series`: games in a row, in which the last durak decides who leads."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from durak_env import Game, Rules, checks
from durak_experiments.table.move_log import team_name

# For each custom, the leader's place clockwise from the durak. From the right, it leads at them.
CUSTOMS = {"left": 1, "right": -1}


def checked_custom(custom: str | None) -> str | None:
    return None if custom is None else checks.choice("series", custom, CUSTOMS)


@dataclass(frozen=True)
class Series:
    """The games that are over. `rules` are those of the first."""

    rules: Rules
    custom: str
    losers: tuple[tuple[int, ...], ...] = ()  # of each game
    durak: int | None = None  # the latest; after a draw the earlier one still counts

    def after(self, game: Game) -> "Series":
        durak = self.durak if game.durak is None else game.durak
        return dataclasses.replace(self, losers=(*self.losers, game.losers), durak=durak)

    def tally(self, labels: Sequence[str], you: int) -> list[tuple[str, int]]:
        """The name of each player, or of each team, and how many games it has lost."""
        rules = self.rules
        sides = dict.fromkeys(map(rules.team, range(rules.players)))
        names = (team_name(rules, s[0], you) if rules.teams else labels[s[0]] for s in sides)
        return list(zip(names, map(self.losers.count, sides), strict=True))

    @property
    def draws(self) -> int:
        """Games that nobody lost, those stopped at `max_bouts` included."""
        return self.losers.count(())

    def next_rules(self) -> Rules:
        if self.durak is None:
            return self.rules
        leader = (self.durak + CUSTOMS[self.custom]) % self.rules.players
        return dataclasses.replace(self.rules, first_attacker=leader)

    def tally_words(self, labels: Sequence[str], you: int) -> str:
        games = len(self.losers)
        counts = [f"{who} lost {n}" for who, n in self.tally(labels, you) if n]
        counts += [f"{self.draws} had no loser"] * bool(self.draws)
        return f"After {games} game{'s' * (games != 1)}: {', '.join(counts) or 'no losses'}."

    def lead_words(self, labels: Sequence[str]) -> str:
        leader = self.next_rules().first_attacker
        who = "the lowest trump" if leader is None else labels[leader]
        return f"Next to lead: {who}."
