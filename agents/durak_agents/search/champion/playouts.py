"""`Playouts`: many games played on by an evaluator in every seat, and judged by its values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.evaluator import Evaluator
from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.search.solver.bounded import is_duel
from durak_agents.search.tree import PLAYOUT_BOUTS
from durak_env import AgentError, Positions, View, ViewBatch, core
from durak_env.compiler import kernel


@kernel
def _mark_going(positions: Any, last_bout: int, through_duels: bool, going: Any) -> int:
    """Mark the playouts that go on, and count them."""
    left = 0
    for i in range(len(positions)):
        position = positions[i]
        is_in_time = not core.is_over(position) and core.bout(position).number < last_bout
        going[i] = is_in_time and (through_duels or not is_duel(position))
        left += going[i]
    return left


@kernel
def _favourites(positions: Any, going: Any, priors: Any, actions: Any) -> bool:
    """Write each going position's likeliest legal action. Return whether the priors are sound."""
    row, is_sound = 0, True
    for i in range(len(positions)):
        if going[i]:
            best = -1.0
            for n in range(core.legal_count(positions[i])):
                action = core.nth_legal(positions[i], n)
                is_sound &= 0 <= priors[row, action] < np.inf
                if priors[row, action] > best:
                    actions[i], best = action, priors[row, action]
            row += 1
    return is_sound


class Playouts:
    """An evaluator as player and judge, its answers checked. Each seat moves by what it sees.

    `sweeps` is as for `View.sampler`.
    """

    def __init__(self, evaluator: Evaluator, sweeps: int | None = None) -> None:
        self._evaluator: Any = evaluator
        self._sweeps = sweeps
        self._name = type(evaluator).__name__
        self._history = getattr(evaluator, "needs_history", True)
        self._has_values = callable(getattr(evaluator, "values", None))

    def logits(self, view: View) -> tuple[Indices, NDArray[np.float64]]:
        """The legal actions, and the logarithms of their priors."""
        actions = np.flatnonzero(view.action_mask())
        priors = self._ask("priors", ViewBatch.of([view]), (view.rules.num_actions,))[0, actions]
        self._require(np.isfinite(priors).all() and priors.min() >= 0, "priors")
        return actions, np.log(np.maximum(priors, 1e-300))

    def sampler(self, view: View, seed: int) -> Any:
        """Deals the hidden cards by the evaluator's belief, or else evenly."""
        if not callable(getattr(self._evaluator, "belief", None)):
            return view.sampler(seed)
        odds = self._ask(
            "belief", ViewBatch.of([view], waiting=True), (view.rules.deck, view.rules.players + 1)
        )
        self._require(np.isfinite(odds).all() and odds.min() >= 0, "belief")
        return view.sampler(seed, odds=odds[0], sweeps=self._sweeps)

    def play(
        self, worlds: Positions, actions: Indices, last_bout: int, through_duels: bool
    ) -> None:
        """Make `actions`, and play on to the end, to `last_bout` bouts, or perhaps to a duel."""
        last_bout, through_duels = self._horizon(last_bout, through_duels)
        going, row = np.ones(len(worlds), bool), (worlds.rules.num_actions,)
        while True:
            worlds.step(actions, where=going)
            positions = worlds.to_core()
            if not _mark_going(positions, last_bout, through_duels, going):
                return
            views = worlds.views(0, where=going, history=self._history)
            priors = self._ask("priors", views, row)
            self._require(_favourites(positions, going, priors, actions), "priors")

    def going(self, worlds: Positions, last_bout: int, through_duels: bool) -> NDArray[np.bool_]:
        """Which of the `worlds` `play` would play on."""
        going = np.empty(len(worlds), bool)
        _mark_going(worlds.to_core(), *self._horizon(last_bout, through_duels), going)
        return going

    def _horizon(self, last_bout: int, through_duels: bool) -> tuple[int, bool]:
        return (last_bout, through_duels) if self._has_values else (last_bout + PLAYOUT_BOUTS, True)

    def priors(self, worlds: Positions, where: NDArray[np.bool_]) -> NDArray[np.float64]:
        """(worlds, actions), for games that go on; 0 for an illegal action, or one not asked."""
        priors = np.zeros((len(worlds), worlds.rules.num_actions))
        if where.any():
            views = worlds.views(0, where=where, history=self._history)
            said = np.where(views.action_mask(), self._ask("priors", views, priors.shape[1:]), 0)
            self._require(said.min() >= 0 and said.max() < np.inf, "priors")
            priors[where] = said
        return priors

    def values(self, worlds: Positions) -> Floats:
        """Each seat's reward in each game: the real one, or else the evaluator's estimate."""
        values, going = worlds.rewards, ~worlds.is_over
        if self._has_values and going.any():
            asked = worlds if going.all() else worlds[going]
            values[going] = self._ask("values", asked, (worlds.rules.players,))
            self._require(np.isfinite(values).all(), "values")
        return values

    def _ask(self, method: str, batch: Any, row: tuple[int, ...]) -> NDArray[np.float64]:
        answer, shape = getattr(self._evaluator, method)(batch), (len(batch), *row)
        try:
            array = np.ascontiguousarray(answer, np.float64)
        except (TypeError, ValueError, RuntimeError) as error:
            raise AgentError(
                f"{self._name}.{method} must return an array of numbers: {error}"
            ) from None
        if array.shape != shape:
            raise AgentError(
                f"{self._name}.{method} must return the shape {shape}, not {array.shape}"
            )
        return array

    def _require(self, is_sound: object, method: str) -> None:
        if not is_sound:
            wanted = "finite numbers" + (method != "values") * ", none below 0"
            raise AgentError(f"{self._name}.{method} must return {wanted}")
