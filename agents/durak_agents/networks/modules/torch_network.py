"""`TorchNetwork`: a user's network as the module itself, on NumPy arrays. Needs torch."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from durak_agents.networks.inputs.encoder import Floats
from durak_agents.networks.model import Model
from durak_agents.networks.modules import contract
from durak_agents.networks.observed import Observed, sample
from durak_agents.user_code.code import function_name
from durak_env import Layout, ModelError, SettingError

_ROUNDING = 0.02  # of the largest logit, between processors and precisions


class TorchNetwork:
    """Takes over `module`, whose `outputs` it learns from some `typical` decisions."""

    def __init__(self, module: torch.nn.Module, typical: Observed) -> None:
        self.module = module.eval()
        # What a module draws at random here must not hide that it is the same module.
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)
            said = self.forward(typical)
        self.outputs = frozenset([*said, *["values"] * contract.has_critic(module)])
        self.probe = tuple(said["logits"][typical.action_mask > 0].tolist())

    @classmethod
    def of(cls, model: Model, network: Any, features: Callable[..., Any] | None) -> "TorchNetwork":
        """`users_module`, if it still gives the logits that `model` has stored."""
        module, layout = users_module(model, network), Layout(model.rules[0], model.history)
        found = cls(module, probe_decisions(layout, features, model.reads_tokens))
        stored = np.array(model.probe)
        is_same = not model.probe or (
            len(stored) == len(found.probe)
            and abs(stored - found.probe).max() <= _ROUNDING * abs(stored).max() + 1e-5
        )
        if contract.reads_tokens(module) != model.reads_tokens or not is_same:
            raise ModelError(
                f"{function_name(network)} does not compute what it did when the model was saved; "
                "put its code, its settings and any features back as they were, "
                "or start a new run from the weights with --init"
            )
        return found

    @torch.no_grad()
    def forward(self, observed: Observed) -> dict[str, Floats]:
        inputs = contract.inputs_of(observed, contract.device_of(self.module))
        said = contract.ask(self.module, inputs)
        return {name: output.detach().cpu().numpy() for name, output in said.items()}

    @torch.no_grad()
    def critic(self, observed: Observed) -> Floats:
        device = contract.device_of(self.module)
        inputs = contract.inputs_of(observed, device)
        hidden = contract.hidden_of(observed.layout.rules, observed.state, device)
        return contract.ask_critic(self.module, inputs, hidden).detach().cpu().numpy()


def users_module(model: Model, network: Any) -> torch.nn.Module:
    """`network`, as a class, its name or a module to copy, with the weights of `model`."""
    if model.graph is not None:
        raise SettingError("an ONNX file holds its network; leave the setting network out")
    is_built = isinstance(network, torch.nn.Module)
    settings = None if is_built else model.training.get("network_settings")
    with torch.random.fork_rng([]):
        module = contract.build(network, Layout(model.rules[0], model.history), settings)
    contract.load_weights(module, model.weights, "the model")
    return module.eval()


def probe_decisions(
    layout: Layout, features: Callable[..., Any] | None, reads_tokens: int
) -> Observed:
    """The decisions whose logits a model stores, to know its network by. They may never change."""
    return sample(layout, features, reads_tokens, games=3, steps=25).take(slice(None, None, 7))
