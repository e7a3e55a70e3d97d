"""Checkpoints: networks, optimiser and progress in one file, which holds no code."""

import copy
import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from durak_agents.internal.models import tensor_file
from durak_agents.internal.modules import named_as, plainly_named
from durak_env import checks
from durak_env.errors import ModelError

FORMAT, VERSION = "durak-checkpoint", 2  # Version 1 has other names, and no `identities`.


@dataclass
class Progress:
    """How far a run has got."""

    steps: int = 0
    seconds: float = 0.0
    # One entry for each point of the learning curve: steps, and an evaluation by opponent.
    curve: list[dict[str, Any]] = field(default_factory=list)


class TrainingState(NamedTuple):
    """What an algorithm needs back if it is to go on."""

    networks: torch.nn.Module
    optimiser: torch.optim.Optimizer
    kept: Mapping[str, Any]  # each a dict of arrays, or an object whose `state_dict` is one

    def arrays(self) -> dict[str, Any]:
        weights = plainly_named(self.networks.state_dict())
        found = {f"networks/{name}": own for name, own in weights.items()}
        for index, moments in self.optimiser.state_dict()["state"].items():
            found |= {f"optimiser/{index}/{name}": own for name, own in _numbers(moments).items()}
        for owner, thing in self.kept.items():
            state = thing if isinstance(thing, dict) else thing.state_dict()
            found |= {f"kept/{owner}/{name}": own for name, own in state.items()}
        return {
            name: np.asarray(own.detach().cpu() if torch.is_tensor(own) else own)
            for name, own in found.items()
        }


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    arrays: dict[str, Any]
    progress: Progress
    settings: dict[str, Any]
    identities: dict[str, Any]  # of the user's code

    def write(self) -> None:
        about = {"progress": dataclasses.asdict(self.progress), "settings": self.settings}
        about["identities"] = self.identities
        tensor_file.write(self.path, FORMAT, VERSION, self.arrays, about)

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        arrays, about = tensor_file.read(path, FORMAT, VERSION)
        try:
            settings, progress = _table("settings", about["settings"]), _progress(about["progress"])
            if "identities" not in about:
                arrays = _from_version_1(arrays, settings.get("algo"))
            identities = _table("identities", about.get("identities", {}))
            for identity in identities.values():
                _table("identity", _table("identity", identity)["settings"])
                for file in _table("identity", identity["files"]).values():
                    checks.integer("a file's size", _table("identity", file)["size"], 0, 2**63)
        except (KeyError, TypeError, ValueError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ModelError(f"cannot use the checkpoint {path}: {problem}") from None
        return cls(path, arrays, progress, settings, identities)

    def restore(self, state: TrainingState) -> None:
        networks, optimiser, kept = state
        arrays, unstepped = dict(self.arrays), copy.deepcopy(optimiser.state_dict())
        for index, like in _state_after_a_step(optimiser).items():
            if saved := _taken(arrays, f"optimiser/{index}/"):
                moments = self._like(saved, _numbers(like), "the optimiser's state")
                unstepped["state"][index] = like | moments
        optimiser.load_state_dict(unstepped)
        own, saved = networks.state_dict(), plainly_named(_taken(arrays, "networks/"))
        weights = self._like(saved, plainly_named(own), "the weights")
        networks.load_state_dict(named_as(own, weights))
        for owner, thing in kept.items():
            load = thing.update if isinstance(thing, dict) else thing.load_state_dict
            try:
                load(_taken(arrays, f"kept/{owner}/"))
            except (KeyError, TypeError, ValueError):
                raise ModelError(f"the {owner} in {self.path} does not fit this run's") from None
        for name in arrays:
            raise ModelError(f"{self.path} has an unknown tensor, {checks.quoted(name)}")

    def _like(self, saved: dict[str, Any], own: Mapping[str, Any], what: str) -> dict[str, Any]:
        """The `saved` arrays in the form of the run's `own`. Torch would load any shape."""
        found: Any = {name: torch.tensor(array) for name, array in saved.items()}
        for name in sorted(found.keys() | own.keys()):
            if name not in found or name not in own or found[name].shape != np.shape(own[name]):
                raise ModelError(
                    f"this run's networks do not fit {what} in {self.path}, at "
                    f"{checks.quoted(name)}; if its code has changed, put that back as it was"
                )
            if not torch.is_tensor(own[name]):
                found[name] = found[name].item()
            elif found[name].dtype != own[name].dtype:
                raise ModelError(f"{checks.quoted(name)} in {self.path} holds {saved[name].dtype}")
        return found


def _state_after_a_step(optimiser: torch.optim.Optimizer) -> dict[int, dict[str, Any]]:
    """Most optimisers make their state only then. The step spoils the weights."""
    for group in optimiser.param_groups:
        for parameter in group["params"]:
            parameter.grad = torch.ones_like(parameter) if parameter.requires_grad else None
    optimiser.step()
    optimiser.zero_grad()
    return optimiser.state_dict()["state"]


def _numbers(moments: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in moments.items() if isinstance(v, torch.Tensor | int | float)}


def _from_version_1(arrays: dict[str, Any], algo: Any) -> dict[str, Any]:
    """Its tensors were named for the attributes of each algorithm's own kind of network."""
    if algo not in ("selfplay", "lookahead", "sb3"):
        inner = {"_learner.network.": "module.", "_learner.critics.": "critics."}
        pattern = re.compile("|".join(map(re.escape, inner)))
        return {pattern.sub(lambda old: inner[old[0]], k, 1): v for k, v in arrays.items()}
    weights = _taken(arrays, "networks/")
    if any(re.fullmatch(r"critics\.\d+x\d+\.centre", name) for name in weights):
        weights = {re.sub(r"^network\.", "module.", k): v for k, v in weights.items()}
    elif algo != "sb3":
        weights = {f"module.{name}": array for name, array in weights.items()}
    return arrays | {f"networks/network.{name}": array for name, array in weights.items()}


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
