"""What an analysis is made of: verdicts on moves, and points of a seat's curve."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from durak_env.pickling import pickled
from durak_experiments.analysis.ranking import MoveValue

NOTICEABLE = 0.03  # A smaller estimated cost is more likely the adviser's noise than a mistake.


@pickled
@dataclass(frozen=True)
class Verdict:
    """One choice, judged from the view of the seat that made it."""

    number: int  # of the move, from 1; `game.rewound(number - 1)` is the position before it
    seat: int
    played: MoveValue
    best: MoveValue

    @property
    def cost(self) -> float:
        """How much of its chance the seat gave away, from 0 to 1."""
        return self.best.chance - self.played.chance

    @property
    def proved(self) -> bool:
        """Whether the solver proved the values of both moves."""
        return bool(self.played.proved and self.best.proved)

    def to_dict(self) -> dict[str, Any]:
        """Every field, ready for JSON."""
        moves = {"played": self.played.to_dict(), "best": self.best.to_dict()}
        return vars(self) | moves | {"cost": self.cost, "proved": self.proved}


@pickled
class Chance(NamedTuple):
    """A seat's chance of not losing, once so many moves were made."""

    moves: int
    chance: float
    proved: bool
