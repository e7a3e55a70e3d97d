"""`Conduct`: each entrant's forfeits, counts and time per move, over a run."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from durak_agents.internal.play import CAUSES
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.schedule import Played


class Conduct:
    def __init__(self, entrants: Sequence[Entrant]) -> None:
        self._entrants = entrants
        self._counts: Counter[tuple[int, str]] = Counter()
        self._examples: dict[tuple[int, str], str] = {}
        self._decisions, self._seconds = [0] * len(entrants), [0.0] * len(entrants)
        self._reported: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def add(self, played: Played) -> None:
        for game, entrant, cause, message in played.forfeits:
            deal = game // played.chunk.table.sides
            self._counts[entrant, cause] += 1
            self._examples.setdefault((entrant, cause), f"in deal {deal}, {message}")
        for entrant, decisions, seconds in played.thinking:
            self._decisions[entrant] += decisions
            self._seconds[entrant] += seconds
        for entrant, counts in played.counts:
            self._reported[entrant].update(counts)

    def counts(self, entrant: int) -> dict[str, Any]:
        """The sums of what it reported, under the key `counts`, if it reported anything."""
        return {"counts": dict(self._reported[entrant])} if entrant in self._reported else {}

    def forfeits(self) -> list[dict[str, Any]]:
        """For each agent and cause that has any: how many games, and what the first was."""
        return [
            {"agent": entrant.name, "cause": cause, "games": n, "first": self._examples[k, cause]}
            for k, entrant in enumerate(self._entrants)
            for cause in CAUSES
            if (n := self._counts[k, cause])
        ]

    def cost(self, entrant: int) -> dict[str, Any]:
        """The mean time of a move that was not forced, and any `counts`."""
        made = self._decisions[entrant]
        mean = self._seconds[entrant] / made if made else None
        return {"seconds_per_move": mean} | self.counts(entrant)
