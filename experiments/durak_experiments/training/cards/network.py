"""`CardNetwork`: the network of `net-v3`, written to the contract."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from durak_agents.networks.cards import tower
from durak_agents.networks.cards.evaluator import BELIEF, card_traits, rewards_by_durak
from durak_agents.networks.cards.items import Items, items_of, moves_of
from durak_agents.networks.cards.lanes import LANES
from durak_agents.networks.contract import Inputs
from durak_env import Layout, SettingError, checks
from durak_experiments.training.cards.gradient import CompiledTower
from durak_experiments.training.cards.plain import plain_tower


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
        # Once it has freed so large a block, glibc stops giving back the memory of every pass,
        # only to fault it in again for the next. That would take a fifth of the time.
        np.empty(30 * 2**20, np.uint8)
        self.policy, self.judge = Tower(width, depth), Tower(width, depth)

    def forward(self, inputs: Inputs) -> dict[str, Tensor]:
        rules, mask = inputs.layout.rules, inputs["action_mask"]
        items = items_of(rules, _bytes(inputs["observation"]))
        (item, kind), rows, actions = moves_of(rules, items, _bytes(mask))
        said = self.policy(items)
        spoken, places = (
            torch.as_tensor(index, device=mask.device)
            for index in (item * said.shape[1] + kind, rows * mask.shape[1] + actions)
        )
        logits = said.new_zeros(mask.numel()).scatter_(0, places, said.ravel().gather(0, spoken))
        if not self.training:  # The trainers read the belief only while they learn.
            return {"logits": logits.view_as(mask)}
        seats = torch.as_tensor(items.seats, device=mask.device)
        leanings = said[:, BELIEF].index_select(0, seats.clamp(min=0).ravel())
        traits = torch.as_tensor(card_traits(rules), device=mask.device)[inputs["trump"].argmax(1)]
        by_seat = leanings.view(*seats.shape, -1) @ traits
        by_seat = by_seat.masked_fill((inputs["hand_sizes"] == 0)[..., None], -30)
        return {"logits": logits.view_as(mask), "belief": pad(by_seat, (0, 0, 0, 1)).mT}

    def critic(self, inputs: Inputs, hidden: Mapping[str, Tensor]) -> Tensor:
        """Each seat's item gives its odds of ending as the durak, against a draw's odds of 1."""
        rules, device = inputs.layout.rules, hidden["state"].device
        items = items_of(rules, _bytes(hidden["state"]), sees_all=True)
        seats = torch.as_tensor(items.seats, device=device)
        log_odds = self.judge(items)[:, 0].gather(0, seats.clamp(min=0).ravel()).view_as(seats)
        chances = pad(log_odds.masked_fill(seats < 0, -torch.inf), (0, 1)).softmax(1)
        return chances[:, :-1] @ torch.as_tensor(rewards_by_durak(rules), device=device)


def _bytes(tensor: Tensor) -> Any:
    return np.ascontiguousarray(tensor.to(torch.int8).cpu().numpy())
