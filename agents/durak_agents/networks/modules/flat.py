"""The flat network, which is the default: a perceptron that judges each legal move."""

import contextlib
import functools
import itertools
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor, nn
from torch.nn.functional import pad

from durak_agents.networks.inputs.encoder import RECALL, STANDARD, Encoded, Encoder, Floats
from durak_agents.networks.modules.contract import Inputs
from durak_agents.networks.modules.heads import Heads, observed_in, scattered, state_of
from durak_agents.networks.modules.sparse_linear import BLOCK, SparseLinear
from durak_agents.networks.observed import Observed, sample
from durak_env import Layout
from durak_env.core import MAX_PLAYERS

MOVE_WIDTH = 64
# Skipping zeros pays while the weights stay in the processor's cache, unless it has bfloat16.
_CACHED_BYTES = 2**21
# In bfloat16 torch compiles a routine for each new shape, which costs more than padding to this.
_EVEN_MOVES = 256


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

    def forward(self, *parts: Any) -> Tensor:
        """The input is a tensor or, if it is to be centred, some of the encoder's arrays."""
        layers: list[Any] = list(self)
        first, *rest = layers
        weight, is_short = first.weight, _has_bfloat16(first.weight.device)
        is_sparse = weight.is_cpu and weight.nbytes <= _CACHED_BYTES and len(weight) % BLOCK == 0
        with torch.autocast(weight.device.type, torch.bfloat16) if is_short else _AS_IT_IS:
            if self.centre is None:
                values = first(*parts)
            elif is_sparse and not is_short:
                values = SparseLinear.apply(parts, weight, first.bias - weight @ self.centre)
            else:
                values = first(
                    torch.as_tensor(np.hstack(parts), device=weight.device) - self.centre
                )
            for layer in rest:
                values = layer(values.relu_())
        return values


_AS_IT_IS = contextlib.nullcontext()


class Critic(Stack):
    """Reads the position and the hidden cards. Its inputs are centred on `typical` decisions."""

    encoding = STANDARD

    def __init__(self, typical: Sequence[Observed], width: int, depth: int) -> None:
        encoding = _encoding_of(typical)
        inputs = (_everything(part, _encoded(part, encoding)) for part in typical)
        centre = _mean(list(map(np.hstack, inputs)))
        super().__init__([len(centre), *[width] * depth, MAX_PLAYERS], 0.1, centre)
        self.encoding = encoding

    def forward(self, inputs: Inputs, hidden: Mapping[str, Tensor]) -> Tensor:
        return self.values(observed_in(inputs, hidden))

    def values(self, observed: Observed, encoded: Encoded | None = None) -> Tensor:
        """It takes the policy's `encoded` decisions, or else encodes them without their moves."""
        if encoded is None:
            no_moves = observed._replace(action_mask=0 * observed.action_mask)
            encoded = _encoded(no_moves, self.encoding)
        everything = _everything(observed, encoded)
        return super().forward(*everything)[:, : observed.layout.rules.players].float()


class FlatNetwork(nn.Module):
    """Judges each legal move with the same weights, from the position and facts about its card.

    It plays one deck at any table. Its inputs are centred on `typical` decisions. If those have
    tokens, it has perfect recall.
    """

    encoding = STANDARD

    def __init__(
        self, layout: Layout, width: int = 128, depth: int = 2, typical: Sequence[Observed] = ()
    ) -> None:
        super().__init__()
        typical = typical or [sample(layout, None, False, games=64, steps=120)]
        self.encoding = _encoding_of(typical)
        encoded = [_encoded(part, self.encoding) for part in typical]
        position = _mean([part.positions for part in encoded])
        move = _mean([part.moves for part in encoded])
        self.trunk = Stack([len(position), *[width] * depth], centre=position)
        self.context = Stack([width, MOVE_WIDTH])
        self.move = Stack([len(move), MOVE_WIDTH], centre=move)
        self.judge = Stack([MOVE_WIDTH, MOVE_WIDTH, 1], last_gain=0.01)
        self.critic = Critic(typical, width, depth)
        self.belief = Stack([width, 2 * layout.rules.deck], last_gain=0.1)

    def heads(self, observed: Observed) -> "_FlatHeads":
        return _FlatHeads(self, observed)

    def forward(self, inputs: Inputs) -> dict[str, Tensor]:
        heads = self.heads(observed_in(inputs))
        return {"logits": heads.logits, "belief": heads.belief}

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


class _FlatHeads(Heads):
    def __init__(self, network: FlatNetwork, observed: Observed) -> None:
        self.observed, self._network = observed, network

    @cached_property
    def _encoded(self) -> Encoded:
        return _encoded(self.observed, self._network.encoding)

    @cached_property
    def _trunk(self) -> Tensor:
        return self._network.trunk(self._encoded.positions).relu_()

    @cached_property
    def logits(self) -> Tensor:
        network, encoded, device = self._network, self._encoded, self._trunk.device
        moves, rows, count = encoded.moves, encoded.rows, len(encoded.rows)
        if _has_bfloat16(device):
            spare = 0, -count % _EVEN_MOVES
            moves, rows = np.pad(moves, [spare, (0, 0)]), np.pad(rows, spare)
        joint = network.move(moves)
        joint += network.context(self._trunk).index_select(0, torch.as_tensor(rows, device=device))
        scores = network.judge(joint.relu_())[:count, 0].float()
        return scattered(scores, encoded.rows, encoded.actions, self.observed.action_mask.shape)

    @cached_property
    def values(self) -> Tensor:
        return self._network.critic.values(self.observed, vars(self).get("_encoded"))

    @cached_property
    def belief(self) -> Tensor:
        """The layer gives each card's log-odds, against the talon, of lying with the rival and with
        anyone else, with the suits in the standard order.
        """
        odds, rules = self._network.belief(self._trunk).float(), self.observed.layout.rules
        tensor = functools.partial(torch.as_tensor, device=odds.device)
        canonical = self._encoded.canonical
        places = np.argsort(canonical["suit_at"][:, : rules.suits], axis=1)
        by_suit = odds.view(-1, 2, rules.suits, rules.ranks)
        real = by_suit.gather(2, tensor(places)[:, None, :, None].expand_as(by_suit)).flatten(2)
        seats = real[:, :1]
        if rules.players > 2:
            is_rival = tensor(canonical["rival"][:, None] == np.arange(1, rules.players))
            seats = torch.where(is_rival[..., None], seats, real[:, 1:] - np.log(rules.players - 2))
        return pad(seats, (0, 0, 1, 1)).transpose(1, 2)


def _encoding_of(typical: Sequence[Observed]) -> str:
    return STANDARD if typical[0].tokens is None else RECALL


def _encoded(observed: Observed, encoding: str) -> Encoded:
    encoder = _encoder_for(observed, encoding)
    return encoder.encode(observed.observation, observed.action_mask, observed.tokens)


def _everything(observed: Observed, encoded: Encoded) -> tuple[Floats, Floats]:
    secrets = _encoder_for(observed).secrets(encoded, state_of(observed))
    return encoded.positions, secrets


def _encoder_for(observed: Observed, encoding: str = STANDARD) -> Encoder:
    layout = observed.layout
    features = observed.observation.shape[1] - layout.size
    return _encoder(layout.rules, layout.history, features, encoding)


_encoder = functools.lru_cache(maxsize=256)(Encoder)


def _mean(parts: Sequence[Floats]) -> Tensor:
    return torch.from_numpy(np.concatenate(parts)).mean(0)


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
