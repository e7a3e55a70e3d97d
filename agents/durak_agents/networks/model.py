"""`Model`: weights and their description, in one safetensors file. Reading it runs no code."""

import dataclasses
import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks import onnx_file, tensor_file
from durak_agents.networks.inputs.encoder import RAW, RECALL, STANDARD, Encoder
from durak_env import Layout, PerfectRecall, Rules, checks
from durak_env.errors import DurakError, ModelError
from durak_env.files import write_atomically
from durak_env.pickling import pickled

FILE_NAME, GRAPH_NAME = "model.safetensors", "model.onnx"
FORMAT, VERSION = "durak-model", 1
MAX_BYTES = 2**31
MAX_TOKENS = 10**6

# The encoding of a user's network, which is given the observation's fields.
FIELDS = "fields"
# That of the network over cards, which reads any deck at any table.
CARDS = "cards-1"
CARD_NETWORK = "cards"  # its name among the settings of a run

# What a network's logits are.
POLICY, Q_VALUES = "policy", "q_values"
HEADS = "critic", "belief"

# They only choose who leads, or cut a game short, so a model need not have trained on them.
_HARMLESS = ("first_attacker", "max_bouts")


@pickled
@dataclass(frozen=True, eq=False)
class Model:
    """A trained network. The names of its `weights` give its shape: see `FlatBackend`."""

    weights: Mapping[str, NDArray[np.float32]]
    rules: tuple[Rules, ...]  # all that it was trained on
    encoding: str = STANDARD
    activation: str = "relu"
    history: int = 0
    features: str | None = None  # what the user's feature function was called
    feature_width: int = 0
    training: Mapping[str, Any] = field(default_factory=dict)  # settings and steps, for the record
    reads_tokens: int = False  # True for all, or how many
    # Of a user's network alone. Its `weights` are its `state_dict`, unless it came as a `graph`.
    probe: tuple[float, ...] = ()  # its logits in some fixed positions, to know its code by
    graph: bytes | None = field(default=None, repr=False)  # an ONNX file
    # These say where it came from, and do not change how it plays.
    feature_probe: tuple[float, ...] = field(default=(), compare=False)  # to know its features by
    name: str | None = field(default=None, compare=False)  # what it was read as; no file holds it

    def __str__(self) -> str:
        return f"the model {self.name}" if self.name else "the model"

    @property
    def output(self) -> str:
        """`POLICY` or `Q_VALUES`. An algorithm that does not say, and asks for its best-liked move
        to be played, is taken to have learned Q-values, as `dmc` of release 0.2 did.
        """
        training = self.training
        is_greedy = training.get("policy_only") and not training.get("temperature")
        implied = Q_VALUES if is_greedy and training.get("algo") != "imitate" else POLICY
        return str(training.get("output") or implied)

    @property
    def heads(self) -> Any:
        """Which of `HEADS` were trained to be asked by a search, if the network has them."""
        heads = self.training.get("heads", () if self.training.get("policy_only") else HEADS)
        return heads if isinstance(heads, list | tuple) else ()

    @property
    def breaks_cycles(self) -> bool:
        """Whether it varies its moves in a game that drags on: the network over cards does, also
        as an ONNX file. The moves of the others are released.
        """
        return self.encoding == CARDS or self.training.get("network") == CARD_NETWORK

    def layer_names(self, stack: str) -> list[str]:
        """`stack.0`, `stack.1` and so on, as far as it has their weights."""
        names = (f"{stack}.{depth}" for depth in itertools.count())
        return list(itertools.takewhile(lambda name: f"{name}.weight" in self.weights, names))

    def about(self) -> dict[str, Any]:
        """Its description, as a file holds it."""
        names = ["encoding", "activation", "history", "features", "feature_width", "training"]
        names += ["reads_tokens", "probe"] * (self.encoding == FIELDS)
        names += ["feature_probe"] * bool(self.feature_probe)
        about = {name: getattr(self, name) for name in names}
        rules = [rules.to_dict() for rules in self.rules]
        return {"rules": rules, **about, "layout": Layout.version}

    def write(self, path: Path) -> None:
        write_atomically(path, self.content())

    def content(self) -> bytes:
        """The bytes of its file."""
        if (size := sum(tensor.nbytes for tensor in self.weights.values())) > MAX_BYTES:
            raise ModelError(
                f"the weights take {size:,} bytes, and a model may have {MAX_BYTES:,}; "
                "lower width or depth"
            )
        return tensor_file.content(FORMAT, VERSION, self.weights, self.about())

    @classmethod
    def read_playable(cls, path: Path) -> "Model":
        """As `read`; but for a user's network, the ONNX file that its run keeps beside it."""
        model = cls.read(path)
        if model.encoding != FIELDS or model.graph is not None:
            return model
        beside = (path if path.is_dir() else path.parent) / GRAPH_NAME
        if beside.is_file():
            exported = cls.read(beside)
            if (exported.training, exported.probe) == (model.training, model.probe):
                return dataclasses.replace(exported, name=model.name)
        is_latest = (path.is_dir() or path.name == FILE_NAME) and not beside.exists()
        file = beside if is_latest else "FILE"
        raise ModelError(
            f"{path} holds weights for the network {checks.quoted(model.training.get('network'))}, "
            "and loading never imports code by itself; name it, as in MODEL:network=file.py:Class, "
            f"or make it play without: durak export {path} --onnx {file}"
        )

    @classmethod
    def read(cls, path: Path) -> "Model":
        """The model in a file, or in a run folder."""
        name = str(path)
        # Unlike Path's methods, these do not raise on an overlong name.
        if os.path.isdir(path):  # noqa: PTH112
            if not os.path.exists(path / FILE_NAME):  # noqa: PTH110
                raise ModelError(
                    f"{path} holds no {FILE_NAME}; give a folder that `durak train` has saved to"
                )
            path /= FILE_NAME
        graph, weights = None, dict[str, NDArray[Any]]()
        if path.suffix.lower() == onnx_file.SUFFIX:
            graph, about = onnx_file.read(path)
        else:
            weights, about = tensor_file.read(path, FORMAT, VERSION, MAX_BYTES)
        try:
            if about["encoding"] == FIELDS:
                return dataclasses.replace(
                    cls._checked(name, {}, about),
                    weights=weights,
                    reads_tokens=checked_tokens(about["reads_tokens"]),
                    probe=_checked_probe(about["probe"]),
                    graph=graph,
                )
            # Our own networks play faster from their weights, and the same on any processor.
            return cls._checked(name, onnx_file.weights_in(graph) if graph else weights, about)
        except (DurakError, KeyError, OverflowError, TypeError, ValueError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ModelError(f"cannot use the model {path}: {problem}") from None

    @classmethod
    def _checked(cls, source: str, weights: Mapping[str, Any], about: dict[str, Any]) -> "Model":
        if about["layout"] != Layout.version:
            what = "its layout of observations"
            raise ModelError(checks.unreadable_version(what, about["layout"], Layout.version))
        for name, tensor in weights.items():
            if tensor.dtype.kind != "f" or not (abs(tensor) <= np.finfo(np.float32).max).all():
                raise ModelError(f"its weights {name} are not all finite numbers")
        if not (isinstance(about["rules"], list) and about["rules"]):
            raise ModelError("it names no rules")
        if not isinstance(about["training"], dict):
            raise ModelError("its training settings are not a table")
        checks.choice("output", about["training"].get("output") or POLICY, (POLICY, Q_VALUES))
        encodings = RAW, STANDARD, RECALL, FIELDS, CARDS
        encoding = checks.choice("encoding", about["encoding"], encodings)
        rules = tuple(map(Rules.from_dict, about["rules"]))
        if encoding == RECALL and not recalls_alike(rules):
            raise ModelError("no network has perfect recall under its rules")
        return cls(
            weights={name: tensor.astype(np.float32) for name, tensor in weights.items()},
            rules=rules,
            encoding=encoding,
            reads_tokens=encoding == RECALL,
            activation=checks.choice("activation", about["activation"], ("relu", "tanh")),
            history=checks.integer("history", about["history"], 0, Layout.max_history),
            features=None if about["features"] is None else str(about["features"]),
            feature_width=checks.integer("feature_width", about["feature_width"], 0, 10**6),
            training=about["training"],
            feature_probe=_checked_probe(about.get("feature_probe", [])),
            name=source,
        )

    def outside_rules(self, rules: Rules) -> str | None:
        """If it was not trained on `rules`, a sentence on how the nearest of its own differ."""
        own = self.rules[self.table_for(rules)]
        names = self._differences(own, rules)
        trained, given = (
            ", ".join(f"{name}={getattr(each, name)!r}" for name in names) for each in (own, rules)
        )
        return f"{self} was trained with {trained}, not {given}" if names else None

    def table_for(self, rules: Rules) -> int:
        """Which of its sets of rules is nearest to `rules`, if possible of those that it reads."""
        distances = [
            (not self._reads_alike(own, rules), len(self._differences(own, rules)), own != rules)
            for own in self.rules
        ]
        return distances.index(min(distances))

    def encoder(self, rules: Rules) -> Encoder:
        """What makes its inputs in games by `rules`."""
        if rules.teams and not any(own.teams for own in self.rules):
            rules = dataclasses.replace(rules, teams=False)  # It never met a partner's mark.
        return Encoder(rules, self.history, self.feature_width, self.encoding)

    def can_read(self, rules: Rules) -> bool:
        """Whether its inputs have the right shape under `rules`."""
        return any(self._reads_alike(own, rules) for own in self.rules)

    def _reads_alike(self, own: Rules, rules: Rules) -> bool:
        if self.encoding == CARDS:
            return True
        if self.encoding == RECALL and not recalls_alike([own, rules]):
            return False
        same_table = self.encoding == STANDARD or own.players == rules.players
        return same_table and (own.deck, own.suits) == (rules.deck, rules.suits)

    def _differences(self, own: Rules, rules: Rules) -> list[str]:
        # Our encodings put the trump suit first. A user's features see the suits as they are.
        reorders_suits = self.encoding in (STANDARD, CARDS) and self.features is None
        ignored = _HARMLESS + ("trump",) * (reorders_suits or own.trump is None)
        if self.encoding == RECALL and not recalls_alike([own, rules]):
            ignored = tuple(name for name in ignored if name != "max_bouts")  # It sizes the inputs.
        names = (each.name for each in dataclasses.fields(Rules) if each.name not in ignored)
        return [name for name in names if getattr(own, name) != getattr(rules, name)]


def recalls_alike(tables: Sequence[Rules]) -> bool:
    """Whether one network can have perfect recall under all these rules."""
    if not all(map(PerfectRecall.fits, tables)):
        return False
    return len({tuple(PerfectRecall(rules, compact=True).shapes.values()) for rules in tables}) == 1


def _checked_probe(logits: Any) -> tuple[float, ...]:
    if not (isinstance(logits, list) and all(isinstance(logit, int | float) for logit in logits)):
        raise ModelError("its probe is not a list of numbers")
    return tuple(map(float, logits))


def checked_tokens(wanted: Any) -> int:
    """A network's `reads_tokens`."""
    if isinstance(wanted, bool):
        return wanted
    return checks.integer("reads_tokens, unless it is True or False,", wanted, 0, MAX_TOKENS)
