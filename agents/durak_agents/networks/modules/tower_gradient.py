"""A tower on the CPU: the agents' own compiled pass, and its gradient written out by hand."""

from typing import Any

import torch
from torch import Tensor

from durak_agents.networks.cards import tower
from durak_agents.networks.cards.items import GROUPS, Items
from durak_agents.networks.cards.simd import LANES, each, fused, gated, load, multiply, store
from durak_agents.networks.cards.tower import MOST_AT_ONCE, aligned, end_of_run, mix, parts_of
from durak_env.compiler import kernel


class CompiledTower(torch.autograd.Function):
    """`apply(items, *weights)` is `tower.outputs`, with a gradient for the weights."""

    @staticmethod
    def forward(context: Any, items: Items, *weights: Tensor) -> Tensor:
        arrays = tower.Weights(*(weight.detach().numpy() for weight in weights))
        out, *context.kept = tower.forward(arrays, items)
        context.items = items
        context.save_for_backward(*weights)
        return torch.from_numpy(out)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        weights, items = tower.Weights(*context.saved_tensors), context.items
        totals = [torch.zeros_like(weight) for weight in weights]
        turned = (w.detach().mT.contiguous() for w in (weights.widen, weights.narrow, weights.read))
        _, width, wide = weights.widen.shape
        _backward(
            tuple(weight.numpy() for weight in turned),
            (items.features, items.links, items.starts),
            (*context.kept, gradients[0].contiguous().numpy()),
            (aligned(MOST_AT_ONCE + GROUPS + 1, wide), aligned(MOST_AT_ONCE, wide)),
            aligned(MOST_AT_ONCE, width),
            tuple(total.numpy() for total in totals),
        )
        return None, *totals


@kernel
def _backward(
    turned: Any, items: Any, passed: Any, rooms: Any, of_vectors: Any, totals: Any
) -> None:
    """Add to `totals`. `turned` are transposed weights, and `of_x` is the gradient of x."""
    widen, narrow, read = turned
    features, links, starts = items
    vectors, widened, of_outputs = passed
    of_embed, of_widen, of_bias, of_narrow, of_read = totals
    mixed, sums, zeros = parts_of(rooms[0])
    first = 0
    while first + 1 < len(starts):
        stop = end_of_run(starts, first)
        low, high, own_starts = starts[first], starts[stop], starts[first : stop + 1]
        count = high - low
        of_vector, of_wide = of_vectors[:count], rooms[1][:count]
        multiply(vectors[len(widen)][low:high].T, of_outputs[low:high], of_read, of_read)
        multiply(of_outputs[low:high], read, zeros, of_vector)
        for layer in range(len(widen) - 1, -1, -1):
            wide = widened[layer][low:high]
            mix(wide, links[low:high], own_starts, False, sums, mixed)
            multiply(mixed[:count].T, of_vector, of_narrow[layer], of_narrow[layer])
            multiply(of_vector, narrow[layer], zeros, mixed[:count])
            mix(mixed, links[low:high], own_starts, True, sums, of_wide)
            for j in range(0, wide.shape[1], LANES):
                total = load(of_bias[layer], 0, j)
                for i in range(count):
                    let_through = gated(load(wide, i, j), load(of_wide, i, j))
                    store(of_wide, i, j, let_through)
                    total = fused(let_through, each(1), total)
                store(of_bias[layer], 0, j, total)
            multiply(vectors[layer][low:high].T, of_wide, of_widen[layer], of_widen[layer])
            multiply(of_wide, widen[layer], of_vector, of_vector)
        multiply(features[low:high].T, of_vector, of_embed, of_embed)
        first = stop
