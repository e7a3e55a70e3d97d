"""`Reader`: whether a model may play by some rules, and its observations there."""

import warnings
from typing import Any

from durak_agents.networks.feature_probe import changed_features
from durak_agents.networks.model import Model
from durak_agents.user_code.code import function_name, users_function
from durak_env import ModelError, Observer, Rules, SettingError, checks


class Reader:
    """`features` and `strict` are as for `NetworkAgent`. With `warn=False`, rules that the model
    was not trained on pass in silence.
    """

    def __init__(self, model: Model, features: Any, strict: bool, warn: bool = True) -> None:
        self._model, self._strict, self._warn = model, checks.flag("strict", strict), warn
        if model.features is not None and features is None:
            raise ModelError(
                f"the model was trained with the features {model.features!r}, and loading never "
                "imports code by itself; name them, as in MODEL:features=file.py:function"
            )
        if model.features is None and features is not None:
            raise SettingError("the model was trained without features; leave that setting out")
        self.features = users_function("features", features)
        self._observers: dict[Rules, Observer] = {}
        self.observer(model.rules[0])

    def observer(self, rules: Rules) -> Observer:
        """What adds the model's features. Raises a `ModelError` if it was made for other rules."""
        if observer := self._observers.get(rules):
            return observer
        model = self._model
        mismatch = model.outside_rules(rules)
        if not model.can_read(rules):
            raise ModelError(f"{mismatch}; play by its rules, or train a model for these")
        if mismatch and self._strict:
            raise ModelError(f"{mismatch}; play by its rules, or allow these: MODEL:strict=false")
        observer = Observer(rules, model.history, self.features)
        if observer.width != model.feature_width:
            raise ModelError(
                f"the model was trained with {model.feature_width} columns of features from "
                f"{model.features!r}, and the given function returns {observer.width}"
            )
        if mismatch and self._warn:
            warnings.warn(f"{mismatch}; it may play badly", stacklevel=1)
        return self._observers.setdefault(rules, observer)


def require_own_features(model: Model, features: Any, trusted: bool) -> None:
    """Refuse `features` that are not those of `model`, unless `trusted`."""
    if model.features is None or features is None:
        return
    given = function_name(features)
    if change := changed_features(model, users_function("features", features)):
        mismatch = (
            f"the features {given} differ in {change} from {model.features} as {model} "
            "was trained with it"
        )
        if not trusted:
            raise ModelError(
                f"{mismatch}; restore the function or, to play with it as it is, add "
                "--trust-agents, or the model's setting trust_agents=true"
            )
        warnings.warn(mismatch, stacklevel=1)
    # A file from release 0.2 or before has only the name to go by.
    if not model.feature_probe and given.rpartition(":")[2] != model.features.rpartition(":")[2]:
        mismatch = f"{model} was trained with the features {model.features}, not {given}"
        warnings.warn(f"{mismatch}; unless they are the same, it plays badly", stacklevel=1)
