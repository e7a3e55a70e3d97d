"""The project's own network, written to the contract. `durak_agents` plays it without torch."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor, nn
from torch.nn.functional import pad

from durak_agents.networks.contract import Inputs, hidden_of, inputs_of
from durak_agents.networks.inputs.encoder import Decisions, Encoder, Floats
from durak_agents.networks.observed import Observed, sample
from durak_env import Layout, Rules
from durak_env.core import MAX_PLAYERS
from durak_experiments.training.sparse_linear import SparseLinear

MOVE_WIDTH = 64
# Skipping zeros pays while the weights stay in the processor's cache, unless it has bfloat16.
_CACHED_BYTES = 2**19
_CPU = torch.device("cpu")


class Stack(nn.ModuleList):
    """Linear layers of these sizes, with ReLU between them, that read `values - centre`.

    Inputs are all positive unless centred, and then a few steps of Adam can push a unit below zero
    for good.
    """

    def __init__(
        self, sizes: Sequence[int], last_gain: float = 1.0, centre: Tensor | None = None
    ) -> None:
        layers = [nn.Linear(*pair) for pair in itertools.pairwise(sizes)]
        for layer in layers:
            nn.init.orthogonal_(layer.weight, last_gain if layer is layers[-1] else 2**0.5)
            nn.init.zeros_(layer.bias)
        super().__init__(layers)
        self.centre: Tensor | None
        self.register_buffer("centre", centre)

    def forward(self, values: Tensor) -> Tensor:
        layers: list[Any] = list(self)
        first, *rest = layers
        if self.centre is None:
            values = first(values)
        elif values.is_cpu and first.weight.nbytes <= _CACHED_BYTES and not _has_bfloat16(_CPU):
            with torch.autocast("cpu", enabled=False):
                bias = first.bias - first.weight @ self.centre
            values = SparseLinear.apply(values, first.weight, bias)
        else:
            values = first(values - self.centre)
        for layer in rest:
            values = layer(values.relu_())
        return values


class Critic(Stack):
    """Reads the position and the hidden cards. Its inputs are centred on `typical` decisions."""

    def __init__(self, typical: Sequence[Observed], width: int, depth: int) -> None:
        centre = _mean(
            [
                _everything(inputs_of(part, _CPU), hidden_of(part.layout.rules, part.state, _CPU))
                for part in typical
            ]
        )
        super().__init__([len(centre), *[width] * depth, MAX_PLAYERS], 0.1, centre)

    def forward(self, inputs: Inputs, hidden: Mapping[str, Tensor]) -> Tensor:  # type: ignore[override]
        device = hidden["state"].device
        with _fastest(device):
            values = super().forward(torch.from_numpy(_everything(inputs, hidden)).to(device))
        return values[:, : inputs.layout.rules.players]


class MoveNetwork(nn.Module):
    """Judges each legal move with the same weights, from the position and facts about its card.

    It plays one deck at any table. Its inputs are centred on `typical` decisions.
    """

    def __init__(
        self, layout: Layout, width: int = 128, depth: int = 2, typical: Sequence[Observed] = ()
    ) -> None:
        super().__init__()
        typical = typical or [sample(layout, None, False, games=64, steps=120)]
        encoded = [_encoded(inputs_of(part, _CPU)) for part in typical]
        position = _mean([decisions.positions for decisions in encoded])
        move = _mean([decisions.moves for decisions in encoded])
        self.trunk = Stack([len(position), *[width] * depth], centre=position)
        self.context = Stack([width, MOVE_WIDTH])
        self.move = Stack([len(move), MOVE_WIDTH], centre=move)
        self.judge = Stack([MOVE_WIDTH, MOVE_WIDTH, 1], last_gain=0.01)
        self.critic = Critic(typical, width, depth)
        self.belief = Stack([width, 2 * layout.rules.deck], last_gain=0.1)

    def forward(self, inputs: Inputs) -> dict[str, Tensor]:
        decisions, mask = _encoded(inputs), inputs["action_mask"]
        tensor = functools.partial(torch.as_tensor, device=mask.device)
        # The CPU library compiles a routine for each new shape, which costs more than padding.
        count, spare = len(decisions.rows), -len(decisions.rows) % 256
        with _fastest(mask.device):
            read = self.trunk(tensor(decisions.positions)).relu_()
            joint = self.move(pad(tensor(decisions.moves), (0, 0, 0, spare)))
            joint += self.context(read).index_select(0, pad(tensor(decisions.rows), (0, spare)))
            scores = self.judge(joint.relu_())[:count, 0].float()
        places = tensor(decisions.rows * mask.shape[1] + decisions.actions)
        logits = scores.new_zeros(mask.numel()).scatter_(0, places, scores).view_as(mask)
        if not self.training:  # Self-play reads the belief only while it learns.
            return {"logits": logits}
        with _fastest(mask.device):
            odds = self.belief(read).float()
        return {"logits": logits, "belief": _by_holder(odds, decisions, inputs.layout.rules)}

    def model_weights(self) -> dict[str, Tensor]:
        """The weights as a model stores them, with the centring folded into the biases."""
        return self._fold({name: p.detach() for name, p in self.named_parameters()}, -1)

    def load_model_weights(self, weights: Mapping[str, Tensor]) -> None:
        self.load_state_dict(self._fold(dict(weights), +1), strict=False)

    def _fold(self, weights: dict[str, Tensor], sign: int) -> dict[str, Tensor]:
        for name, centre in self.named_buffers():
            layer = name.replace("centre", "0")
            shift = weights[f"{layer}.weight"] @ centre
            weights[f"{layer}.bias"] = weights[f"{layer}.bias"] + sign * shift
        return weights


def _by_holder(odds: Tensor, decisions: Decisions, rules: Rules) -> Tensor:
    """The contract's belief, from the log-odds against the talon that a card is with the rival,
    and with anyone else, which come with the suits in the standard order.
    """
    tensor = functools.partial(torch.as_tensor, device=odds.device)
    places = np.argsort(decisions.sights["suit_at"][:, : rules.suits], axis=1)
    by_suit = odds.view(-1, 2, rules.suits, rules.ranks)
    real = by_suit.gather(2, tensor(places)[:, None, :, None].expand_as(by_suit)).flatten(2)
    seats = real[:, :1]
    if rules.players > 2:
        is_rival = tensor(decisions.sights["rival"][:, None] == np.arange(1, rules.players))
        seats = torch.where(is_rival[..., None], seats, real[:, 1:] - np.log(rules.players - 2))
    return pad(seats, (0, 0, 1, 1)).transpose(1, 2)


def _encoded(inputs: Inputs) -> Decisions:
    """The compiled encoder's work, kept among the inputs so that the critic need not repeat it."""
    if "encoded" not in inputs:
        observation, mask = inputs["observation"], inputs["action_mask"]
        if "features" not in inputs:
            observation = observation.to(torch.int8)
        arrays = observation.cpu().numpy(), mask.cpu().numpy().view(np.int8)
        inputs["encoded"] = _encoder_for(inputs).encode(*arrays)
    return inputs["encoded"]


def _everything(inputs: Inputs, hidden: Mapping[str, Tensor]) -> Floats:
    decisions, states = _encoded(inputs), hidden["state"].to(torch.int8).cpu().numpy()
    return np.hstack([decisions.positions, _encoder_for(inputs).secrets(decisions, states)])


def _encoder_for(inputs: Inputs) -> Encoder:
    layout = inputs.layout
    return _encoder(layout.rules, layout.history, inputs["observation"].shape[1] - layout.size)


_encoder = functools.lru_cache(maxsize=256)(Encoder)


def _mean(parts: Sequence[Floats]) -> Tensor:
    return torch.from_numpy(np.concatenate(parts)).mean(0)


def _fastest(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device))


@functools.cache
def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies it natively. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    try:
        features = get_host_cpu_features()
    except RuntimeError:  # LLVM does not know this processor.
        return False
    return any(features.get(name) for name in ("avx512bf16", "amx-bf16"))
