"""A linear layer for inputs that are mostly zero, as the encoder's are, on the CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from durak_agents.networks.cards.simd import LANES, each, fused, load, store
from durak_agents.networks.inputs.encoder import Floats
from durak_env.compiler import kernel

# Outputs are taken so many at a time: their sums fit in the registers, and the weights of the
# common inputs in the nearest cache.
BLOCK = 4 * LANES
_SECOND, _THIRD, _FOURTH = LANES, 2 * LANES, 3 * LANES


class SparseLinear(torch.autograd.Function):
    """`apply(parts, weight, bias)` is `linear` of some arrays side by side, in float32.

    The number of outputs must be a multiple of `BLOCK`.
    """

    @staticmethod
    def forward(context: Any, parts: tuple[Floats, ...], weight: Tensor, bias: Tensor) -> Tensor:
        rows, (outputs, context.inputs) = len(parts[0]), weight.shape
        if (width := sum(part.shape[1] for part in parts)) != context.inputs:
            raise ValueError(f"the layer has {context.inputs} inputs, and was given {width}")
        most = rows * context.inputs + 1
        listed = (
            np.empty(rows + 1, np.uint64),
            np.empty(most, np.uint32),
            np.empty(most, np.float32),
        )
        _list_nonzeros(parts, *listed)
        context.listed, out = listed, weight.new_empty(rows, outputs)
        by_input = weight.new_empty(context.inputs, outputs)  # Torch aligns to cache lines.
        _transpose(weight.detach().numpy(), by_input.numpy())
        _multiply(*listed, by_input.numpy(), bias.detach().numpy()[None], out.numpy())
        return out

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor, Tensor]:
        gradient = gradients[0].contiguous()
        by_input = gradient.new_zeros(context.inputs, gradient.shape[1])
        starts, columns, values = context.listed
        _add_outer_products(starts, columns, values, gradient.numpy(), by_input.numpy())
        by_output = gradient.new_empty(gradient.shape[1], context.inputs)
        _transpose(by_input.numpy(), by_output.numpy())
        return None, by_output, gradient.sum(0)


@kernel
def _list_nonzeros(parts: Any, starts: Any, columns: Any, values: Any) -> None:
    """The parts as a matrix in compressed sparse rows."""
    count = starts[0] = np.uint64(0)
    for row in range(len(starts) - 1):
        first = 0
        for part in parts:
            own = part[row]
            for i in range(len(own)):
                columns[count], values[count] = first + i, own[i]
                count += np.uint64(own[i] != 0)
            first += len(own)
        starts[row + 1] = count


@kernel
def _transpose(matrix: Any, out: Any) -> None:
    for first in range(0, len(matrix), 8):
        rows = matrix[first : first + 8]
        for j in range(matrix.shape[1]):
            own = out[j, first : first + 8]
            for i in range(len(rows)):
                own[i] = rows[i, j]


@kernel
def _multiply(starts: Any, columns: Any, values: Any, weight: Any, bias: Any, out: Any) -> None:
    for j in range(0, out.shape[1], BLOCK):
        for row in range(len(out)):
            a, b = load(bias, 0, j), load(bias, 0, j + _SECOND)
            c, d = load(bias, 0, j + _THIRD), load(bias, 0, j + _FOURTH)
            for k in range(starts[row], starts[row + 1]):
                i, x = np.int64(columns[k]), each(values[k])
                a, b = fused(x, load(weight, i, j), a), fused(x, load(weight, i, j + _SECOND), b)
                c = fused(x, load(weight, i, j + _THIRD), c)
                d = fused(x, load(weight, i, j + _FOURTH), d)
            store(out, row, j, a)
            store(out, row, j + _SECOND, b)
            store(out, row, j + _THIRD, c)
            store(out, row, j + _FOURTH, d)


@kernel
def _add_outer_products(starts: Any, columns: Any, values: Any, gradient: Any, total: Any) -> None:
    for j in range(0, total.shape[1], BLOCK):
        for row in range(len(gradient)):
            a, b = load(gradient, row, j), load(gradient, row, j + _SECOND)
            c, d = load(gradient, row, j + _THIRD), load(gradient, row, j + _FOURTH)
            for k in range(starts[row], starts[row + 1]):
                i, x = np.int64(columns[k]), each(values[k])
                store(total, i, j, fused(x, a, load(total, i, j)))
                store(total, i, j + _SECOND, fused(x, b, load(total, i, j + _SECOND)))
                store(total, i, j + _THIRD, fused(x, c, load(total, i, j + _THIRD)))
                store(total, i, j + _FOURTH, fused(x, d, load(total, i, j + _FOURTH)))
