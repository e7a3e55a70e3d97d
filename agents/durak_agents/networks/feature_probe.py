"""Knowing a user's feature function by what it gives in some fixed positions.

Unlike a checksum of its file, that survives a move, a new name or an edit to other code, and it
notices a change in any data that the function reads. Stored models depend on all that is here.
"""

import dataclasses
import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.model import Model
from durak_agents.networks.observed import sample
from durak_agents.user_code.code import function_name, users_function
from durak_env import Layout, ModelError, Observer, Rules

Features = Callable[..., Any] | None

_MOST_SUMS = 1024  # Further columns are added to earlier ones.
_ROUNDING = 1e-4  # of a column's mean size, between processors
_NOISE = 8  # standard errors, for a function that draws random numbers


def feature_probe(tables: Sequence[Rules], history: int, features: Features) -> tuple[float, ...]:
    """A weighted mean of each column, for a model to store."""
    if features is None:
        return ()
    return tuple(_folded(_terms(tables, history, features).sum(axis=0)).tolist())


def changed_features(model: Model, features: Features) -> str | None:
    """Which columns of `features` are not those that `model` stored, if it stored any."""
    if not model.feature_probe:
        return None
    terms, again = (_terms(model.rules, model.history, features) for _ in range(2))
    found, stored = _folded(terms.sum(axis=0)), np.array(model.feature_probe)
    if found.shape != stored.shape:
        return "the number of columns"
    noise = np.sqrt(_folded(np.square(terms - again).sum(axis=0)))
    allowed = _ROUNDING * _folded(abs(terms).sum(axis=0)) + _NOISE * noise
    if not (columns := np.flatnonzero(~(abs(found - stored) <= allowed)).tolist()):
        return None
    return f"column {columns[0]}" + f" and {len(columns) - 1} more" * (len(columns) > 1)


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


def _terms(tables: Sequence[Rules], history: int, features: Features) -> NDArray[np.float64]:
    """(positions, columns). Each position has its own weight, so that their order counts."""
    parts = []
    for rules in tables:
        observer = Observer(rules, history, features)
        parts.append(observer.extend(_observations(rules, history))[:, observer.layout.size :])
    values = np.concatenate(parts)
    weights = np.random.PCG64(0).random_raw(len(values)) / 2.0**64
    return values * (weights / weights.sum())[:, None]


def _folded(columns: NDArray[np.float64]) -> NDArray[Any]:
    return np.bincount(np.arange(len(columns)) % _MOST_SUMS, columns)


@functools.lru_cache(maxsize=64)
def _observations(rules: Rules, history: int) -> NDArray[np.int8]:
    """512 decisions, from all stages of some random games."""
    return sample(Layout(rules, history), None, False, games=16, steps=160).observation[::5].copy()
