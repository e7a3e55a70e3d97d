"""`CardNetwork`: the network of `net` in plain torch, for reading, hooks, CUDA and export."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from durak_agents.networks.cards.backend import BELIEF, card_traits, rewards_by_durak
from durak_agents.networks.cards.features import FEATURES
from durak_agents.networks.cards.simd import LANES
from durak_agents.networks.cards.tower import MIXED
from durak_agents.networks.modules.card_encoder import CardEncoder, PaddedItems
from durak_agents.networks.modules.contract import Inputs, fields_of
from durak_agents.networks.modules.heads import ILLEGAL
from durak_agents.networks.observed import state_layout
from durak_env import Layout
from durak_env.core import PASS, SHOW

NO_CHANCE = -30.0  # the log-odds of a card lying in an empty hand


class CardLayer(nn.Module):
    """Each item hears from those that the rules relate it to, and adds that to its vector."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.widen = nn.Linear(width, MIXED + width)
        self.narrow = nn.Linear(MIXED + width, width, bias=False)

    def forward(self, vectors: Tensor, items: PaddedItems) -> Tensor:
        widths = [width for width, _ in items.relations]
        *said, own = self.widen(vectors).relu().split([*widths, vectors.shape[2]], 2)
        heard = [relation @ part for (_, relation), part in zip(items.relations, said, strict=True)]
        return vectors + self.narrow(torch.cat([*heard, own], 2)) * items.present


class Tower(nn.Module):
    """`embed`, each of its `layers` and the whole give (decisions, deck + players, width)."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES, width, bias=False)
        self.layers = nn.ModuleList(CardLayer(width) for _ in range(depth))
        self.read = nn.Linear(width, LANES, bias=False)

    def forward(self, items: PaddedItems) -> Tensor:
        vectors = self.embed(items.features)
        for layer in self.layers:
            vectors = layer(vectors, items)
        return vectors


class CardNetwork(nn.Module):
    """Two towers over the cards and the seats: the `policy`, and a `judge` that sees all hands.

    No weight depends on the `layout`, so it plays any deck at any table.
    """

    def __init__(self, layout: Layout | None = None, width: int = 32, depth: int = 6) -> None:
        super().__init__()
        self.encoder = CardEncoder()
        self.policy, self.judge = Tower(width, depth), Tower(width, depth)

    def forward(self, inputs: Inputs) -> dict[str, Tensor]:
        return self.outputs(inputs, self.vectors(inputs))

    def vectors(self, inputs: Inputs) -> Tensor:
        """(decisions, deck + players, width), after the policy's last layer."""
        return self.policy(self.encoder(inputs, inputs.layout.rules))

    def outputs(self, inputs: Inputs, vectors: Tensor) -> dict[str, Tensor]:
        """A card speaks for its moves, and the mover's seat for those that lay none."""
        rules = inputs.layout.rules
        cards, seats = self.policy.read(vectors).split([rules.deck, rules.players], 1)
        logits = torch.cat([cards[..., :SHOW].mT.flatten(1), seats[:, 0, SHOW : PASS + 1]], 1)
        traits = vectors.new_tensor(card_traits(rules))[inputs["trump"].argmax(1)]
        is_empty = inputs["hand_sizes"][..., None] == 0
        by_seat = (seats[..., BELIEF] @ traits).masked_fill(is_empty, NO_CHANCE)
        return {
            "logits": logits.masked_fill(~inputs["action_mask"], ILLEGAL),
            "belief": pad(by_seat.mT, (0, 1)),
        }

    def critic(self, inputs: Inputs, hidden: Mapping[str, Tensor]) -> Tensor:
        """Each seat's item gives its odds of ending as the durak, against a draw's odds of 1."""
        rules = inputs.layout.rules
        fields = fields_of(state_layout(rules), hidden["state"].to(inputs["observation"]))
        seats = self.judge(self.encoder(fields, rules))[:, rules.deck :]
        log_odds = self.judge.read(seats)[..., 0].masked_fill(fields["still_in"] == 0, -torch.inf)
        chances = pad(log_odds, (0, 1)).softmax(1)
        return chances[:, :-1] @ chances.new_tensor(rewards_by_durak(rules))


def unstacked(stored: Mapping[str, Any]) -> dict[str, Tensor]:
    """The state of a `CardNetwork`, as views of the tensors that a model stores."""
    state = {}
    for tower in ("policy", "judge"):
        for name in ("embed", "read"):
            state[f"{tower}.{name}.weight"] = stored[f"{tower}.{name}"].T
        stacks = (stored[f"{tower}.{name}"] for name in ("widen", "bias", "narrow"))
        for number, (widen, bias, narrow) in enumerate(zip(*stacks, strict=True)):
            own = {"widen.weight": widen.T, "widen.bias": bias[0], "narrow.weight": narrow.T}
            state |= {f"{tower}.layers.{number}.{name}": each for name, each in own.items()}
    return state
