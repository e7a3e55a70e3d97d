"""`FlatBackend`: the forward pass of the flat network, and of SB3's, without torch."""

import functools
import itertools

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.inputs.encoder import Encoded, Floats, Indices
from durak_agents.networks.layer import Layer
from durak_agents.networks.model import HEADS, Model
from durak_agents.networks.observed import Observed


class FlatBackend:
    """Runs the stacks of layers in a model, whose weights are named `stack.0.weight` and so on.

    `trunk` reads the position. Then either `actions` gives a logit for every action, or each
    legal move gets its own: `judge` reads the sum of `context`, from the trunk, and `move`.
    `critic` reads the position and the hidden cards, and gives each seat's expected reward.
    `belief` reads the trunk, and guesses who holds each card.
    """

    at_once = 2**62

    def __init__(self, model: Model) -> None:
        self._tanh = model.activation == "tanh"
        stacks = ("trunk", "actions", "context", "move", "judge", "critic", "belief")
        self._stacks = {stack: _layers(model, stack) for stack in stacks}
        self.heads = frozenset(head for head in HEADS if self._stacks[head])
        self._encoder = functools.cache(model.encoder)

    def logits(self, observed: Observed) -> tuple[Floats, Indices, Indices]:
        encoded = self._encoded(observed)
        return self.scores(encoded), encoded.rows, encoded.actions

    def scores(self, encoded: Encoded) -> Floats:
        """The logit of each legal move."""
        if self._stacks["actions"]:
            return self._on_trunk("actions", encoded.positions)[encoded.rows, encoded.slots]
        joint = self._on_trunk("context", encoded.positions).take(encoded.rows, axis=0)
        joint += self._run("move", encoded.moves)
        return self._run("judge", joint, activate=True).squeeze(axis=1)

    def values(self, observed: Observed) -> Floats:
        assert observed.state is not None
        encoder = self._encoder(observed.layout.rules)
        encoded = self._encoded(observed._replace(action_mask=0 * observed.action_mask))
        inputs = np.concatenate([encoded.positions, encoder.secrets(encoded, observed.state)], 1)
        each = self._run("critic", inputs)[:, : observed.layout.rules.players]
        return each - each.mean(axis=1, keepdims=True)  # Rewards sum to zero.

    def belief(self, observed: Observed) -> NDArray[np.float64]:
        """The stack gives the log-odds, against the talon, of each card with the rival, and then
        with anyone else.
        """
        rules, rows = observed.layout.rules, np.arange(len(observed.action_mask))
        encoded = self._encoded(observed)
        log_odds = self._on_trunk("belief", encoded.positions).astype(np.float64)
        by_place = np.exp(log_odds.clip(-60, 60)).reshape(-1, 2, rules.suits, rules.ranks)
        places = encoded.canonical["suit_at"][:, : rules.suits].argsort(axis=1)
        by_card = by_place.swapaxes(1, 2)[rows[:, None], places].swapaxes(1, 2)
        rival, others = by_card.reshape(len(rows), 2, rules.deck).swapaxes(0, 1)
        odds = np.ones((len(rows), rules.deck, rules.players + 1))
        odds[:, :, :-1] = others[:, :, None]
        odds[rows, :, encoded.canonical["rival"]] = rival
        return odds

    def _encoded(self, observed: Observed) -> Encoded:
        encoder = self._encoder(observed.layout.rules)
        return encoder.encode(observed.observation, observed.action_mask, observed.tokens)

    def _on_trunk(self, stack: str, positions: Floats) -> Floats:
        return self._run(stack, self._run("trunk", positions), activate=bool(self._stacks["trunk"]))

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
