"""`CardNetwork`: the network of `net-v3`, written to the contract."""

from collections.abc import Mapping
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from durak_agents.networks.cards import tower
from durak_agents.networks.cards.backend import BELIEF, card_traits, rewards_by_durak
from durak_agents.networks.cards.items import Items, items_of, moves_of
from durak_agents.networks.cards.simd import LANES
from durak_agents.networks.modules.contract import Inputs
from durak_agents.networks.modules.heads import Heads, observed_in, scattered
from durak_agents.networks.modules.plain_tower import plain_tower
from durak_agents.networks.modules.tower_gradient import CompiledTower
from durak_agents.networks.observed import Observed, state_layout
from durak_env import Layout, SettingError, checks


class Tower(nn.Module):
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
        if not weights.embed.is_cpu:
            return plain_tower(items, weights)
        if torch.is_grad_enabled():
            return CompiledTower.apply(items, *weights)
        arrays = tower.Weights(*(weight.detach().numpy() for weight in weights))
        return torch.from_numpy(tower.outputs(arrays, items))


class CardNetwork(nn.Module):
    """Two towers over the live cards and the seats: the policy, and a critic that sees all hands.

    No weight depends on the `layout`, so it plays any deck at any table.
    """

    def __init__(self, layout: Layout, width: int = 32, depth: int = 6) -> None:
        super().__init__()
        if checks.integer("width", width, LANES, 1024) % LANES:
            raise SettingError(f"width must be a multiple of {LANES}, not {width}")
        checks.integer("depth", depth, 1, 64)
        self.policy, self.judge = Tower(width, depth), Tower(width, depth)

    def heads(self, observed: Observed) -> "_CardHeads":
        return _CardHeads(self, observed)

    def forward(self, inputs: Inputs) -> dict[str, Tensor]:
        heads = self.heads(observed_in(inputs))
        return {"logits": heads.logits, "belief": heads.belief}

    def critic(self, inputs: Inputs, hidden: Mapping[str, Tensor]) -> Tensor:
        return self.heads(observed_in(inputs, hidden)).values


class _CardHeads(Heads):
    def __init__(self, network: CardNetwork, observed: Observed) -> None:
        self.observed, self._network, self._rules = observed, network, observed.layout.rules

    @cached_property
    def _policy(self) -> tuple[Items, Tensor]:
        items = items_of(self._rules, self.observed.observation)
        return items, self._network.policy(items)

    @cached_property
    def logits(self) -> Tensor:
        (items, said), mask = self._policy, self.observed.action_mask
        (item, kind), rows, actions = moves_of(self._rules, items, mask)
        spoken = torch.as_tensor(item * said.shape[1] + kind, device=said.device)
        return scattered(said.ravel().gather(0, spoken), rows, actions, mask.shape)

    @cached_property
    def belief(self) -> Tensor:
        (items, said), layout = self._policy, state_layout(self._rules)
        trumps = self.observed.observation[:, layout["trump"]].argmax(axis=1)
        is_empty = self.observed.observation[:, layout["hand_sizes"], None] == 0
        seats, traits, is_empty = (
            torch.as_tensor(array, device=said.device)
            for array in (items.seats, card_traits(self._rules)[trumps], is_empty)
        )
        leanings = said[:, BELIEF].index_select(0, seats.clamp(min=0).ravel())
        by_seat = (leanings.view(*seats.shape, -1) @ traits).masked_fill(is_empty, -30)
        return pad(by_seat, (0, 0, 0, 1)).mT

    @cached_property
    def values(self) -> Tensor:
        """Each seat's item gives its odds of ending as the durak, against a draw's odds of 1."""
        items = items_of(self._rules, self.state, sees_all=True)
        said = self._network.judge(items)
        seats = torch.as_tensor(items.seats, device=said.device)
        log_odds = said[:, 0].gather(0, seats.clamp(min=0).ravel()).view_as(seats)
        chances = pad(log_odds.masked_fill(seats < 0, -torch.inf), (0, 1)).softmax(1)
        return chances[:, :-1] @ torch.as_tensor(rewards_by_durak(self._rules), device=said.device)
