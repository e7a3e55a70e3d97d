"""`CardEvaluator`: a model of the network over cards as an `Evaluator`. It needs no torch."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks import choice
from durak_agents.networks.cards import tower
from durak_agents.networks.cards.items import items_of, moves_of
from durak_agents.networks.distinct import distinct_rows
from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.networks.model import Model
from durak_agents.networks.observed import state_layout
from durak_agents.networks.reader import Reader
from durak_env import ModelError, Positions, Rules, View, ViewBatch
from durak_env.pickling import pickled

_AT_ONCE = 512  # decisions; each has up to 20 kB of features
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


@pickled
class CardEvaluator:
    """`features`, `strict` and `warn` are as for `Reader`."""

    needs_history = False

    def __init__(
        self, model: Model, features: Any = None, strict: bool = True, warn: bool = True
    ) -> None:
        self.model, self._reader = model, Reader(model, features, strict, warn)
        try:
            self._policy = tower.weights_of(model.weights, "policy")
            self._judge = tower.weights_of(model.weights, "judge")
        except (KeyError, ValueError):
            raise ModelError(
                "the model is damaged: its weights do not fit its inputs; train again"
            ) from None
        if not model.guides_search:
            vars(self).update(values=None, belief=None)

    def check(self, rules: Rules) -> None:
        """Raise a `ModelError` if the model was made for other rules."""
        self._reader.observer(rules)

    def logits(self, views: ViewBatch) -> tuple[Floats, Indices, Indices]:
        """For each legal move: its logit, its decision and its action."""
        return self._logits(views.rules, views.observation(), views.action_mask())

    def logits_of(self, view: View) -> tuple[Floats, Indices, Indices]:
        """The same for one view, without the cost of making it a batch."""
        return self._logits(view.rules, view.observation()[None], view.action_mask()[None])

    def priors(self, views: ViewBatch) -> NDArray[np.float64]:
        # In a search, many worlds look alike to the seat to play. It is asked once for those.
        observations = views.observation()
        asked, number = distinct_rows(observations)
        priors = np.zeros((len(asked), views.rules.num_actions))
        masks = views.action_mask().take(asked, 0)
        choice.spread(*self._logits(views.rules, observations.take(asked, 0), masks), priors)
        return priors.take(number, 0)

    def values(self, positions: Positions) -> Floats:
        rules, values = positions.rules, positions.rewards
        self.check(rules)
        going, states, movers = (
            np.flatnonzero(~positions.is_over),
            positions.state(),
            positions.to_play,
        )
        for first in range(0, len(going), _AT_ONCE):
            rows = going[first : first + _AT_ONCE]
            items = items_of(rules, states[rows], sees_all=True)
            said = tower.outputs(self._judge, items)[items.seats, 0].astype(np.float64)
            odds = np.exp(said.clip(-60, 60)) * (items.seats >= 0)
            steps = (np.arange(rules.players) - movers[rows, None]) % rules.players
            chances = np.take_along_axis(odds, steps, 1) / (1 + odds.sum(axis=1, keepdims=True))
            values[rows] = chances @ rewards_by_durak(rules)
        return values

    def belief(self, views: ViewBatch) -> NDArray[np.float64]:
        rules, observations = views.rules, views.observation()
        self.check(rules)
        odds = np.ones((len(views), rules.deck, rules.players + 1))
        trumps = observations[:, state_layout(rules)["trump"]].argmax(axis=1)
        for first in range(0, len(views), _AT_ONCE):
            rows = slice(first, first + _AT_ONCE)
            items = items_of(rules, observations[rows])
            steps = (np.arange(rules.players) - views.seats[rows, None]) % rules.players
            seats = np.take_along_axis(items.seats, steps, axis=1)
            leanings = tower.outputs(self._policy, items)[seats, BELIEF] * (seats >= 0)[..., None]
            log_odds = leanings.astype(np.float64) @ card_traits(rules)[trumps[rows]]
            odds[rows, :, :-1] = np.exp(log_odds.clip(-30, 30)).swapaxes(1, 2)
        return odds

    def _logits(
        self, rules: Rules, observations: NDArray[np.int8], masks: NDArray[np.int8]
    ) -> tuple[Floats, Indices, Indices]:
        self.check(rules)
        parts = []
        for first in range(0, max(len(masks), 1), _AT_ONCE):
            items = items_of(rules, observations[first : first + _AT_ONCE])
            (item, kind), rows, actions = moves_of(rules, items, masks[first : first + _AT_ONCE])
            parts.append((tower.outputs(self._policy, items)[item, kind], first + rows, actions))
        joined = map(np.concatenate, zip(*parts, strict=True))
        logits, rows, actions = joined if len(parts) > 1 else parts[0]
        if not np.isfinite(logits).all():
            raise ModelError("the network gave NaN or infinity for a legal move; train it again")
        return logits, rows, actions
