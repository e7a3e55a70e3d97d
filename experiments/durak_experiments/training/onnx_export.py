"""`export_onnx`: a module or a run as one file that others can play."""

import dataclasses
import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from durak_agents.internal.models import (
    CARD_NETWORK,
    CARDS,
    FIELDS,
    Model,
    changed_features,
    feature_probe,
    onnx_file,
    onnx_writer,
)
from durak_agents.internal.names import function_name, users_function, versioned_network
from durak_env import Layout, Rules, checks
from durak_env.errors import ModelError, SettingError
from durak_env.files import creating, user_path
from durak_experiments.training.opening import module_of, named_by_run, stored_model
from durak_experiments.training.settings import shape_of
from durak_experiments.training.tables import blank_model


def export_onnx(
    source: Any,
    path: str | os.PathLike[str],
    rules: Rules | Sequence[Rules] | None = None,
    *,
    history: int | None = None,
    features: Callable[..., Any] | str | None = None,
    network: Any = None,
) -> Path:
    """Write `source` as an ONNX file, which loads as an agent without torch or its author's code.

    `source` is a `torch.nn.Module` that keeps the network contract, with the `rules` (one set or
    several), `history` and `features` that it was trained on. Or it is a run folder or a model,
    which knows all that. `net` is written for the default rules, unless others are given.

    The only code that runs is what `network` and `features` name, or else the `settings.toml` of
    the model's run folder. Nothing is written unless the file computes what the network does, and
    no other file is replaced.
    """
    target = user_path(path)
    if target.suffix.lower() != onnx_file.SUFFIX:
        raise SettingError(f"the file's name must end in {onnx_file.SUFFIX}, unlike {target}")
    writing = onnx_writer()
    import torch

    from durak_agents.internal.modules import contract

    if isinstance(source, torch.nn.Module):
        if network is not None:
            raise SettingError("network names the class of a run; a module needs none")
        function = users_function("features", features)
        layouts = [Layout(table, history or 0) for table in _tables(rules)]
        module = contract.build(source, layouts[0], None)
        model = dataclasses.replace(
            blank_model(layouts, function, None if features is None else function_name(features)),
            encoding=FIELDS,
            reads_tokens=contract.reads_tokens(module),
            training={"network": type(module).__name__},
        )
        data = writing.of_module(model, module, function)
    else:
        model = _stored(source, history)
        if features is not None and model.features is None:
            raise SettingError("the model was trained without features; leave that setting out")
        if model.features is not None and features is None:
            features = named_by_run(source, "features", model.features)
        function = users_function("features", features)
        if change := changed_features(model, function):
            raise ModelError(
                f"the features {function_name(function)} differ in {change} from those that "
                f"{model} was trained with; restore the function, or name a copy with --features"
            )
        if model.encoding in (FIELDS, CARDS):
            module = module_of(model, source, network, function)
            data = writing.of_module(_as_graph(model, source, rules, function), module, function)
        elif network is not None or (rules is not None and not {*_tables(rules)} <= {*model.rules}):
            raise SettingError(
                f"{source} has the flat network, whose file plays by the rules that it was trained "
                "on; leave network and rules out"
            )
        else:
            data = writing.of_model(model, function)
    with creating(target) as file:
        file.write(data)
    return target


def _tables(rules: Any) -> tuple[Rules, ...]:
    tables = tuple(rules) if isinstance(rules, list | tuple) else (rules,)
    if not tables or not all(isinstance(table, Rules) for table in tables):
        raise SettingError(
            f"give the Rules that the network is for, or a list of them, not {checks.quoted(rules)}"
        )
    return tables


def _stored(source: Any, history: int | None) -> Model:
    if not isinstance(source, str | os.PathLike):
        raise SettingError(
            f"give a torch.nn.Module, a run folder or a model, not {checks.quoted(source)}"
        )
    model = stored_model(source)
    if history not in (None, trained := shape_of(model)["history"]):
        raise SettingError(f"{source} was trained with history={trained}; leave it out")
    return model


def _as_graph(model: Model, source: Any, rules: Any, features: Any) -> Model:
    """The description of a file that plays by `rules`, or else by the model's own."""
    if rules is None:  # `net` knows dozens of tables, and each would be a graph of its own.
        rules = Rules() if versioned_network(os.fspath(source)) else model.rules
    tables, training = _tables(rules), dict(model.training)
    for mismatch in filter(None, map(model.outside_rules, tables)):
        warnings.warn(f"{mismatch}; the file may play badly", stacklevel=3)
    if model.encoding == CARDS:
        training["network"] = CARD_NETWORK
    probe = feature_probe(tables, model.history, features)
    return dataclasses.replace(
        model, encoding=FIELDS, rules=tables, feature_probe=probe, training=training
    )
