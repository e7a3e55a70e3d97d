"""The policy and the critic in torch. `durak_agents.networks.network` is their twin in NumPy."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from durak_agents.networks.inputs.encoder import Encoder
from durak_env.engine.state import MAX_PLAYERS

MOVE_WIDTH = 64


class Stack(nn.ModuleList):
    """Linear layers of these sizes, with ReLU between them."""

    def __init__(self, sizes: Sequence[int], last_gain: float = 1.0) -> None:
        layers = [nn.Linear(*pair) for pair in itertools.pairwise(sizes)]
        for layer in layers:
            nn.init.orthogonal_(layer.weight, last_gain if layer is layers[-1] else 2**0.5)
            nn.init.zeros_(layer.bias)
        super().__init__(layers)

    def forward(self, values: Tensor) -> Tensor:
        for depth, layer in enumerate(self):
            values = layer(values.relu_() if depth else values)
        return values


class Networks(nn.Module):
    """The policy judges each legal move with the same weights. Only the critic gets `secrets`."""

    def __init__(self, encoder: Encoder, width: int, depth: int) -> None:
        super().__init__()
        hidden = [width] * depth
        self.trunk = Stack([encoder.position_size, *hidden])
        self.context = Stack([width, MOVE_WIDTH])
        self.move = Stack([encoder.move_size, MOVE_WIDTH])
        self.judge = Stack([MOVE_WIDTH, MOVE_WIDTH, 1], last_gain=0.01)
        seen = encoder.position_size + encoder.secrets_size
        self.critic = Stack([seen, *hidden, MAX_PLAYERS], last_gain=0.1)

    def logits(self, positions: Tensor, moves: Tensor, rows: Tensor) -> Tensor:
        """One for each of the `moves`, which belongs to the position in its row."""
        context = self.context(self.trunk(positions).relu_())
        joint = self.move(moves) + context.index_select(0, rows)
        return self.judge(joint.relu_())[:, 0].float()

    def values(self, positions: Tensor, secrets: Tensor) -> Tensor:
        """The expected reward of each seat, clockwise from the one to play."""
        return self.critic(torch.cat([positions, secrets], dim=1)).float()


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
