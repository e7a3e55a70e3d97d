"""`Network`: a model's forward pass, without torch."""

import itertools

import numpy as np

from durak_agents.networks.inputs.encoder import Decisions, Floats
from durak_agents.networks.layer import Layer
from durak_agents.networks.model import Model
from durak_env import ModelError
from durak_env.pickling import pickled


@pickled
class Network:
    """Runs the stacks of layers in a model, whose weights are named `stack.0.weight` and so on.

    `trunk` reads the position. Then either `actions` gives a logit for every action, or each
    legal move gets its own: `judge` reads the sum of `context`, from the trunk, and `move`.
    `critic` reads the position and the hidden cards, and gives each seat's expected reward.
    `belief` reads the trunk, and guesses who holds each card.
    """

    def __init__(self, model: Model) -> None:
        self._tanh = model.activation == "tanh"
        stacks = ("trunk", "actions", "context", "move", "judge", "critic", "belief")
        self._stacks = {stack: _layers(model, stack) for stack in stacks}

    def has(self, stack: str) -> bool:
        return bool(self._stacks[stack])

    def logits(self, decisions: Decisions) -> Floats:
        """One for each legal move."""
        if self._stacks["actions"]:
            return self._on_trunk("actions", decisions.positions)[decisions.rows, decisions.slots]
        joint = self._on_trunk("context", decisions.positions).take(decisions.rows, axis=0)
        joint += self._run("move", decisions.moves)
        return self._run("judge", joint, activate=True).squeeze(axis=1)

    def values(self, positions: Floats, secrets: Floats) -> Floats:
        """(games, 8): the critic's estimates for the seats clockwise from the one to play."""
        if not self._stacks["critic"]:
            raise ModelError("only a self-play model has a critic that sees the hidden cards")
        return self._run("critic", np.concatenate([positions, secrets], axis=1))

    def belief(self, positions: Floats) -> Floats:
        """The log-odds, against the talon, of each card with the rival; then with anyone else."""
        return self._on_trunk("belief", positions)

    def _on_trunk(self, stack: str, positions: Floats) -> Floats:
        return self._run(stack, self._run("trunk", positions), activate=self.has("trunk"))

    def _run(self, stack: str, values: Floats, activate: bool = False) -> Floats:
        """The activation comes between the layers and, if `activate`, before the first."""
        for layer in self._stacks[stack]:
            if activate and self._tanh:
                values = layer(np.tanh(values, out=values))
            else:
                values = layer(values, activate)
            activate = True
        return values


def _layers(model: Model, stack: str) -> list[Layer]:
    sparse = model.activation == "relu"
    names = (f"{stack}.{depth}" for depth in itertools.count())
    return [
        Layer(model.weights[f"{name}.weight"], model.weights[f"{name}.bias"], sparse)
        for name in itertools.takewhile(lambda name: f"{name}.weight" in model.weights, names)
    ]
