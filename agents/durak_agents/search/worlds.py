"""Where the hidden cards lie in the worlds that a sampler deals."""

from typing import Any

import numpy as np

from durak_env import AgentError, Card, View, core
from durak_env.compiler import kernel

_EVEN_WORLDS = 20_000


def uniform_belief(view: View, key: int) -> dict[Card, tuple[float, ...]]:
    """`holder_shares`, if all consistent deals are equally likely."""
    require_view(view)
    return holder_shares(view, view.sampler(key % 2**64), _EVEN_WORLDS)


def holder_shares(view: View, sampler: Any, worlds: int) -> dict[Card, tuple[float, ...]]:
    """For each card that the seat has not seen: how often each seat has it, then the talon."""
    counts = np.zeros((view.rules.deck, view.rules.players + 1), np.int64)
    _count_holders(sampler, core.empty(1), view.seat, worlds, counts)
    shares = zip(view.rules.cards, (counts / worlds).tolist(), strict=True)
    return {card: tuple(row) for card, row in shares if any(row)}


@kernel
def _count_holders(samplers: Any, worlds: Any, own_seat: int, draws: int, counts: Any) -> None:
    world, players = worlds[0], counts.shape[1] - 1
    for _ in range(draws):
        core.sample_world(samplers[0], world)
        hidden = core.deck(world).cards & ~core.seen(world) & ~core.hand(world, own_seat)
        for holder in range(players + 1):
            cards = hidden & core.hand(world, holder) if holder < players else hidden
            hidden ^= cards
            while cards:
                counts[core.lowest(cards), holder] += 1
                cards &= cards - 1


def require_view(view: View) -> None:
    if not isinstance(view, View):
        raise AgentError(f"a belief is about a view, as from game.view(seat), not {view!r}")
