"""`greedy`: the fixed yardstick. Published figures depend on it, so it never changes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.seeded import SeededAgent, moves_to_choose
from durak_env import Move, View, ViewBatch
from durak_env.engine.bitboards import Cards, lowest
from durak_env.engine.compiler import compiled, kernel
from durak_env.engine.legal import legal_moves
from durak_env.engine.state import (
    ANSWERING,
    DEFEND,
    PASS,
    TAKE,
    TRANSFER,
    State,
    States,
    talon_size,
)


@compiled
def cheapest(state: State, cards: Cards) -> int:
    """Of some cards, the lowest non-trump or else the lowest trump; ties go by suit order."""
    plain = cards & ~state.trumps
    if not plain:
        return lowest(cards)
    ranks = 0
    for suit in range(state.suits):
        ranks |= plain >> suit * state.ranks
    return lowest(plain & state.lowest_rank << lowest(ranks))


@compiled
def greedy_action(state: State) -> int:
    n = state.cards
    attacks, defences, transfers, _ = legal_moves(state)
    if state.phase == ANSWERING:
        if not defences | transfers:
            return 3 * n + TAKE
        card = cheapest(state, defences | transfers)
        return (TRANSFER if transfers >> card & 1 else DEFEND) * n + card
    if state.attack_count and talon_size(state):
        attacks &= ~state.trumps
    return cheapest(state, attacks) if attacks else 3 * n + PASS


@kernel
def _greedy_actions(states: States, actions: Any) -> None:
    for i in range(len(states)):
        actions[i] = greedy_action(states[i])


class GreedyAgent(SeededAgent):
    """Plays its cheapest legal card, and a transfer before a defence with the same card.

    It never shows, and takes or passes only when it has no card to play, except that it adds no
    trump to a bout while the talon lasts.
    """

    def act(self, view: View) -> Move:
        moves_to_choose(view)
        return view.rules.move(self._actions(view._now)[0])

    def act_batch(self, views: ViewBatch) -> NDArray[np.int64]:
        return self._actions(views._states)

    def policy(self, view: View) -> dict[Move, float]:
        chosen = self.act(view)
        return {move: float(move == chosen) for move in view.legal_moves()}

    def _actions(self, states: States) -> NDArray[np.int64]:
        actions = np.empty(len(states), np.int64)
        _greedy_actions(states, actions)
        return actions
