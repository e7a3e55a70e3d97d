"""A stored model of a built-in network as a torch module that keeps the contract."""

import dataclasses
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from durak_agents.networks.flat import by_card_and_seat
from durak_agents.networks.inputs.encoder import Encoded
from durak_agents.networks.model import CARDS, Model
from durak_agents.networks.modules.cards import CardNetwork, unstacked
from durak_agents.networks.modules.contract import Inputs, in_float32, load_weights
from durak_agents.networks.modules.heads import observed_in, scattered, state_of
from durak_env import ModelError


def built_in_module(model: Model) -> nn.Module:
    """With weights of its own. Building it leaves torch's random stream as it was."""
    with torch.random.fork_rng([]), in_float32():
        if model.encoding != CARDS:
            return StoredFlatNetwork(model).eval()
        depth, width, _ = model.weights["policy.widen"].shape
        module = CardNetwork(None, width, depth)
    load_weights(module, unstacked(model.weights), str(model))
    return module.eval()


class StoredFlatNetwork(nn.Module):
    """Whichever `stacks` the model has, as `FlatBackend` runs them. Its encoder is not torch."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = dataclasses.replace(model, weights={})
        self._activate = torch.tanh if model.activation == "tanh" else torch.relu
        names = sorted({name.partition(".")[0] for name in model.weights})
        self.stacks = nn.ModuleDict({name: _layers(model, name) for name in names})
        if "critic" in names:
            self.critic = self._critic

    def forward(self, inputs: Inputs) -> dict[str, Tensor]:
        encoded = self._encoded(inputs)
        read = inputs["observation"].new_tensor(encoded.positions)
        if "trunk" in self.stacks:
            read = self._activate(self._run("trunk", read))
        if "actions" in self.stacks:
            scores = self._run("actions", read)[encoded.rows, encoded.slots]
        else:
            moves = self._run("move", read.new_tensor(encoded.moves))
            joint = self._run("context", read)[encoded.rows] + moves
            scores = self._run("judge", self._activate(joint))[:, 0]
        shape = inputs["action_mask"].shape
        said = {"logits": scattered(scores, encoded.rows, encoded.actions, shape)}
        if "belief" in self.stacks:
            log_odds = by_card_and_seat(self._run("belief", read), encoded, inputs.layout.rules)
            said["belief"] = nn.functional.pad(log_odds, (0, 1))
        return said

    def _critic(self, inputs: Inputs, hidden: Mapping[str, Tensor]) -> Tensor:
        rules, encoded = inputs.layout.rules, self._encoded(inputs)
        secrets = self._model.encoder(rules).secrets(encoded, state_of(observed_in(inputs, hidden)))
        everything = inputs["observation"].new_tensor(np.hstack([encoded.positions, secrets]))
        each = self._run("critic", everything)[:, : rules.players]
        return each - each.mean(1, keepdim=True)  # Rewards sum to zero.

    def _encoded(self, inputs: Inputs) -> Encoded:
        model, layout = self._model, inputs.layout
        given = layout.history, inputs["observation"].shape[1] - layout.size
        if not model.can_read(layout.rules):
            raise ModelError(f"{model.outside_rules(layout.rules)}; give it inputs of its rules")
        if given != (model.history, model.feature_width):
            raise ModelError(
                f"{model} reads history={model.history} and features={model.features}; "
                "make its inputs with those"
            )
        if model.reads_tokens and "tokens" not in inputs:
            raise ModelError(f"{model} has perfect recall; make its inputs with tokens=True")
        seen = observed_in(inputs)
        return model.encoder(layout.rules).encode(seen.observation, seen.action_mask, seen.tokens)

    def _run(self, stack: str, values: Tensor) -> Tensor:
        for number, layer in enumerate(self.stacks[stack].children()):
            values = layer(self._activate(values) if number else values)
        return values


def _layers(model: Model, stack: str) -> nn.ModuleList:
    layers = nn.ModuleList()
    for name in model.layer_names(stack):
        own = {part: model.weights[f"{name}.{part}"] for part in ("weight", "bias")}
        layers.append(nn.Linear(*own["weight"].shape[::-1]))
        load_weights(layers[-1], own, str(model))
    return layers
