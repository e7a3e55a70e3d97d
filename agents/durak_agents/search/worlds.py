"""Worlds: whole games that agree with what one seat knows."""

from typing import Any

import numpy as np

from durak_env import Card, View
from durak_env.compiler import compiled_apart, kernel
from durak_env.engine.knowledge import Clues, redeal, try_deal
from durak_env.engine.state import STATE, State, States, copy_states, snapshot
from durak_env.errors import AgentError
from durak_env.game.rules import bits

_TRIES = 16
_BELIEF_WORLDS = 20_000


@compiled_apart
def next_world(worlds: States, clues: Clues) -> None:
    """Deal `worlds[0]` afresh from its own random stream.

    If the first lead was a surprise, few deals agree with it. Then the old world stays after a
    few tries, which bounds the time and still leaves every consistent world equally likely.
    """
    world: State = snapshot(worlds[0])
    for _ in range(_TRIES):
        if try_deal(world, clues, 0):
            worlds[0] = world
            return
    worlds[0].random = world.random


@kernel
def _deal(worlds: States, clues: Any) -> None:
    redeal(worlds[0], clues[0])


def first_world(view: View, key: int) -> States:
    """One world for `view`, in an array of one, from which `next_world` goes on."""
    worlds = copy_states(view._now)
    worlds["random"] = key
    _deal(worlds, view._clues)
    return worlds


@kernel
def _draw(source: States, clues: Any, worlds: States) -> None:
    for k in range(len(worlds)):
        next_world(source, clues[0])
        worlds[k] = source[0]


def uniform_belief(view: View, key: int) -> dict[Card, tuple[float, ...]]:
    """`holder_shares`, if all consistent deals are equally likely."""
    require_view(view)
    worlds = np.empty(_BELIEF_WORLDS, STATE)
    _draw(first_world(view, key), view._clues, worlds)
    return holder_shares(view, worlds)


def holder_shares(view: View, worlds: States) -> dict[Card, tuple[float, ...]]:
    """For each card that the seat has not seen: how often each seat has it, then the talon."""
    hands, shares = worlds["hands"][:, : view.rules.players].T.copy(), {}
    for card in bits(int(view._clues["never_seen"][0])):
        held = (hands >> card & 1).sum(axis=1).tolist()
        shares[view.rules.cards[card]] = tuple(
            count / len(worlds) for count in (*held, len(worlds) - sum(held))
        )
    return shares


def require_view(view: View) -> None:
    if not isinstance(view, View):
        raise AgentError(f"a belief is about a view, as from game.view(seat), not {view!r}")
