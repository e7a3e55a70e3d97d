"""The policy and the critic in torch. `durak_agents.networks.network` is their twin."""

import itertools
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from durak_agents.networks.inputs.position import holder_columns, unseen_columns
from durak_env.core import MAX_PLAYERS
from durak_experiments.training.selfplay.games import Sight

MOVE_WIDTH = 64


class Stack(nn.ModuleList):
    """Linear layers of these sizes, with ReLU between them, that read `values - centre`."""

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
        if self.centre is not None:
            values = values - self.centre.to(values.dtype)
        for depth, layer in enumerate(self):
            values = layer(values.relu_() if depth else values)
        return values


class Networks(nn.Module):
    """The policy judges each legal move with the same weights. Only the critic gets `secrets`.

    Inputs are centred on a `typical` sight. They are all positive otherwise, and then a few steps
    of Adam can push a unit below zero for good.
    """

    def __init__(self, typical: Sight, cards: int, width: int, depth: int) -> None:
        super().__init__()
        self._cards = cards
        hidden = [width] * depth
        position, secrets, move = (part.float().mean(0).cpu() for part in typical[:3])
        everything = torch.cat([position, secrets])
        self.trunk = Stack([len(position), *hidden], centre=position)
        self.context = Stack([width, MOVE_WIDTH])
        self.move = Stack([len(move), MOVE_WIDTH], centre=move)
        self.judge = Stack([MOVE_WIDTH, MOVE_WIDTH, 1], last_gain=0.01)
        self.critic = Stack([len(everything), *hidden, MAX_PLAYERS], 0.1, centre=everything)
        self.belief = Stack([width, 2 * cards], last_gain=0.1)

    def read(self, positions: Tensor) -> Tensor:
        """What the trunk makes of each position, for `logits` and `surprise`."""
        return self.trunk(positions).relu_()

    def logits(self, read: Tensor, moves: Tensor, rows: Tensor) -> Tensor:
        """One for each of the `moves`, which belongs to the position in its row."""
        context = self.context(read)
        # The CPU library compiles a routine for each new shape, which costs more than padding.
        spare = -len(rows) % 256
        joint = self.move(pad(moves, (0, 0, 0, spare)))
        joint += context.index_select(0, pad(rows, (0, spare)))
        return self.judge(joint.relu_())[: len(rows), 0].float()

    def surprise(self, read: Tensor, sight: Sight) -> Tensor:
        """The belief's cross-entropy for an unseen card: with the rival, another, or neither."""
        odds = self.belief(read).float().view(-1, 2, self._cards).clamp(-30, 30)
        held = sight.secrets[:, holder_columns(self._cards)].view_as(odds)
        unseen = sight.positions[:, unseen_columns(self._cards)].float()
        each = odds.exp().sum(1).log1p() - (odds * held).sum(1)
        return (each * unseen).sum() / unseen.sum().clamp(min=1)

    def values(self, positions: Tensor, secrets: Tensor) -> Tensor:
        """The expected reward of each seat, clockwise from the one to play."""
        return self.critic(torch.cat([positions, secrets], dim=1)).float()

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


def log_softmax(logits: Tensor, rows: Tensor, size: int) -> Tensor:
    """The log-probability of each move among those of its row."""
    top = logits.new_zeros(size).scatter_reduce(
        0, rows, logits.detach(), "amax", include_self=False
    )
    shifted = logits - top[rows]
    totals = logits.new_zeros(size).index_add(0, rows, shifted.exp())
    return shifted - totals.log().index_select(0, rows)


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return torch.bfloat16 if native else torch.float32
