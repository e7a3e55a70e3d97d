"""One linear layer of a network."""

from typing import Any

import numpy as np

from durak_agents.networks.inputs.encoder import Floats
from durak_env.compiler import kernel

# Larger weights do not stay in the processor's cache from one row to the next.
_CACHED_BYTES = 2**19


class Layer:
    """Computes `values @ weight.T + bias`.

    Most inputs are zero, and most ReLU units too. Skipping them beats BLAS, above all on the small
    batches of a search, and rounds alike at any batch size and on any processor.
    """

    def __init__(self, weight: Floats, bias: Floats, sparse: bool) -> None:
        if weight.ndim != 2 or bias.shape != weight.shape[:1]:
            raise ValueError("the weights and the biases do not match")
        self._weight, self._bias = np.ascontiguousarray(weight.T), bias
        self._sparse = sparse and weight.nbytes <= _CACHED_BYTES

    def __call__(self, values: Floats) -> Floats:
        if not self._sparse or values.shape[1] != len(self._weight):  # NumPy raises for the shape.
            return values @ self._weight + self._bias
        out = np.empty((len(values), len(self._bias)), np.float32)
        _add_rows(values, self._weight, self._bias, out, np.empty(values.shape[1], np.uint32))
        return out


@kernel
def _add_rows(values: Any, weight: Any, bias: Any, out: Any, active: Any) -> None:
    for row in range(len(values)):
        x, total, size = values[row], out[row], 0
        for i in range(len(x)):
            active[np.uint64(size)] = i
            size += x[i] != 0
        for j in range(len(total)):
            total[j] = bias[j]
        for k in range(0, size - 3, 4):
            a, b, c, d = active[k], active[k + 1], active[k + 2], active[k + 3]
            xa, xb, xc, xd = x[a], x[b], x[c], x[d]
            for j in range(len(total)):
                pair = xa * weight[a, j] + xb * weight[b, j]
                total[j] += pair + (xc * weight[c, j] + xd * weight[d, j])
        for k in range(size - size % 4, size):
            a, xa = active[k], x[active[k]]
            for j in range(len(total)):
                total[j] += xa * weight[a, j]
