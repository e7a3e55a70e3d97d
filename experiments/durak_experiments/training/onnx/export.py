"""`export_onnx`: a module or a run as one file that others can play."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from durak_agents.loading.models import model_named
from durak_agents.networks import onnx_file
from durak_agents.networks.feature_probe import changed_features, feature_probe
from durak_agents.networks.model import CARDS, FIELDS, FILE_NAME, Model
from durak_agents.user_code.code import function_name, users_function
from durak_env import Layout, Rules, checks
from durak_env.errors import MissingExtraError, ModelError, SettingError
from durak_env.files import creating, user_path, write_atomically
from durak_experiments.config_file import read_config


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
    which knows all that. The only code that runs is what `network` and `features` name, or else
    the `settings.toml` of the model's run folder. Nothing is written unless the file computes what
    the network does, and no other file is replaced.
    """
    target = user_path(path)
    if target.suffix.lower() != onnx_file.SUFFIX:
        raise SettingError(f"the file's name must end in {onnx_file.SUFFIX}, unlike {target}")
    writing = _writing()
    import torch

    from durak_agents.networks.modules import contract
    from durak_agents.networks.modules.torch_network import TorchNetwork
    from durak_experiments.training.trainee import blank_model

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
            features = _named_by_run(source, "features", model.features)
        function = users_function("features", features)
        if change := changed_features(model, function):
            raise ModelError(
                f"the features {function_name(function)} differ in {change} from those that "
                f"{model} was trained with; restore the function, or name a copy with --features"
            )
        if model.encoding == FIELDS:
            if network is None:
                network = _named_by_run(source, "network", model.training.get("network"))
            module = TorchNetwork.of(model, network, function).module
            tables = model.rules if rules is None else _tables(rules)
            probe = feature_probe(tables, model.history, function)
            model = dataclasses.replace(model, rules=tables, feature_probe=probe)
            data = writing.of_module(model, module, function)
        elif network is not None or (rules is not None and _tables(rules) != model.rules):
            raise SettingError(f"{source} has a built-in network; leave network and rules out")
        else:
            data = writing.of_model(model, function)
    with creating(target) as file:
        file.write(data)
    return target


def export_run(model: Model, module: Any, features: Callable[..., Any] | None, path: Path) -> None:
    """Write the `module` of a run that is in memory."""
    write_atomically(path, _writing().of_module(model, module, features))


def _writing() -> Any:
    try:
        onnx_file.libraries()
        import onnxscript  # noqa: F401 - Torch would miss it only in the middle of its work.

        from durak_experiments.training.onnx import writing
    except ImportError as error:
        raise MissingExtraError.naming("train", "exporting") from error
    return writing


def _tables(rules: Any) -> tuple[Rules, ...]:
    tables = tuple(rules) if isinstance(rules, list | tuple) else (rules,)
    if not tables or not all(isinstance(table, Rules) for table in tables):
        raise SettingError(
            f"give the Rules that the network is for, or a list of them, not {checks.quoted(rules)}"
        )
    return tables


def _named_by_run(source: Any, setting: str, stored: Any) -> str:
    """The code that a run's settings name. Anybody can read those, unlike a file's metadata."""
    folder = user_path(source).absolute()
    if folder.is_file() and folder.name == FILE_NAME:
        folder = folder.parent
    elif folder.is_file() and folder.parent.name == "snapshots":
        folder = folder.parent.parent
    settings = folder / "settings.toml"
    if settings.is_file() and isinstance(named := read_config(settings).get(setting), str):
        return named
    raise ModelError(
        f"{source} was trained with the {setting} {checks.quoted(stored)}, and a model never "
        f"imports code by itself; name it with --{setting} (in Python, {setting}=), or export "
        "from the run's folder"
    )


def _stored(source: Any, history: int | None) -> Model:
    if not isinstance(source, str | os.PathLike):
        raise SettingError(
            f"give a torch.nn.Module, a run folder or a model, not {checks.quoted(source)}"
        )
    model = model_named(os.fspath(source))
    if model.graph is not None:
        raise ModelError(f"{source} is an ONNX file already; export from its run folder")
    if model.encoding == CARDS:
        raise ModelError(
            f"{source} has the network over cards, which has no ONNX form; its model file plays "
            "without torch as it is"
        )
    if history not in (None, model.history):
        raise SettingError(f"{source} was trained with history={model.history}; leave it out")
    return model
