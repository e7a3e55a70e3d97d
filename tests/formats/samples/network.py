"""The network of `network-run`."""

import torch
from torch import nn


class Network(nn.Module):
    reads_tokens = 12

    def __init__(self, layout, units):
        super().__init__()
        self.body, self.token = nn.Linear(layout.size, units), nn.Embedding(15, units, 0)
        self.heads = nn.Linear(units, 39 + 12 * 3 + 1)
        self.judge = nn.Linear(24, 2)

    def forward(self, inputs):
        read = self.body(inputs["observation"]) + self.token(inputs["tokens"][..., 2]).sum(1) / 4
        logits, belief, value = self.heads(read.tanh()).split([39, 36, 1], dim=1)
        return {"logits": logits, "belief": belief.unflatten(1, (12, 3)), "value": value[:, 0]}

    def critic(self, inputs, hidden):
        return self.judge(torch.cat([inputs["hand"], hidden["other_hands"][:, 0]], dim=1))
