"""`NetworkEvaluator`: any trained model as an `Evaluator`, over the back end of its kind."""

import warnings
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks import choice
from durak_agents.networks.cards.backend import CardBackend
from durak_agents.networks.distinct import distinct_rows
from durak_agents.networks.fields import FieldBackend
from durak_agents.networks.flat import FlatBackend
from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.networks.model import CARDS, FIELDS, Model
from durak_agents.networks.observed import Observed, sample, tokens_of
from durak_agents.user_code.code import function_name, users_function
from durak_env import (
    Layout,
    ModelError,
    Observer,
    Positions,
    Rules,
    SettingError,
    View,
    ViewBatch,
    checks,
)
from durak_env.pickling import pickled

Logits = tuple[Floats, Indices, Indices]  # for each legal move: its logit, decision and action


class Backend(Protocol):
    """A network on the arrays of one table. Seats count clockwise from the observer."""

    heads: frozenset[str]  # of "critic" and "belief"
    at_once: int  # the most decisions that it is given in a call

    def logits(self, observed: Observed) -> Logits:
        """Decision by decision. Of equal moves, the one that is listed first is played."""
        ...

    def values(self, observed: Observed) -> NDArray[Any]:
        """(decisions, players): the critic's estimates, from the `state`."""
        ...

    def belief(self, observed: Observed) -> NDArray[np.float64]:
        """(decisions, deck, players + 1): each card's odds for each seat, and for the talon."""
        ...


@pickled
class NetworkEvaluator:
    """Its `values` and `belief` are None unless the model has those heads, and has trained them.

    `features`, `strict` and `network` are as for `NetworkAgent`. With `warn=False`, rules that the
    model was not trained on pass in silence.
    """

    def __init__(
        self,
        model: Model,
        features: Any = None,
        strict: bool = True,
        network: Any = None,
        warn: bool = True,
    ) -> None:
        if model.features is not None and features is None:
            raise ModelError(
                f"the model was trained with the features {model.features!r}, and loading never "
                "imports code by itself; name them, as in MODEL:features=file.py:function"
            )
        if model.features is None and features is not None:
            raise SettingError("the model was trained without features; leave that setting out")
        if model.encoding != FIELDS and network is not None:
            raise SettingError("the model has a built-in network; leave the setting network out")
        self.model, self.needs_history = model, bool(model.reads_tokens)
        self._features = users_function("features", features)
        self._strict, self._warn = checks.flag("strict", strict), warn
        self._observers: dict[Rules, Observer] = {}
        self.check(model.rules[0])
        if model.features is not None and not model.feature_probe:  # Older files have only a name.
            given = function_name(features)
            if given.rpartition(":")[2] != model.features.rpartition(":")[2]:
                mismatch = f"{model} was trained with the features {model.features}, not {given}"
                warnings.warn(f"{mismatch}; unless they are the same, it plays badly", stacklevel=1)
        self._backend = _backend(model, network, self._features)
        for head, method in (("critic", "values"), ("belief", "belief")):
            if head not in self._backend.heads or head not in model.heads:
                setattr(self, method, None)

    def check(self, rules: Rules) -> None:
        """Raise a `ModelError` if the model was made for other rules."""
        self._observer(rules)

    def logits(self, views: View | ViewBatch) -> Logits:
        return self._logits(self._seen(views))

    def priors(self, views: ViewBatch) -> NDArray[np.float64]:
        # In a search, many worlds look alike to the seat to play. It is asked once for those.
        seen = self._seen(views)
        if seen.tokens is None:
            asked, number = distinct_rows(seen.observation)
            seen = Observed(
                seen.layout, seen.observation.take(asked, 0), seen.action_mask.take(asked, 0)
            )
        else:
            tokens = seen.tokens.reshape(len(views), 4 * seen.tokens.shape[1])
            asked, number = distinct_rows(np.hstack([seen.observation, tokens]))
            seen = seen.take(asked)
        priors = np.zeros((len(asked), views.rules.num_actions))
        choice.spread(*self._logits(seen), priors)
        return priors.take(number, 0)

    def values(self, positions: Positions) -> Floats:
        values, going = positions.rewards, ~positions.is_over
        seen = self._seen(positions)._replace(state=positions.state())
        if going.any():
            parts = self._in_parts(self._backend.values, seen if going.all() else seen.take(going))
            steps = _steps_from(positions.to_play[going], positions.rules.players)
            values[going] = np.concatenate(parts)[np.arange(len(steps))[:, None], steps]
        return values

    def belief(self, views: ViewBatch) -> NDArray[np.float64]:
        odds = np.concatenate(self._in_parts(self._backend.belief, self._seen(views)))
        steps = _steps_from(views.seats, views.rules.players)
        odds[..., :-1] = np.take_along_axis(odds, steps[:, None], axis=2)
        return odds

    def _seen(self, source: View | ViewBatch | Positions) -> Observed:
        """Without the user's features, which are computed only for what the network is asked."""
        layout = self._observer(source.rules).layout
        if isinstance(source, View):
            if not self.needs_history:  # Making it a batch would take as long as the network does.
                observation = source.observation(layout.history)
                return Observed(layout, observation[None], source.action_mask()[None])
            source = ViewBatch.of([source])
        tokens = tokens_of(source, self.model.reads_tokens)
        return Observed(layout, source.observation(layout.history), source.action_mask(), *tokens)

    def _logits(self, seen: Observed) -> Logits:
        (logits, rows, actions), *others = parts = self._in_parts(self._backend.logits, seen)
        if others:
            for k, (_, own, _) in enumerate(parts):
                own += k * self._backend.at_once
            logits, rows, actions = map(np.concatenate, zip(*parts, strict=True))
        if not np.isfinite(logits).all():
            raise ModelError("the network gave NaN or infinity for a legal move; train it again")
        return logits, rows, actions

    def _in_parts(self, ask: Callable[[Observed], Any], seen: Observed) -> list[Any]:
        if self._features is not None:
            observer = self._observer(seen.layout.rules)
            seen = seen._replace(observation=observer.extend(seen.observation))
        count, size = len(seen.action_mask), self._backend.at_once
        if count <= size:
            return [ask(seen)]
        return [ask(seen.take(slice(first, first + size))) for first in range(0, count, size)]

    def _observer(self, rules: Rules) -> Observer:
        if observer := self._observers.get(rules):
            return observer
        model = self.model
        mismatch = model.outside_rules(rules)
        if not model.can_read(rules):
            raise ModelError(f"{mismatch}; play by its rules, or train a model for these")
        if mismatch and self._strict:
            raise ModelError(f"{mismatch}; play by its rules, or allow these: MODEL:strict=false")
        observer = Observer(rules, model.history, self._features)
        if observer.width != model.feature_width:
            raise ModelError(
                f"the model was trained with {model.feature_width} columns of features from "
                f"{model.features!r}, and the given function returns {observer.width}"
            )
        if mismatch and self._warn:
            warnings.warn(f"{mismatch}; it may play badly", stacklevel=1)
        return self._observers.setdefault(rules, observer)

    def __reduce__(self) -> tuple[Any, ...]:
        module = getattr(self._backend, "module", None)
        return NetworkEvaluator, (self.model, self._features, self._strict, module, self._warn)

    def __deepcopy__(self, memo: dict[int, Any]) -> "NetworkEvaluator":
        """Each seat's copy shares the network, which keeps no state and can be large."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin


def _backend(model: Model, network: Any, features: Any) -> Backend:
    """The one for `model`, once it has answered for some decisions."""
    if model.encoding != FIELDS:
        return built_in_backend(model)
    layout = Layout(model.rules[0], model.history)
    backend = FieldBackend(model, network, features)
    backend.logits(sample(layout, features, model.reads_tokens, games=2, steps=1))
    return backend


def built_in_backend(model: Model) -> Backend:
    """Raises a `ModelError` unless the weights fit the inputs, and each other."""
    trial = sample(Layout(model.rules[0], model.history), None, model.reads_tokens, 2, steps=1)
    if model.feature_width:
        features = np.zeros((2, model.feature_width), np.float32)
        trial = trial._replace(observation=np.hstack([trial.observation, features]))
    try:
        ours: Backend = CardBackend(model) if model.encoding == CARDS else FlatBackend(model)
        logits, rows, _ = ours.logits(trial)
        if logits.shape == rows.shape:
            return ours
    except (LookupError, ValueError):
        pass
    raise ModelError("the model is damaged: its weights do not fit its inputs; train again")


def _steps_from(seats: Indices, players: int) -> Indices:
    """(decisions, players): how far clockwise each seat is from that one."""
    return (np.arange(players) - seats[:, None]) % players
