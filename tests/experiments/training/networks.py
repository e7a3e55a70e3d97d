"""Small networks that keep the contract, as users would write them."""

import torch
from torch import nn


class Flat(nn.Module):
    """Logits alone, from the flat observation and any features."""

    def __init__(self, layout, units=8, scale=1.0):
        super().__init__()
        self.scale = scale
        self.body = nn.Sequential(nn.LazyLinear(units), nn.BatchNorm1d(units), nn.Dropout(0.1))
        self.head = nn.Linear(units, layout.rules.num_actions)

    def forward(self, inputs):
        return self.scale * self.head(self.body(inputs["observation"]).tanh())


class Cards(nn.Module):
    """For any deck and table: each card's moves by its rank and suit. It returns a value."""

    def __init__(self, layout):
        super().__init__()
        self.card, self.other = nn.Linear(3, 3), nn.Linear(3, 4)

    def forward(self, inputs):
        hand, trump = inputs["hand"], inputs["trump"]
        ranks = hand.shape[1] // trump.shape[1]
        height = torch.linspace(0, 1, ranks).repeat(trump.shape[1]).expand_as(hand)
        is_trump = trump[..., None].expand(-1, -1, ranks).flatten(1)
        facts = torch.stack([height, is_trump, hand], dim=2)
        other = self.other((facts * hand[..., None]).sum(1) / 6)
        logits = torch.cat([self.card(facts).transpose(1, 2).flatten(1), other[:, :3]], dim=1)
        return {
            "logits": logits.masked_fill(~inputs["action_mask"], -torch.inf),
            "value": other[:, 3],
        }


class Everything(Cards):
    """Also reads tokens, and has a belief and a critic."""

    reads_tokens = True

    def __init__(self, layout):
        super().__init__(layout)
        self.weight = nn.Parameter(torch.tensor([0.5, -0.5, 0.25]))

    def forward(self, inputs):
        said = super().forward(inputs)
        ranks = inputs["tokens"][..., 2].sum(1) / inputs["token_lengths"]
        said["logits"][:, -2] += ranks * self.weight[0] / 10  # for taking
        holders = torch.cat([inputs["hand_sizes"], inputs["talon_size"][:, None]], dim=1)
        belief = (self.weight[1] * holders)[:, None].expand(-1, inputs["hand"].shape[1], -1)
        return said | {"belief": belief}

    def critic(self, inputs, hidden):
        hands = torch.cat([inputs["hand"][:, None], hidden["other_hands"]], dim=1)
        return self.weight[2] * (hands * torch.linspace(0, 1, hands.shape[2])).sum(2)
