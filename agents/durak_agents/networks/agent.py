"""`NetworkAgent`: a trained model as a player. It needs no torch."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.loading.code import function_name, users_function
from durak_agents.networks import choice
from durak_agents.networks.inputs.encoder import Decisions, Encoder, Indices
from durak_agents.networks.model import Model
from durak_agents.networks.network import Network
from durak_agents.seeded import SeededAgent, moves_to_choose
from durak_env import Game, Move, Rules, View, ViewBatch, checks
from durak_env.batch.features import FeatureFunction, Observer
from durak_env.errors import ModelError, SettingError


class NetworkAgent(SeededAgent):
    """Plays the move that its model likes best or, above `temperature` 0, draws one.

    A model trained with the user's own features needs them again: `features` is the function, or
    `file.py:name`. With `strict=False` it also plays by rules that it was not trained on.
    """

    def __init__(
        self,
        model: Model,
        temperature: float = 0.0,
        features: FeatureFunction | str | None = None,
        strict: bool = True,
    ) -> None:
        super().__init__()
        self._model = model
        self._temperature = checks.number("temperature", temperature, 0, 1000)
        self._strict = checks.flag("strict", strict)
        if model.features is not None and features is None:
            raise ModelError(
                f"the model was trained with the features {model.features!r}, and loading never "
                "imports code by itself; name them, as in MODEL:features=file.py:function"
            )
        if model.features is None and features is not None:
            raise SettingError("the model was trained without features; leave that setting out")
        self._features = users_function("features", features)
        self._readers: dict[Rules, tuple[Observer, Encoder]] = {}
        self._check_shapes()
        if model.features is not None:
            given = function_name(features)
            if given.rpartition(":")[2] != model.features.rpartition(":")[2]:
                mismatch = f"the model was trained with the features {model.features}, not {given}"
                warnings.warn(f"{mismatch}; unless they are the same, it plays badly", stacklevel=1)

    def _check_shapes(self) -> None:
        rules = self._model.rules[0]
        self.check(rules)
        game = Game(rules, seed=0)
        view = game.view(game.to_play)
        decisions = self._encode(view)
        try:
            self._network = Network(self._model)
            fits = self._network.logits(decisions).shape == decisions.rows.shape
        except (KeyError, IndexError, ValueError):
            fits = False
        if not fits:
            raise ModelError("the model is damaged: its weights do not fit its inputs; train again")

    def check(self, rules: Rules) -> None:
        """Raise a `ModelError` if the model was made for other rules."""
        if rules in self._readers:
            return
        model = self._model
        differences = model.differences(rules)
        trained = ", ".join(f"{name}={value!r}" for name, value in differences.items())
        given = ", ".join(f"{name}={getattr(rules, name)!r}" for name in differences)
        mismatch = f"the model was trained with {trained}, not {given}"
        if not model.can_read(rules):
            raise ModelError(f"{mismatch}; play by its rules, or train a model for these")
        if differences and self._strict:
            raise ModelError(f"{mismatch}; play by its rules, or allow these: MODEL:strict=false")
        observer = Observer(rules, model.history, self._features)
        if observer.width != model.feature_width:
            raise ModelError(
                f"the model was trained with {model.feature_width} columns of features from "
                f"{model.features!r}, and the given function returns {observer.width}"
            )
        if differences:
            warnings.warn(f"{mismatch}; it may play badly", stacklevel=1)
        self._readers[rules] = observer, model.encoder(rules)

    def act(self, view: View) -> Move:
        moves_to_choose(view)
        return view.rules.move(self._choose(self._encode(view), np.array([self._next_key()]))[0])

    def act_batch(self, views: ViewBatch) -> Indices:
        observations = views.observation(self._model.history)
        return self._choose(self._read(views.rules, observations, views.action_mask()), views.keys)

    def policy(self, view: View) -> dict[Move, float]:
        """Each legal move's probability at this agent's temperature."""
        moves_to_choose(view)
        decisions = self._encode(view)
        chances = zip(decisions.actions.tolist(), self._chances(decisions).tolist(), strict=True)
        return {view.rules.move(action): chance for action, chance in sorted(chances)}

    def _encode(self, view: View) -> Decisions:
        observation, mask = view._observe(self._model.history)
        return self._read(view.rules, observation[None], mask[None])

    def _read(self, rules: Rules, observations: NDArray[Any], masks: NDArray[Any]) -> Decisions:
        self.check(rules)
        observer, encoder = self._readers[rules]
        return encoder.encode(observer.extend(observations), masks)

    def _chances(self, decisions: Decisions) -> NDArray[np.float64]:
        return choice.chances(self._network.logits(decisions), decisions.rows, self._temperature)

    def _choose(self, decisions: Decisions, keys: Indices) -> Indices:
        return decisions.actions[choice.draw(self._chances(decisions), decisions.rows, keys)]
