"""`Evaluator`: what a search asks of a network."""

from typing import Protocol, runtime_checkable

from numpy.typing import ArrayLike

from durak_env import ViewBatch


@runtime_checkable
class Evaluator(Protocol):
    """Anything with `priors(views)`. `load("champion", model=evaluator)` searches with it.

    It may add:

    - `values(positions)`: (positions, players), each seat's expected reward in `Positions` that
      are not over. They are sampled worlds, so it may read all their cards. Without it, the search
      plays its worlds to the end.
    - `belief(views)`: (decisions, deck, players + 1), each card's odds of lying with each seat
      and, last, in the talon. Without it, hidden cards are dealt evenly.
    - `check(rules)`, which raises if it cannot judge games by them.
    - `needs_history = False`, as an agent may.

    Seats are absolute: `views.seats` and `positions.to_play` say who is to play.
    """

    def priors(self, views: ViewBatch) -> ArrayLike:
        """(decisions, actions): each action's probability. Illegal actions are ignored."""
        ...
