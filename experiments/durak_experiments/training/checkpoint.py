"""Checkpoints: networks, optimiser and progress in one file, which holds no code."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from durak_agents.networks import tensor_file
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


def save(
    path: Path,
    networks: torch.nn.Module,
    optimiser: torch.optim.Optimizer,
    progress: Progress,
    settings: TrainSettings,
) -> None:
    tensors = {f"networks/{name}": tensor for name, tensor in networks.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": tensor for name, tensor in moments.items()}
    arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
    about = {"progress": dataclasses.asdict(progress), "settings": settings.to_dict()}
    tensor_file.write(path, FORMAT, VERSION, arrays, about)


def restore(
    path: Path, networks: torch.nn.Module, optimiser: torch.optim.Optimizer, settings: TrainSettings
) -> Progress:
    arrays, about = tensor_file.read(path, FORMAT, VERSION)
    require_same_run(about["settings"], settings, path)
    weights, state = {}, optimiser.state_dict()
    for name, array in arrays.items():
        part, *key = name.split("/")
        if part == "networks":
            weights[key[0]] = torch.tensor(array)
        else:
            state["state"].setdefault(int(key[0]), {})[key[1]] = torch.tensor(array)
    try:
        networks.load_state_dict(weights)
    except RuntimeError:
        raise ModelError(
            f"the weights in {path} do not fit this run's networks; "
            "if its features have changed, put them back as they were"
        ) from None
    optimiser.load_state_dict(state)
    return Progress(**about["progress"])
