"""`Reader`: whether a model may play by some rules, and its observations there."""

import dataclasses
import warnings
from typing import Any

from durak_agents.networks.feature_probe import changed_features
from durak_agents.networks.model import Model
from durak_agents.user_code.code import function_name, users_function
from durak_env import ModelError, Observer, Rules, SettingError, checks
from durak_env.pickling import pickled


@pickled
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
        if model.features is not None and not model.feature_probe:  # Older files have only a name.
            given = function_name(features)
            if given.rpartition(":")[2] != model.features.rpartition(":")[2]:
                mismatch = f"{model} was trained with the features {model.features}, not {given}"
                warnings.warn(f"{mismatch}; unless they are the same, it plays badly", stacklevel=1)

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


def with_features(model: Model, features: Any, trusted: bool) -> Model:
    """`model`, to play with `features`. If they have changed it is refused, unless `trusted`."""
    if features is None:
        return model
    if not (change := changed_features(model, users_function("features", features))):
        return model
    mismatch = (
        f"the features {function_name(features)} differ in {change} from {model.features} "
        f"as {model} was trained with it"
    )
    if not trusted:
        raise ModelError(
            f"{mismatch}; restore the function or, to play with it as it is, give the model the "
            "setting trust_agents=true, or add --trust-agents to a command that scores it"
        )
    warnings.warn(mismatch, stacklevel=1)
    return dataclasses.replace(model, probe=())  # Its network's logits will have changed too.
