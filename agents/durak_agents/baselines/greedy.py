"""`greedy`: the fixed yardstick. Published figures depend on it, so it never changes."""

from typing import Any

from durak_agents.baselines.rule_agent import RuleAgent
from durak_env.compiler import compiled, kernel
from durak_env.engine.bitboards import Cards, lowest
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


class GreedyAgent(RuleAgent):
    """Plays its cheapest legal card, and a transfer before a defence with the same card.

    It never shows, and takes or passes only when it has no card to play, except that it adds no
    trump to a bout while the talon lasts.
    """

    _rule = staticmethod(_greedy_actions)
