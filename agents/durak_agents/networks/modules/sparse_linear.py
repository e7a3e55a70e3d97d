"""A linear layer for inputs that are mostly zero, as the encoder's are, on the CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from durak_agents.networks.layer import Layer
from durak_env.compiler import kernel

_BLOCK = 64  # rows at a time, whose gradients stay in the nearest cache


class SparseLinear(torch.autograd.Function):
    """`apply(values, weight, bias)` is `linear` in float32, with no gradient for `values`."""

    @staticmethod
    def forward(context: Any, values: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(values)
        by_input = weight.detach().T.contiguous()  # Torch aligns to cache lines, and NumPy not.
        layer = Layer(by_input.numpy().T, bias.detach().numpy(), sparse=True)
        return torch.from_numpy(layer(values.numpy()))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor, Tensor]:
        values, gradient = context.saved_tensors[0].numpy(), gradients[0].contiguous()
        total = gradient.new_zeros(values.shape[1], gradient.shape[1])
        rows, counts = np.empty((len(total), _BLOCK), np.uint32), np.empty(len(total), np.uint32)
        _add_outer_products(values, gradient.numpy(), total.numpy(), rows, counts)
        return None, total.T, gradient.sum(0)


@kernel
def _add_outer_products(values: Any, gradient: Any, total: Any, rows: Any, counts: Any) -> None:
    """`total += values.T @ gradient`. Each input first lists the `rows` where it is not zero."""
    for first in range(0, len(values), _BLOCK):
        counts[:] = 0
        for row in range(first, min(first + _BLOCK, len(values))):
            x = values[row]
            for i in range(len(x)):
                rows[i, counts[i]] = row
                counts[i] += x[i] != 0
        for i in range(len(total)):
            out, active, count = total[i], rows[i], np.int64(counts[i])
            for k in range(0, count - 3, 4):
                a, b, c, d = active[k], active[k + 1], active[k + 2], active[k + 3]
                xa, xb, xc, xd = values[a, i], values[b, i], values[c, i], values[d, i]
                for j in range(len(out)):
                    pair = xa * gradient[a, j] + xb * gradient[b, j]
                    out[j] += pair + (xc * gradient[c, j] + xd * gradient[d, j])
            for a in active[count - count % 4 : count]:
                xa = values[a, i]
                for j in range(len(out)):
                    out[j] += xa * gradient[a, j]
