"""Checkpoints: networks, optimiser and progress in one file, which holds no code."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from durak_agents.networks import tensor_file
from durak_env import checks
from durak_env.errors import ModelError
from durak_experiments.training.folder import require_same_run
from durak_experiments.training.settings import TrainSettings

FORMAT, VERSION = "durak-checkpoint", 1


@dataclass
class Progress:
    """How far a run has got."""

    steps: int = 0
    seconds: float = 0.0
    # One entry for each point of the learning curve: steps, and an evaluation by opponent.
    curve: list[dict[str, Any]] = field(default_factory=list)


class State(NamedTuple):
    """What a trainer needs back if it is to go on."""

    networks: torch.nn.Module
    optimiser: torch.optim.Optimizer
    kept: Mapping[str, Any]  # each a dict of arrays, or an object whose `state_dict` is one


def save(path: Path, held: State, progress: Progress, settings: TrainSettings) -> None:
    networks, optimiser, kept = held
    tensors = {f"networks/{name}": tensor for name, tensor in networks.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": tensor for name, tensor in moments.items()}
    arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
    for owner, thing in kept.items():
        own = thing if isinstance(thing, dict) else thing.state_dict()
        arrays |= {f"kept/{owner}/{name}": np.asarray(array) for name, array in own.items()}
    about = {"progress": dataclasses.asdict(progress), "settings": settings.to_dict()}
    tensor_file.write(path, FORMAT, VERSION, arrays, about)


def restore(path: Path, held: State, settings: TrainSettings) -> Progress:
    networks, optimiser, kept = held
    arrays, about = tensor_file.read(path, FORMAT, VERSION)
    parts = {owner: _taken(arrays, f"kept/{owner}/") for owner in kept}
    weights: dict[str, torch.Tensor] = {}
    state: dict[str, Any] = optimiser.state_dict() | {"state": {}}
    own = {f"networks/{name}": tensor.dtype for name, tensor in networks.state_dict().items()}
    floats = {torch.float32, *(parameter.dtype for parameter in networks.parameters())}
    try:
        saved, progress = _table("settings", about["settings"]), _progress(about["progress"])
        for name, array in arrays.items():
            tensor = torch.tensor(array)
            if tensor.dtype not in ({own[name]} if name in own else floats):
                raise ModelError(f"its tensor {checks.quoted(name)} holds {array.dtype} values")
            match name.split("/", 1 if name.startswith("networks/") else -1):
                case ["networks", key]:
                    weights[key] = tensor
                case ["optimiser", index, key] if index.isdecimal():
                    state["state"].setdefault(int(index), {})[key] = tensor
                case _:
                    raise ModelError(f"it has an unknown tensor, {checks.quoted(name)}")
    except (KeyError, TypeError, ValueError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"cannot use the checkpoint {path}: {problem}") from None
    require_same_run(saved, settings, path)
    try:
        networks.load_state_dict(weights)
    except RuntimeError:
        raise ModelError(
            f"the weights in {path} do not fit this run's networks; "
            "if its features have changed, put them back as they were"
        ) from None
    if not _fits(state["state"], optimiser):
        raise ModelError(f"the optimiser's state in {path} does not fit this run's networks")
    optimiser.load_state_dict(state)
    for owner, thing in kept.items():
        try:
            (thing.update if isinstance(thing, dict) else thing.load_state_dict)(parts[owner])
        except (KeyError, TypeError, ValueError):
            raise ModelError(f"the {owner} in {path} does not fit this run's") from None
    return progress


def _taken(arrays: dict[str, Any], prefix: str) -> dict[str, Any]:
    names = [name for name in arrays if name.startswith(prefix)]
    return {name.removeprefix(prefix): arrays.pop(name) for name in names}


def _progress(stored: Any) -> Progress:
    if not isinstance(curve := _table("progress", stored)["curve"], list):
        raise ModelError(f"its curve must be a list, not {checks.quoted(curve)}")
    return Progress(
        checks.integer("steps", stored["steps"], 0, 2**63),
        checks.number("seconds", stored["seconds"], 0, 2**63),
        [_table("curve's point", point) for point in curve],
    )


def _table(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ModelError(f"its {name} must be a table, not {checks.quoted(value)}")
    return value


def _fits(moments: dict[int, dict[str, torch.Tensor]], optimiser: torch.optim.Optimizer) -> bool:
    """Whether the `moments` have the right shapes, which torch loads without checking.

    Adam's are known, and so are those that are made before the first step. Any other optimiser's
    may be single numbers, or shaped like their parameter.
    """
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    is_adam = isinstance(optimiser, torch.optim.Adam) and not optimiser.defaults["amsgrad"]
    if not (is_adam or optimiser.state):
        return all(
            index < len(parameters) and tensor.shape in ((), parameters[index].shape)
            for index, own in moments.items()
            for tensor in own.values()
        )
    shapes = {
        index: {"step": (), "exp_avg": parameter.shape, "exp_avg_sq": parameter.shape}
        | {name: tensor.shape for name, tensor in optimiser.state.get(parameter, {}).items()}
        for index, parameter in enumerate(parameters)
    }
    return all(
        shapes.get(index) == {name: tensor.shape for name, tensor in own.items()}
        for index, own in moments.items()
    )
