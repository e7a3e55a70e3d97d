"""The network contract: what a `torch.nn.Module` is given, and what it must return. Needs torch."""

import contextlib
import copy
import math
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from durak_agents.networks.model import checked_tokens
from durak_agents.networks.observed import TYPES, Observed, state_layout
from durak_agents.user_code.code import (
    COMPILED,
    function_name,
    import_object,
    reported_as,
    uncompiled,
)
from durak_env import Layout, Rules, checks
from durak_env.errors import ModelError, SettingError

_HIDDEN = ("other_hands", "talon_order", "seat")


class Inputs(dict[str, Any]):
    """Tensors by name, with a row for each decision. `layout` is their table's, with its rules."""

    def __init__(
        self,
        layout: Layout,
        observation: Tensor,
        action_mask: Tensor,
        tokens: Tensor | None = None,
        token_lengths: Tensor | None = None,
    ) -> None:
        super().__init__(fields_of(layout, observation), observation=observation)
        self.layout = layout
        self["action_mask"] = action_mask
        if observation.shape[1] > layout.size:
            self["features"] = observation[:, layout.size :]
        if tokens is not None:
            self.update(tokens=tokens, token_lengths=token_lengths)

    def to(self, device: torch.device | str) -> "Inputs":
        """The same on another device."""
        return Inputs(
            self.layout, **{name: self[name].to(device) for name in TYPES if name in self}
        )


def tensors_of(observed: Observed, device: torch.device) -> dict[str, Tensor]:
    """Copies of what the seats see, in the contract's types: the arguments of `Inputs`."""
    return {
        name: torch.from_numpy(array).to(device, getattr(torch, dtype), copy=True)
        for name, dtype in TYPES.items()
        if name != "state" and (array := getattr(observed, name)) is not None
    }


def inputs_of(observed: Observed, device: torch.device) -> Inputs:
    return Inputs(observed.layout, **tensors_of(observed, device))


def hidden_of(rules: Rules, state: Any, device: torch.device) -> dict[str, Tensor]:
    """What a critic is given besides: the fields that only the state has, and the flat `state`."""
    layout, state = state_layout(rules), torch.as_tensor(state).to(device, torch.float32)
    hidden = {name: state[:, layout[name]].reshape(-1, *layout.shapes[name]) for name in _HIDDEN}
    return hidden | {"state": state}


def fields_of(layout: Layout, observation: Tensor) -> dict[str, Tensor]:
    sizes = [math.prod(shape) for shape in layout.shapes.values()]
    parts = observation[:, : layout.size].split(sizes, dim=1)
    return {
        name: part if len(shape) == 1 else part.reshape(-1, *shape)
        for (name, shape), part in zip(layout.shapes.items(), parts, strict=True)
    }


def build(network: Any, layout: Layout, settings: Mapping[str, Any] | None) -> nn.Module:
    """A new module from a class or its name, or a copy of a module."""
    name = function_name(network)
    try:
        found = import_object(network) if isinstance(network, str) else network
    except SettingError as error:
        raise SettingError(f"{error}; name the network with --network or network=") from error
    if isinstance(found, nn.Module):
        if settings:
            raise SettingError(f"{name} is built already, so it cannot take network_settings")
        with reported_as(SettingError, f"cannot copy the network {name}"):
            return copy.deepcopy(uncompiled(found))  # Each copy would be compiled anew.
    arguments = "".join(f", {key}={value!r}" for key, value in (settings or {}).items())
    failed = f"cannot build the network as {name}(layout{arguments})"
    with reported_as(SettingError, failed), in_float32():
        module = found(layout, **copy.deepcopy(dict(settings or {})))
    if not isinstance(module, nn.Module):
        raise SettingError(f"{name} must make a torch.nn.Module, not {checks.quoted(module)}")
    return module


@contextlib.contextmanager
def in_float32() -> Iterator[None]:
    """Make that the type of new tensors, whatever the user's session has chosen."""
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def plainly_named(state: Mapping[str, Any]) -> dict[str, Any]:
    """A `state_dict` without the mark that `torch.compile` puts in its names."""
    return {name.replace(f"{COMPILED}.", ""): tensor for name, tensor in state.items()}


def named_as(state: Mapping[str, Any], plain: Mapping[str, Any]) -> dict[str, Any]:
    """The `plain` tensors by the names of `state`, with any such marks."""
    return {name: plain[key] for name, key in zip(state, plainly_named(state), strict=True)}


def load_weights(network: nn.Module, weights: Mapping[str, Any], source: str) -> None:
    """Give `network` these arrays as its state, or say which does not fit and change nothing."""
    state, weights = network.state_dict(), plainly_named(weights)
    own = plainly_named(state)
    for name in sorted(own.keys() | weights.keys()):
        if name in own and name in weights and nn.parameter.is_lazy(own[name]):
            continue
        here, there = (tuple(s[name].shape) if name in s else "missing" for s in (own, weights))
        if here != there:
            raise ModelError(
                f"the weights of {source} do not fit {type(network).__name__}: "
                f"{checks.quoted(name)} is {there} there and {here} here; use the same class and "
                "network_settings, and for another deck or table a network that depends on neither"
            )
    network.load_state_dict(named_as(state, {k: torch.tensor(w) for k, w in weights.items()}))


def reads_tokens(network: nn.Module) -> int:
    """False, True for the whole history, or how many of the newest tokens."""
    return checked_tokens(getattr(network, "reads_tokens", False))


def has_critic(network: nn.Module) -> bool:
    return getattr(network, "critic", None) is not None


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters(), torch.empty(0)).device


def ask(network: nn.Module, inputs: Inputs) -> dict[str, Tensor]:
    """The network's outputs by name, once their shapes are right."""
    rules, batch = inputs.layout.rules, inputs["action_mask"].shape[0]
    name = f"{type(network).__name__}.forward(inputs)"
    with reported_as(ModelError, f"{name} failed at a table of {_table(rules)}"):
        returned = network(inputs)
    outputs = {"logits": returned} if isinstance(returned, Tensor) else returned
    shapes = {
        "logits": ("batch, actions", (batch, rules.num_actions)),
        "value": ("batch,", (batch,)),
        "belief": ("batch, deck, players + 1", (batch, rules.deck, rules.players + 1)),
    }
    if not isinstance(outputs, Mapping) or "logits" not in outputs:
        what = f"only {list(outputs)}" if isinstance(outputs, Mapping) else _kind(outputs)
        raise ModelError(
            f"{name} returned {what}; expected logits of the shape (batch, {rules.num_actions}), "
            "or a dict with 'logits' and perhaps 'value' and 'belief'"
        )
    for key in outputs.keys() - shapes:
        raise ModelError(f"{name} returned an {checks.unknown('output', key, shapes)}")
    return {
        key: _checked(f"{name} returned {key}", output, *shapes[key], rules)
        for key, output in outputs.items()
    }


def ask_critic(network: Any, inputs: Inputs, hidden: dict[str, Tensor]) -> Tensor:
    """The critic's estimate for each seat, clockwise from the one to play."""
    rules, batch = inputs.layout.rules, inputs["action_mask"].shape[0]
    name = f"{type(network).__name__}.critic(inputs, hidden)"
    failed = f"{name}, as anything named critic is called, failed at a table of {_table(rules)}"
    with reported_as(ModelError, failed):
        values = network.critic(inputs, hidden)
    shape = "batch, players", (batch, rules.players)
    return _checked(f"{name} returned values", values, *shape, rules)


def _checked(what: str, output: Any, axes: str, shape: tuple[int, ...], rules: Rules) -> Tensor:
    if not (isinstance(output, Tensor) and output.is_floating_point()):
        raise ModelError(f"{what} as {_kind(output)}; expected a tensor of floats, ({axes})")
    if output.shape != shape:
        raise ModelError(
            f"{what} of the shape {tuple(output.shape)}; expected ({axes}), which is {shape} "
            f"at a table of {_table(rules)}"
        )
    return output.float()


def _kind(value: Any) -> str:
    return f"a tensor of {value.dtype}" if torch.is_tensor(value) else f"a {type(value).__name__}"


def _table(rules: Rules) -> str:
    return f"{rules.players} players and {rules.deck} cards"
