"""`FieldEvaluator`: a user's network as an `Evaluator`, from its ONNX graph or as a module."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks import choice
from durak_agents.networks.distinct import distinct_rows
from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.networks.model import Model
from durak_agents.networks.observed import Observed, legal_moves, sample, tokens_of
from durak_agents.networks.onnx_network import OnnxNetwork
from durak_agents.networks.reader import Reader
from durak_env import Layout, MissingExtraError, ModelError, Positions, Rules, View, ViewBatch
from durak_env.pickling import pickled

_AT_ONCE = 256  # decisions; attention over long histories takes much memory
_LEAST_LOG_ODDS = -30.0


@pickled
class FieldEvaluator:
    """It has `values` only if the network has a critic, and `belief` only if it returns one.

    `features`, `strict` and `network` are as for `NetworkAgent`.
    """

    def __init__(self, model: Model, features: Any, strict: bool, network: Any) -> None:
        self.model, self.needs_history = model, bool(model.reads_tokens)
        self._reader = reader = Reader(model, features, strict)
        if network is None:
            self._network: Any = OnnxNetwork(model)
        else:
            try:
                from durak_agents.networks.torch_network import TorchNetwork
            except ImportError as error:
                raise MissingExtraError.naming("train", "a network's own class") from error
            self._network = TorchNetwork.of(model, network, reader.features)
        layout = Layout(model.rules[0], model.history)
        self._logits(sample(layout, reader.features, model.reads_tokens, games=2, steps=1))

    def check(self, rules: Rules) -> None:
        """Raise a `ModelError` if the model was made for other rules."""
        self._reader.observer(rules)

    def logits(self, views: ViewBatch) -> tuple[Floats, Indices, Indices]:
        """For each legal move: its logit, its decision and its action."""
        return self._logits(self._extended(self._seen(views)))

    def logits_of(self, view: View) -> tuple[Floats, Indices, Indices]:
        return self.logits(ViewBatch.of([view]))

    def priors(self, views: ViewBatch) -> NDArray[np.float64]:
        seen = self._seen(views)
        tokens = [] if seen.tokens is None else [seen.tokens.reshape(-1, seen.tokens.shape[1] * 4)]
        asked, number = distinct_rows(np.hstack([seen.observation, *tokens]))
        priors = np.zeros((len(asked), views.rules.num_actions))
        choice.spread(*self._logits(self._extended(seen.take(asked))), priors)
        return priors[number]

    @property
    def values(self) -> Any:
        return self._values if self._offers("values") else None

    @property
    def belief(self) -> Any:
        return self._belief if self._offers("belief") else None

    def _offers(self, output: str) -> bool:
        return output in self._network.outputs and self.model.guides_search

    def _logits(self, observed: Observed) -> tuple[Floats, Indices, Indices]:
        rows, actions = legal_moves(observed.action_mask)
        logits = self._forward("logits", observed, observed.action_mask.shape[1])[rows, actions]
        if not np.isfinite(logits).all():
            raise ModelError("the network gave NaN or infinity for a legal move; train it again")
        return logits, rows, actions

    def _values(self, positions: Positions) -> Floats:
        players, values = positions.rules.players, positions.rewards
        going = ~positions.is_over
        observed = self._seen(positions)._replace(state=positions.state())
        if going.any():
            observed = self._extended(observed.take(going))
            each = _in_parts(self._network.critic, observed, "values", (players,))
            each -= each.mean(axis=1, keepdims=True)  # Rewards sum to zero.
            steps = (np.arange(players) - positions.to_play[going, None]) % players
            values[going] = np.take_along_axis(each, steps, axis=1)
        return values

    def _belief(self, views: ViewBatch) -> NDArray[np.float64]:
        deck, players = views.rules.deck, views.rules.players
        logits = self._forward("belief", self._extended(self._seen(views)), deck, players + 1)
        # Nothing trains the observer's own column, or the cards that it has seen.
        logits = np.nan_to_num(logits).astype(np.float64)
        logits -= logits[..., 1:].max(axis=2, keepdims=True)
        logits[..., 0] = _LEAST_LOG_ODDS
        holders = np.full((len(views), players + 1), players)
        holders[:, :-1] = (np.arange(players) - views.seats[:, None]) % players
        odds = np.exp(np.take_along_axis(logits, holders[:, None], axis=2).clip(_LEAST_LOG_ODDS))
        return odds / odds.sum(axis=2, keepdims=True)

    def _seen(self, source: ViewBatch | Positions) -> Observed:
        layout = self._reader.observer(source.rules).layout
        tokens = tokens_of(source, self.model.reads_tokens)
        return Observed(layout, source.observation(layout.history), source.action_mask(), *tokens)

    def _extended(self, seen: Observed) -> Observed:
        observer = self._reader.observer(seen.layout.rules)
        return seen._replace(observation=observer.extend(seen.observation))

    def _forward(self, name: str, observed: Observed, *shape: int) -> Floats:
        return _in_parts(lambda part: self._network.forward(part).get(name), observed, name, shape)


def _in_parts(
    run: Callable[[Observed], Any], observed: Observed, name: str, shape: tuple[int, ...]
) -> Floats:
    found = np.empty((len(observed.action_mask), *shape), np.float32)
    for first in range(0, len(found), _AT_ONCE):
        rows = slice(first, first + _AT_ONCE)
        part, expected = run(observed.take(rows)), found[rows].shape
        if not (isinstance(part, np.ndarray) and part.dtype.kind == "f" and part.shape == expected):
            raise ModelError(f"the model is damaged: it gives no {name} of the shape {expected}")
        found[rows] = part
    return found
