"""Worlds drawn by how likely the network thinks it that each hidden card is where it lies."""

from typing import Any

import numpy as np

from durak_agents.networks.inputs.encoder import Decisions
from durak_agents.networks.network import Network
from durak_agents.search.worlds import first_world, next_world
from durak_env import View
from durak_env.compiler import compiled_apart, kernel
from durak_env.engine.bitboards import count, nth
from durak_env.engine.knowledge import Clues, leads_rightly
from durak_env.engine.randomness import roll
from durak_env.engine.state import STATE, State, States

_SWAPS_PER_CARD = 6
_GRAIN = 2**14


class LikelyWorlds:
    """A stream of worlds for `view`, whose encoding is `decision`."""

    def __init__(self, network: Network, view: View, decision: Decisions, key: int) -> None:
        rules, sight = view.rules, decision.sights[0]
        log_odds = network.belief(decision.positions).astype(np.float64)
        by_place = np.exp(log_odds).reshape(2, rules.suits, rules.ranks)
        rival, others = by_place[:, np.argsort(sight["suit_at"][: rules.suits])].reshape(2, -1)
        # For each card, its odds of being in each hand, and last in the talon.
        self._odds = np.ones((rules.deck, rules.players + 1))
        self._odds[:, :-1] = others[:, None]
        self._odds[:, (view.seat + sight["rival"]) % rules.players] = rival
        self._source, self._clues = first_world(view, key), view._clues

    def draw(self, count: int) -> States:
        worlds = np.empty(count, STATE)
        _draw(self._source, self._clues, self._odds, worlds)
        return worlds


@compiled_apart
def holder(world: State, card: int) -> int:
    """The seat that holds a hidden card, or the number of players if it is in the talon."""
    seat = 0
    while seat < world.players and not world.hands[seat] >> card & 1:
        seat += 1
    return seat


@compiled_apart
def lean(world: State, clues: Clues, odds: Any) -> None:
    """Swap hidden cards by the Metropolis rule, so that a world is as likely as its odds say."""
    places = 0
    for place in range(world.cards):
        places |= (clues.never_seen >> world.deck[place] & 1) << place
    hidden = count(places)
    for _ in range(_SWAPS_PER_CARD * hidden):
        p, q = nth(places, roll(world, hidden)), nth(places, roll(world, hidden))
        a, b = world.deck[p] + 0, world.deck[q] + 0
        has_a, has_b = holder(world, a), holder(world, b)
        ratio = odds[a, has_b] * odds[b, has_a] / (odds[a, has_a] * odds[b, has_b])
        if roll(world, _GRAIN) >= ratio * _GRAIN:
            continue
        world.deck[p], world.deck[q] = b, a
        pair = 1 << a ^ 1 << b
        if pair & world.trumps and not leads_rightly(world, clues):
            world.deck[p], world.deck[q] = a, b
            continue
        for seat in (has_a, has_b):
            if seat < world.players:
                world.hands[seat] ^= pair


@kernel
def _draw(source: States, clues: Any, odds: Any, worlds: States) -> None:
    for k in range(len(worlds)):
        next_world(source, clues[0])
        worlds[k] = source[0]
        lean(worlds[k], clues[0], odds)
        source[0].random = worlds[k].random
