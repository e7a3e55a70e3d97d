"""Trying a user's network before anything depends on it."""

import numpy as np
import torch

from durak_agents.networks.inputs.encoder import Floats
from durak_agents.networks.modules import contract
from durak_agents.networks.modules.heads import unseen_cards
from durak_agents.networks.modules.torch_network import TorchNetwork
from durak_agents.networks.observed import Observed
from durak_agents.user_code.code import reported_as
from durak_env import ModelError

Said = dict[str, Floats]


def said_of(network: TorchNetwork, observed: Observed) -> Said:
    """Every output of `network`, or of an `OnnxNetwork`, with 0 wherever nothing reads it."""
    said = network.forward(observed)
    said["logits"] = np.where(observed.action_mask, said["logits"], 0)
    if "belief" in said:
        holders = said["belief"].transpose(0, 2, 1)[:, 1:]
        unseen = unseen_cards(observed.layout.rules, observed.state)
        # A holder that a card cannot have may get minus infinity.
        is_read = unseen | (unseen.any(axis=1, keepdims=True) & (holders != -np.inf))
        said["belief"] = np.where(is_read, holders, 0)
    if "values" in network.outputs:
        said["values"] = network.critic(observed)
    return said


def check_outputs(network: TorchNetwork, observed: Observed) -> None:
    """The same outputs at every table, of the right shapes, finite, and each from its own row."""
    name, said = type(network.module).__name__, said_of(network, observed)
    if said.keys() != network.outputs:
        raise ModelError(
            f"{name} returned {sorted(network.outputs)} and then {sorted(said)}; "
            "expected the same outputs at every call and table"
        )
    for key, output in said.items():
        if not np.isfinite(output).all():
            where = " for legal actions" if key == "logits" else ""
            raise ModelError(
                f"{name} returned NaN or infinity in its {key}; expected finite numbers{where}"
            )
    for key in _differing(said, said_of(network, observed), 1e-4):
        raise ModelError(
            f"{name} gives other {key} when it is asked again, so it carries state from call to "
            "call, or draws at random in evaluation mode. A batch mixes games and seats; to "
            "remember a game, set reads_tokens = True and read its history from the tokens"
        )
    first = {key: output[:1] for key, output in said.items()}
    for key in _differing(said_of(network, observed.take([0])), first, 0.02, said):
        raise ModelError(
            f"{name} gives other {key} for a decision alone than in a batch, so it would not "
            "play as it trained; check its axes, and that it masks the padding of tokens"
        )


def _differing(one: Said, other: Said, rounding: float, sizes: Said | None = None) -> list[str]:
    limits = {key: rounding * abs(output).max() + 1e-5 for key, output in (sizes or one).items()}
    return [key for key, limit in limits.items() if abs(one[key] - other[key]).max() > limit]


def check_learning(module: torch.nn.Module, observed: Observed) -> None:
    """In training mode, the logits have finite gradients, and a checkpoint can hold the weights."""
    name = type(module).__name__
    for key, value in module.state_dict().items():
        is_tensor = isinstance(value, torch.Tensor)
        if not is_tensor or value.is_complex() or value.dtype == torch.bfloat16:
            kind = value.dtype if is_tensor else type(value).__name__
            raise ModelError(f"{name} keeps {key} as {kind}; expected tensors of float32")
    inputs = contract.inputs_of(observed, contract.device_of(module))
    legal = inputs["action_mask"].clone()
    with torch.enable_grad():
        logits = contract.ask(module.train(), inputs)["logits"]
        if not logits.requires_grad:
            raise ModelError(
                f"the logits of {name} depend on no parameter, so it cannot learn; "
                "expected a tensor with a gradient"
            )
        with reported_as(ModelError, f"the gradient of {name} failed"):
            logits[legal].square().mean().backward()
    for key, parameter in module.named_parameters():
        if parameter.grad is not None and not parameter.grad.isfinite().all():
            raise ModelError(f"the gradient of {key} in {name} is NaN; expected finite numbers")
