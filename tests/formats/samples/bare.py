"""The network of the algorithms' runs, whose checkpoints hold several copies of it."""

from torch import nn


class Network(nn.Module):
    def __init__(self, layout):
        super().__init__()
        rules = layout.rules
        self.body, self.judge = nn.Linear(rules.deck, 1), nn.Linear(rules.deck, rules.players)
        self.head = nn.Linear(1, rules.num_actions)

    def forward(self, inputs):
        return {"logits": self.head(self.body(inputs["hand"]).tanh())}

    def critic(self, inputs, hidden):
        return self.judge(hidden["other_hands"][:, 0])
