"""`ModelEvaluator`: a trained model as an `Evaluator`. It needs no torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks import choice
from durak_agents.networks.distinct import distinct_rows
from durak_agents.networks.inputs.encoder import Decisions, Encoder, Floats, Indices
from durak_agents.networks.model import Model
from durak_agents.networks.network import Network
from durak_agents.networks.reader import Reader
from durak_env import Game, ModelError, Observer, Positions, Rules, View, ViewBatch
from durak_env.pickling import pickled


@pickled
class ModelEvaluator:
    """It has `values` and `belief` only if the model has those heads.

    `features`, `strict` and `warn` are as for `Reader`.
    """

    needs_history = False

    def __init__(
        self, model: Model, features: Any = None, strict: bool = True, warn: bool = True
    ) -> None:
        self.model, self._reader = model, Reader(model, features, strict, warn)
        self._tables: dict[Rules, tuple[Observer, Encoder]] = {}
        self._check_shapes()

    def _check_shapes(self) -> None:
        game = Game(self.model.rules[0], seed=0)
        decisions = self.decisions(ViewBatch.of([game.view(game.to_play)]))
        try:
            self.network = Network(self.model)
            fits = self.network.logits(decisions).shape == decisions.rows.shape
        except (KeyError, IndexError, ValueError):
            fits = False
        if not fits:
            raise ModelError("the model is damaged: its weights do not fit its inputs; train again")

    def check(self, rules: Rules) -> None:
        """Raise a `ModelError` if the model was made for other rules."""
        self._table(rules)

    def _table(self, rules: Rules) -> tuple[Observer, Encoder]:
        if table := self._tables.get(rules):
            return table
        table = self._reader.observer(rules), self.model.encoder(rules)
        return self._tables.setdefault(rules, table)

    def encode(self, rules: Rules, observations: NDArray[Any], masks: NDArray[Any]) -> Decisions:
        """The network's inputs, from observations with the model's `history`."""
        observer, encoder = self._table(rules)
        return encoder.encode(observer.extend(observations), masks)

    def decisions(self, views: ViewBatch) -> Decisions:
        return self.encode(views.rules, views.observation(self.model.history), views.action_mask())

    def logits(self, views: ViewBatch) -> tuple[Floats, Indices, Indices]:
        """For each legal move: its logit, its decision and its action."""
        decisions = self.decisions(views)
        return self.network.logits(decisions), decisions.rows, decisions.actions

    def logits_of(self, view: View) -> tuple[Floats, Indices, Indices]:
        """The same for one view, without the cost of making it a batch."""
        observation = view.observation(self.model.history)
        decisions = self.encode(view.rules, observation[None], view.action_mask()[None])
        return self.network.logits(decisions), decisions.rows, decisions.actions

    def priors(self, views: ViewBatch) -> NDArray[np.float64]:
        # In a search, many worlds look alike to the seat to play. It is asked once for those.
        observations = views.observation(self.model.history)
        asked, number = distinct_rows(observations)
        decisions = self.encode(
            views.rules, observations.take(asked, 0), views.action_mask().take(asked, 0)
        )
        priors = np.zeros((len(asked), views.rules.num_actions))
        choice.spread(self.network.logits(decisions), decisions.rows, decisions.actions, priors)
        return priors.take(number, 0)

    @property
    def values(self) -> Any:
        return self._values if self.network.has("critic") and self.model.guides_search else None

    @property
    def belief(self) -> Any:
        return self._belief if self.network.has("belief") and self.model.guides_search else None

    def _values(self, positions: Positions) -> Floats:
        rules, players = positions.rules, positions.rules.players
        no_moves = np.zeros((len(positions), rules.num_actions), np.int8)
        decisions = self.encode(rules, positions.observation(self.model.history), no_moves)
        state = positions.state()
        secrets = self._table(rules)[1].secrets(decisions, state)
        each = self.network.values(decisions.positions, secrets)[:, :players]
        each -= each.mean(axis=1, keepdims=True)  # Rewards sum to zero.
        steps = (np.arange(players) - positions.to_play[:, None]) % players
        found = each[np.arange(len(each))[:, None], steps]
        return np.where(positions.is_over[:, None], positions.rewards, found)

    def _belief(self, views: ViewBatch) -> NDArray[np.float64]:
        rules, decisions, rows = views.rules, self.decisions(views), np.arange(len(views))
        log_odds = self.network.belief(decisions.positions).astype(np.float64)
        by_place = np.exp(log_odds.clip(-60, 60)).reshape(-1, 2, rules.suits, rules.ranks)
        places = decisions.sights["suit_at"][:, : rules.suits].argsort(axis=1)
        by_card = by_place.swapaxes(1, 2)[rows[:, None], places].swapaxes(1, 2)
        rival, others = by_card.reshape(len(views), 2, rules.deck).swapaxes(0, 1)
        odds = np.ones((len(views), rules.deck, rules.players + 1))
        odds[:, :, :-1] = others[:, :, None]
        odds[rows, :, (views.seats + decisions.sights["rival"]) % rules.players] = rival
        return odds
