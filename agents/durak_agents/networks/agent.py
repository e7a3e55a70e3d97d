"""`NetworkAgent`: a trained model as a player. It needs no torch."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks import choice
from durak_agents.networks.evaluator import NetworkEvaluator
from durak_agents.networks.feature_probe import with_features
from durak_agents.networks.inputs.encoder import Indices
from durak_agents.networks.model import Q_VALUES, Model
from durak_agents.seeded import SeededAgent, require_turn
from durak_env import Move, Rules, View, ViewBatch, checks
from durak_env.pickling import pickled


@pickled
class NetworkAgent(SeededAgent):
    """Plays the move that its model likes best or, above `temperature` 0, draws one.

    The default is 0, except for an algorithm whose result is a mixed policy, where it is 1.
    A model trained with the user's own features needs them again: `features` is the function, or
    `file.py:name`. If that has changed it is refused, unless `trust_agents` is set.
    With `strict=False` it also plays by rules that it was not trained on.
    A user's network plays from its ONNX graph or else, with torch, as `network`: its class,
    `file.py:Class`, or a module to copy.
    """

    needs_history = False
    _is_given_temperature = True  # A pickle from before this was kept plays as it did.

    def __init__(
        self,
        model: Model,
        temperature: float | None = None,
        features: Callable[..., Any] | str | None = None,
        strict: bool = True,
        network: Any = None,
        trust_agents: bool = False,
    ) -> None:
        super().__init__()
        model = with_features(model, features, checks.flag("trust_agents", trust_agents))
        self._is_given_temperature = temperature is not None
        if temperature is None:
            temperature = model.training.get("temperature", 0.0)
        self._temperature = checks.number("temperature", temperature, 0, 1000)
        self.evaluator = NetworkEvaluator(model, features, strict, network)
        self.needs_history = self.evaluator.needs_history

    @property
    def temperature(self) -> float:
        return self._temperature

    def as_trained(self) -> "NetworkAgent":
        """A copy that draws from a policy, or takes the best of Q-values, unless told otherwise."""
        twin = copy.copy(self)
        if not self._is_given_temperature:
            holds_values = self.evaluator.model.output == Q_VALUES
            vars(twin)["_temperature"] = 0.0 if holds_values else self._temperature or 1.0
        return twin

    def outside_rules(self, rules: Rules) -> str | None:
        """If its model was not trained on `rules`, a sentence that says how they differ."""
        return self.evaluator.model.outside_rules(rules)

    def check(self, rules: Rules) -> None:
        """Raise a `ModelError` if the model was made for other rules."""
        self.evaluator.check(rules)

    def act(self, view: View) -> Move:
        require_turn(view)
        return view.rules.move(self._choose(view, np.array([self._next_key()]))[0])

    def act_batch(self, views: ViewBatch) -> Indices:
        return self._choose(views, views.keys)

    def policy(self, view: View) -> dict[Move, float]:
        """Each legal move's probability at this agent's temperature."""
        require_turn(view)
        chances, _, actions = self._chances(view)
        pairs = sorted(zip(actions.tolist(), chances.tolist(), strict=True))
        return {view.rules.move(action): chance for action, chance in pairs}

    def policy_batch(self, views: ViewBatch) -> NDArray[np.float64]:
        """(decisions, actions): `policy` for each of the `views`."""
        chances, rows, actions = self._chances(views)
        policies = np.zeros((len(views), views.rules.num_actions))
        policies[rows, actions] = chances
        return policies

    def _choose(self, views: View | ViewBatch, keys: Indices) -> Indices:
        chances, rows, actions = self._chances(views)
        return actions[choice.draw(chances, rows, keys)]

    def _chances(self, views: View | ViewBatch) -> tuple[NDArray[np.float64], Indices, Indices]:
        """For each legal move: its probability, decision and action."""
        logits, rows, actions = self.evaluator.logits(views)
        if self.evaluator.model.breaks_cycles:
            chances = choice.anti_cycling_chances(logits, rows, self._temperature, views)
        else:
            chances = choice.chances(logits, rows, self._temperature)
        return chances, rows, actions

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if "_model" in stored:  # Release 0.1 kept the evaluator's parts in the agent.
            parts = (stored.pop(name) for name in ("_model", "_features", "_strict"))
            stored["evaluator"] = NetworkEvaluator(*parts)
            del stored["_readers"], stored["_network"]
        vars(self).update(stored)
