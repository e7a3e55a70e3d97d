"""`greedy`: the fixed yardstick. Published figures depend on it, so it never changes."""

from typing import Any

from durak_agents.baselines.rule_agent import Position, RuleAgent, require_move
from durak_env import core
from durak_env.compiler import compiled, kernel
from durak_env.pickling import pickled


@compiled
def cheapest(position: Position, cards: int) -> int:
    """Of some cards, the lowest non-trump or else the lowest trump; ties go by suit order."""
    deck = core.deck(position)
    plain = cards & ~deck.trumps
    if not plain:
        return core.lowest(cards)
    ranks = 0
    for suit in range(deck.suits):
        ranks |= plain >> (suit * deck.ranks)
    return core.lowest(plain & (deck.lowest_rank << core.lowest(ranks)))


@compiled
def greedy_action(position: Position) -> int:
    """The action of `greedy-v1` in a position of `durak_env.core`, for compiled playouts."""
    require_move(position)
    bout = core.bout(position)
    attacks, defences, transfers, _ = core.legal_moves(position)
    if bout.answering:
        if not defences | transfers:
            return core.action(position, core.TAKE, -1)
        card = cheapest(position, defences | transfers)
        return core.action(position, core.TRANSFER if transfers >> card & 1 else core.DEFEND, card)
    if bout.attacks and core.talon_size(position):
        attacks &= ~core.deck(position).trumps
    if not attacks:
        return core.action(position, core.PASS, -1)
    return core.action(position, core.ATTACK, cheapest(position, attacks))


@kernel
def _greedy_actions(positions: Any, actions: Any) -> None:
    for i in range(len(positions)):
        actions[i] = greedy_action(positions[i])


@pickled
class GreedyAgent(RuleAgent):
    """Plays its cheapest legal card, and a transfer before a defence with the same card.

    It never shows, and takes or passes only when it has no card to play, except that it adds no
    trump to a bout while the talon lasts.
    """

    _rule = staticmethod(_greedy_actions)
    act_compiled = greedy_action
