"""`FlatBackend`: the forward pass of the flat network, and of SB3's, without torch."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.inputs.encoder import Encoded, Floats, Indices
from durak_agents.networks.layer import Layer
from durak_agents.networks.model import HEADS, Model
from durak_agents.networks.observed import Observed
from durak_env import Rules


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
        rules, encoded = observed.layout.rules, self._encoded(observed)
        log_odds = self._on_trunk("belief", encoded.positions).astype(np.float64)
        odds = np.ones((len(log_odds), rules.deck, rules.players + 1))
        odds[:, :, :-1] = by_card_and_seat(np.exp(log_odds.clip(-60, 60)), encoded, rules)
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


def by_card_and_seat(belief: Any, encoded: Encoded, rules: Rules) -> Any:
    """(decisions, deck, players), from an array or a tensor laid out as the stack `belief` gives.

    That is each card's log-odds, against the talon, of lying with the rival and then with anyone
    else, with the suits in the standard order.
    """
    rows = np.arange(len(belief))[:, None, None]
    is_other = encoded.canonical["rival"][:, None] != np.arange(rules.players)
    places = encoded.canonical["suit_at"][:, : rules.suits].argsort(axis=1)
    by_place = belief.reshape(len(belief), 2, rules.suits, rules.ranks)
    by_seat = by_place[rows, is_other[..., None].astype(int), places[:, None]]
    return by_seat.reshape(-1, rules.players, rules.deck).swapaxes(1, 2)


def _layers(model: Model, stack: str) -> list[Layer]:
    sparse = model.activation == "relu"
    return [
        Layer(model.weights[f"{name}.weight"], model.weights[f"{name}.bias"], sparse)
        for name in model.layer_names(stack)
    ]
