"""`Series`: games in a row, in which the last durak decides who leads."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from durak_env import Game, Rules, checks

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
        losers = () if game.durak is None else (game.durak,)
        return dataclasses.replace(self, losers=(*self.losers, losers), durak=durak)

    @property
    def losses(self) -> list[int]:
        return [sum(seat in lost for lost in self.losers) for seat in range(self.rules.players)]

    @property
    def draws(self) -> int:
        """Games that nobody lost, those stopped at `max_bouts` included."""
        return self.losers.count(())

    def next_rules(self) -> Rules:
        if self.durak is None:
            return self.rules
        leader = (self.durak + CUSTOMS[self.custom]) % self.rules.players
        return dataclasses.replace(self.rules, first_attacker=leader)

    def tally_words(self, labels: Sequence[str]) -> str:
        games = len(self.losers)
        counts = [f"{who} lost {n}" for who, n in zip(labels, self.losses, strict=True) if n]
        counts += [f"{self.draws} had no loser"] * bool(self.draws)
        return f"After {games} game{'s' * (games != 1)}: {', '.join(counts) or 'no losses'}."

    def lead_words(self, labels: Sequence[str]) -> str:
        leader = self.next_rules().first_attacker
        who = "the lowest trump" if leader is None else labels[leader]
        return f"Next to lead: {who}."
