"""The bytes of an ONNX file, given out only once it is seen to play as its network does."""

import dataclasses
from typing import Any

import numpy as np
import torch

from durak_agents.networks import onnx_file
from durak_agents.networks.exporting import joining, layers
from durak_agents.networks.exporting.tracing import FIXES_SIZES, require_traceable, trace
from durak_agents.networks.feature_probe import Features
from durak_agents.networks.flat import FlatBackend
from durak_agents.networks.model import Model
from durak_agents.networks.modules.checks import check_outputs, said_of
from durak_agents.networks.modules.contract import has_critic
from durak_agents.networks.modules.torch_network import TorchNetwork
from durak_agents.networks.observed import Observed, sample
from durak_agents.networks.onnx_network import OnnxNetwork, session_of
from durak_env import Layout, ModelError

_GAMES, _STEPS = 8, 128  # 1,024 decisions are compared at each table.
_ROUNDING = 1e-3


def try_module(model: Model, module: torch.nn.Module, features: Features) -> None:
    """Raise the usual errors of `of_module`, quickly. It takes `module` over."""
    layout = Layout(model.rules[0], model.history)
    few = sample(layout, features, model.reads_tokens, games=3, steps=20).take(slice(None, None, 9))
    for critic in {False, has_critic(module)}:
        require_traceable(module.cpu(), few, critic)


def of_module(model: Model, module: torch.nn.Module, features: Features) -> bytes:
    """`module`, which it takes over, with the description of `model`."""
    tables = _decisions(model, features)
    few = [decisions.take(slice(0, None, 150)) for decisions in tables]
    network = TorchNetwork(module.cpu(), few[0])
    for decisions in few:
        check_outputs(network, decisions)
    policies = [trace(module, decisions, critic=False) for decisions in few]
    critics = [trace(module, each, critic=True) for each in few if "values" in network.outputs]
    data = _sealed(joining.join(policies, critics), model)

    graph: Any = OnnxNetwork(dataclasses.replace(model, graph=data))
    batches = np.split(np.arange(_GAMES * _STEPS), [1, 3, 64, 256, 512, 768, 1023])
    for decisions in (table.take(rows) for table in tables for rows in batches):
        try:
            found = said_of(graph, decisions)
        except ModelError as error:
            raise ModelError(f"{error}; perhaps {FIXES_SIZES}") from None
        for name, expected in said_of(network, decisions).items():
            _require_same(name, found[name], expected)
    return data


def of_model(model: Model, features: Features) -> bytes:
    """One of the project's own networks."""
    data = _sealed(layers.graph_of(model), model)
    for table in _decisions(model, features):
        encoder = model.encoder(table.layout.rules)
        decisions = encoder.encode(table.observation, table.action_mask, table.tokens)
        found = layers.logits_of(session_of(data), decisions)
        _require_same("logits", found, FlatBackend(model).scores(decisions))
    return data


def _sealed(proto: Any, model: Model) -> bytes:
    names = {
        "inputs": [each.name for each in proto.graph.input],
        "outputs": [each.name for each in proto.graph.output],
    }
    return onnx_file.seal(proto, model.about() | names)


def _decisions(model: Model, features: Features) -> list[Observed]:
    layouts = (Layout(rules, model.history) for rules in model.rules)
    return [sample(layout, features, model.reads_tokens, _GAMES, _STEPS) for layout in layouts]


def _require_same(name: str, found: Any, expected: Any) -> None:
    """Logits that agree to within rounding give the same moves, ties aside."""
    gap = abs(found - expected).max() if found.shape == expected.shape else np.inf
    if not gap <= _ROUNDING * abs(expected).max() + 1e-6:
        raise ModelError(
            f"as ONNX the network gives other {name}, by up to {gap:.3g}, so nothing was written; "
            "it must draw no random numbers, keep no state between calls, and read its inputs' "
            "sizes as x.shape[0], not len(x)"
        )
