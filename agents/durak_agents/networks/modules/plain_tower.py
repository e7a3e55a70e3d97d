"""A tower in plain torch, for a device other than the CPU. It also defines what a tower is."""

import torch
from torch import Tensor

from durak_agents.networks.cards import tower
from durak_agents.networks.cards.items import HOLDER, RANK, SUIT, Items
from durak_agents.networks.cards.simd import LANES


def plain_tower(items: Items, weights: tower.Weights) -> Tensor:
    """`tower.outputs`, with every decision padded to as many items as the largest has."""
    device = weights.embed.device
    features, links, starts, _ = (torch.as_tensor(array, device=device) for array in items)
    sizes = starts.diff()
    order = torch.arange(int(sizes.max()), device=device)
    is_item = order < sizes[:, None]
    padded = (starts[:-1, None] + order) * is_item

    # Each relation is (decisions, hearer, speaker).
    speaks = is_item[:, None, :].float()
    suit, rank, holder = (links[padded, column] for column in (SUIT, RANK, HOLDER))
    same_suit, same_rank, same_holder = (
        (group[:, :, None] == group[:, None, :]) * speaks for group in (suit, rank, holder)
    )
    between = order - order[:, None] - 1  # how many items lie between, if the speaker is later
    kept = torch.as_tensor(tower.KEPT[0], device=device)
    later = kept ** between.clamp(min=0)[..., None] * (between >= 0)[..., None] * tower.SUIT_SCALE
    everyone = tower.EVERY_SCALE * speaks / sizes.sqrt()[:, None, None]

    vectors = features[padded] @ weights.embed
    for widen, bias, narrow in zip(weights.widen, weights.bias, weights.narrow, strict=True):
        wide = (vectors @ widen + bias).relu()
        higher, lower, ranked, held, every = wide[..., : tower.MIXED].split(LANES, dim=2)
        mixed = [
            torch.einsum("dhs,hsl,dsl->dhl", same_suit, later, higher),
            torch.einsum("dhs,shl,dsl->dhl", same_suit, later, lower),
            tower.RANK_SCALE * same_rank @ ranked,
            tower.HOLDER_SCALE * same_holder @ held,
            (everyone @ every).expand_as(every),
            wide[..., tower.MIXED :],
        ]
        vectors = vectors + torch.cat(mixed, dim=2) @ narrow
    return (vectors @ weights.read)[is_item]
