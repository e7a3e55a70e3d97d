"""`load_network` and `network_inputs`: any model as a torch module, and what to call it with."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from durak_agents.internal.models import (
    FIELDS,
    FILE_NAME,
    Model,
    Observed,
    built_in_backend,
    checked_tokens,
    tokens_of,
)
from durak_agents.internal.names import model_named, users_function
from durak_env import Observer, View, ViewBatch, checks
from durak_env.errors import MissingExtraError, ModelError, SettingError
from durak_env.files import user_path
from durak_experiments.config_file import read_config

if TYPE_CHECKING:
    import torch


def load_network(model: str | os.PathLike[str], *, network: Any = None) -> "torch.nn.Module":
    """The network of `net`, a run folder or a model file, as a new module in evaluation mode.

    It keeps the network contract, with any critic and belief that the model has. A network of
    your own is built from `network`, its class or `file.py:Class`, or else from what the run
    folder's `settings.toml` names. No other code runs.

    >>> from durak_env import Game
    >>> game = Game(seed=0)
    >>> load_network("net")(network_inputs(game.view(game.to_play)))["logits"].shape
    torch.Size([1, 111])
    """
    _require_torch("load_network")
    stored = stored_model(model)
    is_checked = stored.encoding == FIELDS and stored.features is not None
    features = users_function("features", _run_setting(model, "features")) if is_checked else None
    return module_of(stored, model, network, features)


def network_inputs(
    views: View | ViewBatch,
    *,
    history: int = 0,
    features: Callable[..., Any] | str | None = None,
    tokens: bool | int = False,
) -> Any:
    """What a network's `forward` takes: a dict of tensors on the CPU, with a row for each view.

    Give the `history` and `features` that the network was trained with, and its `reads_tokens`
    as `tokens`. The dict's `to(device)` moves it.
    """
    _require_torch("network_inputs")
    import torch

    from durak_agents.internal.modules import inputs_of

    if isinstance(views, View):
        views = ViewBatch.of([views], waiting=True)
    if not isinstance(views, ViewBatch):
        raise SettingError(
            f"give a View or a ViewBatch, not {checks.quoted(views)}; "
            "ViewBatch.of(views) makes one of a list, and positions.views() of positions"
        )
    observer = Observer(views.rules, history, users_function("features", features))
    observation = observer.extend(views.observation(history))
    read = tokens_of(views, checked_tokens(tokens))
    observed = Observed(observer.layout, observation, views.action_mask(), *read)
    return inputs_of(observed, torch.device("cpu"))


def stored_model(source: Any) -> Model:
    """The model that `source` names, if it holds weights."""
    if not isinstance(source, str | os.PathLike):
        raise SettingError(f"give net, a run folder or a model file, not {checks.quoted(source)}")
    model = model_named(os.fspath(source))
    if model.graph is not None:
        raise ModelError(f"{source} is an ONNX file already; give the model that it was made from")
    return model


def module_of(model: Model, source: Any, network: Any, features: Any) -> "torch.nn.Module":
    from durak_agents.internal.modules import TorchNetwork, built_in_module, users_module

    if model.encoding != FIELDS:
        if network is not None:
            raise SettingError(f"{source} has a built-in network; leave network out")
        built_in_backend(model)  # It refuses weights that do not fit together.
        return built_in_module(model)
    if network is None:
        network = named_by_run(source, "network", model.training.get("network"))
    if model.features is not None and features is None:
        return users_module(model, network)  # There are no inputs to check its logits with.
    return TorchNetwork.of(model, network, features).module


def named_by_run(source: Any, setting: str, stored: Any) -> str:
    """The code that a run's settings name. Anybody can read those, unlike a file's metadata."""
    if named := _run_setting(source, setting):
        return named
    raise ModelError(
        f"{source} was trained with the {setting} {checks.quoted(stored)}, and a model never "
        f"imports code by itself; name it with --{setting} (in Python, {setting}=), or give "
        "the run's folder"
    )


def _run_setting(source: Any, setting: str) -> str | None:
    folder = user_path(source).absolute()
    if folder.is_file() and folder.name == FILE_NAME:
        folder = folder.parent
    elif folder.is_file() and folder.parent.name == "snapshots":
        folder = folder.parent.parent
    settings = folder / "settings.toml"
    named = read_config(settings).get(setting) if settings.is_file() else None
    return named if isinstance(named, str) else None


def _require_torch(what: str) -> None:
    try:
        import torch  # noqa: F401
    except ImportError as error:
        raise MissingExtraError.naming("train", what) from error
