"""`Model`: weights and their description, in one safetensors file. Reading it runs no code."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks import tensor_file
from durak_agents.networks.inputs.encoder import RAW, STANDARD, Encoder
from durak_env import Layout, Rules, checks
from durak_env.errors import DurakError, ModelError

FILE_NAME = "model.safetensors"
FORMAT, VERSION = "durak-model", 1
MAX_BYTES = 2**31

# They only choose among deals, or cut a game short, so a model need not have trained on them.
_HARMLESS = ("first_attacker", "trump", "max_bouts")


@dataclass(frozen=True, eq=False)
class Model:
    """A trained network. The names of its `weights` give its shape: see `Network`."""

    weights: Mapping[str, NDArray[np.float32]]
    rules: tuple[Rules, ...]  # all that it was trained on
    encoding: str = STANDARD
    activation: str = "relu"
    history: int = 0
    features: str | None = None  # what the user's feature function was called
    feature_width: int = 0
    training: Mapping[str, Any] = field(default_factory=dict)  # settings and steps, for the record

    def write(self, path: Path) -> None:
        if (size := sum(tensor.nbytes for tensor in self.weights.values())) > MAX_BYTES:
            raise ModelError(
                f"the weights take {size:,} bytes, and a model may have {MAX_BYTES:,}; "
                "lower width or depth"
            )
        about = {f.name: getattr(self, f.name) for f in dataclasses.fields(self)[1:]}
        about |= {"rules": [rules.to_dict() for rules in self.rules]}
        tensor_file.write(path, FORMAT, VERSION, self.weights, about | {"layout": Layout.version})

    @classmethod
    def read(cls, path: Path) -> "Model":
        """The model in a file, or in a run folder."""
        # Unlike Path's methods, these do not raise on an overlong name.
        if os.path.isdir(path):  # noqa: PTH112
            if not os.path.exists(path / FILE_NAME):  # noqa: PTH110
                raise ModelError(
                    f"{path} holds no {FILE_NAME}; give a folder that `durak train` has saved to"
                )
            path /= FILE_NAME
        weights, about = tensor_file.read(path, FORMAT, VERSION, MAX_BYTES)
        try:
            return cls._checked(weights, about)
        except (DurakError, KeyError, TypeError, ValueError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ModelError(f"cannot use the model {path}: {problem}") from None

    @classmethod
    def _checked(cls, weights: dict[str, NDArray[Any]], about: dict[str, Any]) -> "Model":
        if about["layout"] != Layout.version:
            layout = checks.quoted(about["layout"])
            raise ModelError(f"it reads observation layout {layout}; upgrade durak-env")
        for name, tensor in weights.items():
            if tensor.dtype.kind != "f" or not (abs(tensor) <= np.finfo(np.float32).max).all():
                raise ModelError(f"its weights {name} are not all finite numbers")
        if not (isinstance(about["rules"], list) and about["rules"]):
            raise ModelError("it names no rules")
        if not isinstance(about["training"], dict):
            raise ModelError("its training settings are not a table")
        return cls(
            weights={name: tensor.astype(np.float32) for name, tensor in weights.items()},
            rules=tuple(map(Rules.from_dict, about["rules"])),
            encoding=checks.choice("encoding", about["encoding"], (RAW, STANDARD)),
            activation=checks.choice("activation", about["activation"], ("relu", "tanh")),
            history=checks.integer("history", about["history"], 0, Layout.max_history),
            features=None if about["features"] is None else str(about["features"]),
            feature_width=checks.integer("feature_width", about["feature_width"], 0, 10**6),
            training=about["training"],
        )

    def differences(self, rules: Rules) -> dict[str, Any]:
        """The options in which the nearest rules that it was trained on differ from `rules`."""
        names = [
            option.name for option in dataclasses.fields(Rules) if option.name not in _HARMLESS
        ]
        each = (
            {
                name: getattr(own, name)
                for name in names
                if getattr(own, name) != getattr(rules, name)
            }
            for own in self.rules
        )
        return min(each, key=len)

    def encoder(self, rules: Rules) -> Encoder:
        """What makes its inputs in games by `rules`."""
        return Encoder(rules, self.history, self.feature_width, self.encoding)

    def can_read(self, rules: Rules) -> bool:
        """Whether its inputs have the right shape under `rules`."""
        own = self.rules[0]
        same_table = self.encoding != RAW or own.players == rules.players
        return same_table and (own.deck, own.suits) == (rules.deck, rules.suits)
