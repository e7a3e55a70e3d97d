"""`CardBackend`: the forward pass of the network over cards, without torch."""

import functools

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.cards import tower
from durak_agents.networks.cards.items import items_of, moves_of
from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.networks.model import HEADS, Model
from durak_agents.networks.observed import Observed
from durak_env import Rules

BELIEF = slice(6, 11)  # of the policy's output for a seat: how much it leans to each trait


@functools.lru_cache(maxsize=256)
def card_traits(rules: Rules) -> Floats:
    """(trump suit, traits, card). A card's log-odds of lying with a seat are a sum of them."""
    suits, ranks = np.divmod(np.arange(rules.deck), rules.ranks)
    is_trump = suits == np.arange(rules.suits)[:, None]
    height = 2 * (ranks + 0.5) / rules.ranks - 1
    plain = ~is_trump * height
    traits = [np.ones_like(plain), is_trump, is_trump * height, plain, plain * height]
    return np.stack(traits, axis=1, dtype=np.float32)


@functools.lru_cache(maxsize=256)
def rewards_by_durak(rules: Rules) -> Floats:
    """(durak, seat): the rewards. They are the same from whichever seat both are counted."""
    return np.array([rules.rewards(durak) for durak in range(rules.players)], np.float32)


class CardBackend:
    heads, at_once = frozenset(HEADS), 512  # A decision has up to 20 kB of features.

    def __init__(self, model: Model) -> None:
        self._policy = tower.weights_of(model.weights, "policy")
        self._judge = tower.weights_of(model.weights, "judge")

    def logits(self, observed: Observed) -> tuple[Floats, Indices, Indices]:
        rules = observed.layout.rules
        items = items_of(rules, observed.observation)
        (item, kind), rows, actions = moves_of(rules, items, observed.action_mask)
        return tower.outputs(self._policy, items)[item, kind], rows, actions

    def values(self, observed: Observed) -> NDArray[np.float64]:
        assert observed.state is not None
        rules = observed.layout.rules
        items = items_of(rules, observed.state, sees_all=True)
        said = tower.outputs(self._judge, items)[items.seats, 0].astype(np.float64)
        odds = np.exp(said.clip(-60, 60)) * (items.seats >= 0)
        return odds / (1 + odds.sum(axis=1, keepdims=True)) @ rewards_by_durak(rules)

    def belief(self, observed: Observed) -> NDArray[np.float64]:
        rules, observations = observed.layout.rules, observed.observation
        items = items_of(rules, observations)
        said = tower.outputs(self._policy, items)
        leanings = said[items.seats, BELIEF] * (items.seats >= 0)[..., None]
        trumps = observations[:, observed.layout["trump"]].argmax(axis=1)
        log_odds = leanings.astype(np.float64) @ card_traits(rules)[trumps]
        odds = np.ones((len(observations), rules.deck, rules.players + 1))
        odds[:, :, :-1] = np.exp(log_odds.clip(-30, 30)).swapaxes(1, 2)
        return odds
