"""`CompiledCardNetwork`: the network over cards as `--network cards` trains it."""

from functools import cache, cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import pad

from durak_agents.networks.cards import tower
from durak_agents.networks.cards.backend import BELIEF, card_traits, rewards_by_durak
from durak_agents.networks.cards.items import Items, items_of, moves_of
from durak_agents.networks.cards.simd import LANES
from durak_agents.networks.modules import contract
from durak_agents.networks.modules.cards import NO_CHANCE, CardNetwork, unstacked
from durak_agents.networks.modules.heads import Heads, observed_in, scattered
from durak_agents.networks.modules.tower_gradient import CompiledTower
from durak_agents.networks.observed import Observed, state_layout
from durak_env import Layout, SettingError, checks


class StackedTower(nn.Module):
    """The weights of one tower. Called with items, it gives (items, 16)."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        gains = tower.Weights(embed=1.5, widen=1.0, bias=0.0, narrow=0.7 / depth**0.5, read=0.1)
        for name, shape, gain in zip(gains._fields, tower.shapes(width, depth), gains, strict=True):
            self.register_parameter(
                name, nn.Parameter(torch.randn(shape) * gain / shape[-2] ** 0.5)
            )

    def forward(self, items: Items) -> Tensor:
        weights = tower.Weights(*(getattr(self, name) for name in tower.Weights._fields))
        if torch.is_grad_enabled():
            return CompiledTower.apply(items, *weights)
        arrays = tower.Weights(*(weight.detach().numpy() for weight in weights))
        return torch.from_numpy(tower.outputs(arrays, items))


class CompiledCardNetwork(nn.Module):
    """The weights as models and checkpoints store them, with the layers of a tower stacked.

    On the CPU its passes are compiled. Elsewhere it lends the weights to a `CardNetwork`.
    """

    def __init__(self, layout: Layout, width: int = 32, depth: int = 6) -> None:
        super().__init__()
        if checks.integer("width", width, LANES, 1024) % LANES:
            raise SettingError(f"width must be a multiple of {LANES}, not {width}")
        checks.integer("depth", depth, 1, 64)
        self.policy, self.judge = StackedTower(width, depth), StackedTower(width, depth)

    def heads(self, observed: Observed) -> Heads:
        is_on_cpu = contract.device_of(self).type == "cpu"
        return _CompiledHeads(self, observed) if is_on_cpu else PlainHeads(self, observed)

    def critic(self, inputs: contract.Inputs, hidden: Any) -> Tensor | None:
        return self.heads(observed_in(inputs, hidden)).values


class PlainHeads(Heads):
    def __init__(self, network: CompiledCardNetwork, observed: Observed) -> None:
        self.observed, self._device = observed, contract.device_of(network)
        self._inputs = contract.inputs_of(observed, self._device)
        weights = unstacked(dict(network.named_parameters()))
        self._lent = {f"network.{name}": weight for name, weight in weights.items()}
        depth, width, _ = network.get_parameter("policy.widen").shape
        self._plain = _weightless(width, depth)

    @cached_property
    def _said(self) -> dict[str, Tensor]:
        return functional_call(self._plain, self._lent, (self._inputs,))

    @cached_property
    def logits(self) -> Tensor:
        return self._said["logits"]

    @cached_property
    def belief(self) -> Tensor:
        return self._said["belief"]

    @cached_property
    def values(self) -> Tensor:
        hidden = contract.hidden_of(self.observed.layout.rules, self.state, self._device)
        return functional_call(self._plain, self._lent, (self._inputs, hidden))


class _Weightless(nn.Module):
    """`functional_call` calls only `forward`, so given `hidden`, that is the critic."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        with torch.device("meta"):
            self.network = CardNetwork(None, width, depth)

    def forward(self, inputs: contract.Inputs, hidden: Any = None) -> Any:
        return self.network(inputs) if hidden is None else self.network.critic(inputs, hidden)


_weightless = cache(_Weightless)


class _CompiledHeads(Heads):
    def __init__(self, network: CompiledCardNetwork, observed: Observed) -> None:
        self.observed, self._network, self._rules = observed, network, observed.layout.rules

    @cached_property
    def _policy(self) -> tuple[Items, Tensor]:
        items = items_of(self._rules, self.observed.observation)
        return items, self._network.policy(items)

    @cached_property
    def logits(self) -> Tensor:
        (items, said), mask = self._policy, self.observed.action_mask
        (item, kind), rows, actions = moves_of(self._rules, items, mask)
        spoken = torch.as_tensor(item * said.shape[1] + kind)
        return scattered(said.ravel().gather(0, spoken), rows, actions, mask.shape)

    @cached_property
    def belief(self) -> Tensor:
        (items, said), layout = self._policy, state_layout(self._rules)
        trumps = self.observed.observation[:, layout["trump"]].argmax(axis=1)
        is_empty = self.observed.observation[:, layout["hand_sizes"], None] == 0
        arrays = items.seats, card_traits(self._rules)[trumps], is_empty
        seats, traits, is_empty = map(torch.as_tensor, arrays)
        leanings = said[:, BELIEF].index_select(0, seats.clamp(min=0).ravel())
        by_seat = (leanings.view(*seats.shape, -1) @ traits).masked_fill(is_empty, NO_CHANCE)
        return pad(by_seat, (0, 0, 0, 1)).mT

    @cached_property
    def values(self) -> Tensor:
        """Each seat's item gives its odds of ending as the durak, against a draw's odds of 1."""
        items = items_of(self._rules, self.state, sees_all=True)
        said = self._network.judge(items)
        seats = torch.as_tensor(items.seats)
        log_odds = said[:, 0].gather(0, seats.clamp(min=0).ravel()).view_as(seats)
        chances = pad(log_odds.masked_fill(seats < 0, -torch.inf), (0, 1)).softmax(1)
        return chances[:, :-1] @ torch.as_tensor(rewards_by_durak(self._rules))
