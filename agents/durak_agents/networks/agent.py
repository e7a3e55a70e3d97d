"""`NetworkAgent`: a trained model as a player. It needs no torch."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks import choice
from durak_agents.networks.evaluator import ModelEvaluator
from durak_agents.networks.inputs.encoder import Decisions, Indices
from durak_agents.networks.model import Model
from durak_agents.seeded import SeededAgent, require_turn
from durak_env import Move, Rules, View, ViewBatch, checks


class NetworkAgent(SeededAgent):
    """Plays the move that its model likes best or, above `temperature` 0, draws one.

    A model trained with the user's own features needs them again: `features` is the function, or
    `file.py:name`. With `strict=False` it also plays by rules that it was not trained on.
    """

    needs_history = False

    def __init__(
        self,
        model: Model,
        temperature: float = 0.0,
        features: Callable[..., Any] | str | None = None,
        strict: bool = True,
    ) -> None:
        super().__init__()
        self._temperature = checks.number("temperature", temperature, 0, 1000)
        self.evaluator = ModelEvaluator(model, features, strict)

    def check(self, rules: Rules) -> None:
        """Raise a `ModelError` if the model was made for other rules."""
        self.evaluator.check(rules)

    def act(self, view: View) -> Move:
        require_turn(view)
        return view.rules.move(self._choose(self._encode(view), np.array([self._next_key()]))[0])

    def act_batch(self, views: ViewBatch) -> Indices:
        return self._choose(self.evaluator.decisions(views), views.keys)

    def policy(self, view: View) -> dict[Move, float]:
        """Each legal move's probability at this agent's temperature."""
        require_turn(view)
        decisions = self._encode(view)
        chances = zip(decisions.actions.tolist(), self._chances(decisions).tolist(), strict=True)
        return {view.rules.move(action): chance for action, chance in sorted(chances)}

    def _encode(self, view: View) -> Decisions:
        observation = view.observation(self.evaluator.model.history)
        return self.evaluator.encode(view.rules, observation[None], view.action_mask()[None])

    def _chances(self, decisions: Decisions) -> NDArray[np.float64]:
        return choice.chances(
            self.evaluator.network.logits(decisions), decisions.rows, self._temperature
        )

    def _choose(self, decisions: Decisions, keys: Indices) -> Indices:
        return decisions.actions[choice.draw(self._chances(decisions), decisions.rows, keys)]

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if "_model" in stored:  # Release 0.1 kept the evaluator's parts in the agent.
            parts = (stored.pop(name) for name in ("_model", "_features", "_strict"))
            stored["evaluator"] = ModelEvaluator(*parts)
            del stored["_readers"], stored["_network"]
        vars(self).update(stored)
