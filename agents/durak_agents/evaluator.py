"""`Evaluator`: what a search asks of a network; and the one wrapper that checks its answers."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from durak_agents.user_code.code import reported_as
from durak_env import AgentError, Positions, Rules, View, ViewBatch
from durak_env.compiler import kernel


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


class CheckedEvaluator:
    """An `Evaluator` as searches, trainers and the arena ask it. A bad answer is an error."""

    def __init__(self, evaluator: Any, name: str | None = None) -> None:
        self._evaluator, self._name = evaluator, name or type(evaluator).__name__
        self._history = getattr(evaluator, "needs_history", True)
        self.has_priors, self.has_values, self.has_belief = (
            callable(getattr(evaluator, method, None)) for method in ("priors", "values", "belief")
        )

    def check(self, rules: Rules) -> None:
        """Raise if it cannot judge games by `rules`."""
        if callable(check := getattr(self._evaluator, "check", None)):
            check(rules)

    def log_priors(self, view: View) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The legal actions, and the logarithms of their priors."""
        actions = np.flatnonzero(view.action_mask())
        return actions, np.log(np.maximum(self._priors(ViewBatch.of([view]))[0, actions], 1e-300))

    def priors(self, positions: Positions, where: NDArray[np.bool_]) -> NDArray[np.float64]:
        """(positions, actions): 0 for an illegal action, and outside `where`."""
        priors = np.zeros((len(positions), positions.rules.num_actions))
        if where.any():
            priors[where] = self._priors(positions.views(0, where=where, history=self._history))
        return priors

    def favourites(self, positions: Positions, where: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The likeliest legal action of each of the positions in `where`."""
        views = positions.views(0, where=where, history=self._history)
        said, best = self._ask("priors", views, views.rules.num_actions), np.empty(len(views), int)
        self._require(_best_legal(said, views.action_mask(), best), "priors")
        return best

    def values(self, positions: Positions) -> NDArray[np.float32]:
        """Each seat's reward in each game: the real one, or else the estimate, or else 0."""
        values, going = positions.rewards, ~positions.is_over
        if self.has_values and going.any():
            asked = positions if going.all() else positions[going]
            values[going] = self._ask("values", asked, positions.rules.players)
            self._require(np.isfinite(values).all(), "values")
        return values

    def odds(self, view: View) -> NDArray[np.float64] | None:
        """Its belief, as `View.sample_positions` takes it."""
        if not self.has_belief:
            return None
        views = ViewBatch.of([view], waiting=True)
        odds = self._ask("belief", views, view.rules.deck, view.rules.players + 1)[0]
        self._require(odds.min() >= 0 and odds.max() < np.inf, "belief")
        return odds

    def _priors(self, views: ViewBatch) -> NDArray[np.float64]:
        said = np.where(views.action_mask(), self._ask("priors", views, views.rules.num_actions), 0)
        self._require(said.min() >= 0 and said.max() < np.inf, "priors")
        return said

    def _ask(self, method: str, batch: Any, *row: int) -> NDArray[np.float64]:
        name, shape = f"{self._name}.{method}", (len(batch), *row)
        with reported_as(AgentError, f"{name} failed"):
            answer = getattr(self._evaluator, method)(batch)
        try:
            array = np.ascontiguousarray(answer, np.float64)
        except (TypeError, ValueError, RuntimeError) as error:
            raise AgentError(f"{name} must return an array of numbers: {error}") from None
        if array.shape != shape:
            raise AgentError(f"{name} must return the shape {shape}, not {array.shape}")
        return array

    def _require(self, is_sound: object, method: str) -> None:
        if not is_sound:
            wanted = "finite numbers" + (method != "values") * ", none below 0"
            raise AgentError(f"{self._name}.{method} must return {wanted}")


@kernel
def _best_legal(priors: Any, masks: Any, best: Any) -> bool:
    """Write each row's first likeliest legal action. Return whether those priors are sound."""
    is_sound = True
    for i in range(len(best)):
        most = -1.0
        for action in range(masks.shape[1]):
            if masks[i, action]:
                is_sound &= 0 <= priors[i, action] < np.inf
                if priors[i, action] > most:
                    best[i], most = action, priors[i, action]
    return is_sound
