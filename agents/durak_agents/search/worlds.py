"""Worlds: whole games that agree with what one seat knows."""

from typing import Any

import numpy as np

from durak_env import Card, View
from durak_env.engine.bitboards import lowest
from durak_env.engine.compiler import compiled_apart, kernel
from durak_env.engine.deal import choose_leader
from durak_env.engine.knowledge import Clues, cards_at, fill_open_places
from durak_env.engine.state import NOBODY, State, States, copy_states, snapshot
from durak_env.errors import AgentError
from durak_env.game.rules import bits

_TRIES = 16
_BELIEF_WORLDS = 20_000


@compiled_apart
def next_world(worlds: States, clues: Clues) -> bool:
    """Deal `worlds[0]` afresh from its own random stream; return whether that succeeded.

    If the first lead was a surprise, few deals agree with it. Then the old world stays after a
    few tries, which bounds the time and still leaves every consistent world equally likely.
    """
    world: State = snapshot(worlds[0])
    for _ in range(_TRIES):
        fill_open_places(world, clues)
        if clues.leader == NOBODY or choose_leader(world) == clues.leader:
            drawn = (1 << world.drawn) - 1
            for seat in range(world.players):
                unseen = cards_at(world, clues.places[seat] & drawn) & ~world.seen
                world.hands[seat] = world.hands[seat] & world.seen | unseen
            worlds[0] = world
            return True
    worlds[0].random = world.random
    return False


@kernel
def _deal(worlds: States, clues: Any) -> bool:
    return next_world(worlds, clues[0])


def first_world(view: View, key: int) -> States:
    """One world for `view`, in an array of one, from which `next_world` goes on."""
    worlds = copy_states(view._now)
    worlds["random"] = key
    while not _deal(worlds, view._clues):
        pass
    return worlds


@kernel
def _count_holders(worlds: States, clues: Any, samples: int, held: Any) -> None:
    world = worlds[0]
    for _ in range(samples):
        next_world(worlds, clues[0])
        for seat in range(world.players):
            cards = world.hands[seat] & clues[0].never_seen
            while cards:
                held[lowest(cards), seat] += 1
                cards &= cards - 1


def uniform_belief(view: View, key: int) -> dict[Card, tuple[float, ...]]:
    """Where each card that the seat has not seen lies, if all consistent deals are equally likely.

    A card's tuple holds the probability of each seat and then of the talon.
    """
    if not isinstance(view, View):
        raise AgentError(f"a belief is about a view, as from game.view(seat), not {view!r}")
    held = np.zeros((view.rules.deck, view.rules.players + 1), np.int64)
    _count_holders(first_world(view, key), view._clues, _BELIEF_WORLDS, held)
    held[:, -1] = _BELIEF_WORLDS - held.sum(1)
    shares = (held / _BELIEF_WORLDS).tolist()
    hidden = bits(int(view._clues["never_seen"][0]))
    return {view.rules.cards[card]: tuple(shares[card]) for card in hidden}
