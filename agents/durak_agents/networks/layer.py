"""One linear layer of a network."""

from typing import Any

import numpy as np

from durak_agents.networks.inputs.encoder import Floats
from durak_env.compiler import compiled, kernel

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

    def __call__(self, values: Floats, rectified: bool = False) -> Floats:
        """With `rectified`, the inputs first go through ReLU, and may be overwritten."""
        width, outputs = self._weight.shape
        if not self._sparse or values.shape[1] != width:  # NumPy raises for the shape.
            inputs = np.maximum(values, 0, out=values) if rectified else values
            return inputs @ self._weight + self._bias
        out = np.empty((values.shape[0], outputs), np.float32)
        _add_rows(values, rectified, self._weight, self._bias, out, np.empty(width, np.uint32))
        return out


@compiled
def _sum_of_four(x: Any, weight: Any, rows: Any, j: int) -> float:
    a, b, c, d = rows
    at = np.uint64(j)
    return (
        x[0] * weight[a, at] + x[1] * weight[b, at] + (x[2] * weight[c, at] + x[3] * weight[d, at])
    )


@compiled
def _four(x: Any, active: Any, k: int) -> tuple[Any, Any]:
    a, b, c, d = active[k], active[k + 1], active[k + 2], active[k + 3]
    return (x[a], x[b], x[c], x[d]), (a, b, c, d)


@kernel
def _add_rows(values: Any, rectified: bool, weight: Any, bias: Any, out: Any, active: Any) -> None:
    """Released players' moves depend on the order of these sums: four inputs at a time."""
    for row in range(len(values)):
        x, total, size = values[row], out[row], 0
        for i in range(len(x)):
            active[np.uint64(size)] = i
            size += x[i] > 0 if rectified else x[i] != 0
        for j in range(len(total)):
            total[j] = bias[j]
        for k in range(0, size - 7, 8):
            (first, rows), (second, later) = _four(x, active, k), _four(x, active, k + 4)
            for j in range(len(total)):
                so_far = total[j] + _sum_of_four(first, weight, rows, j)
                total[j] = so_far + _sum_of_four(second, weight, later, j)
        if size % 8 >= 4:
            first, rows = _four(x, active, size - size % 8)
            for j in range(len(total)):
                total[j] += _sum_of_four(first, weight, rows, j)
        for k in range(size - size % 4, size):
            a, xa = active[k], x[active[k]]
            for j in range(len(total)):
                total[j] += xa * weight[a, j]
