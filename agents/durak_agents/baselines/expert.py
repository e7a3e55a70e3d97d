"""`expert`: the habits of a good player, as a score for each move.

It reads only its own hand and what everyone has seen, so a search may run it on a sampled world.
Published figures depend on its moves: to change them, add a version.
"""

from typing import Any

import numpy as np

from durak_agents.baselines import expert_weights as weights
from durak_agents.baselines.rule_agent import Position, RuleAgent, require_move
from durak_env import core
from durak_env.compiler import compiled, compiled_apart, kernel
from durak_env.core import beaters, count, lowest, same_rank
from durak_env.pickling import pickled


@compiled
def own_hand(position: Position) -> int:
    return core.hand(position, core.to_play(position))


@compiled
def worth(position: Position, stage: int, card: int) -> float:
    """What it costs to part with a card. A plain ace is the zero."""
    deck = core.deck(position)
    below_ace = deck.ranks - 1 - core.rank_of(position, card)
    if not deck.trumps >> card & 1:
        return -below_ace
    return (
        weights.TRUMP[stage]
        + weights.TRUMP_RANK[stage] * (4 - below_ace)
        + weights.TRUMP_PER_DRAW[stage] * core.talon_size(position)
    )


@compiled
def chance_to_hold(position: Position, hand: int, cards: int) -> float:
    """How likely another's `hand` is to hold any of `cards`. Its unseen cards are only counted."""
    seen = core.seen(position)
    if hand & seen & cards:
        return 1.0
    hidden = core.deck(position).cards & ~seen & ~own_hand(position)
    elsewhere = 1.0 - count(hand & ~seen) / max(count(hidden), 1)
    none = 1.0
    for _ in range(count(hidden & cards)):
        none *= elsewhere
    return 1.0 - none


@compiled
def mates(position: Position, card: int) -> int:
    """How many other plain cards of the same rank the seat to play holds."""
    plain = own_hand(position) & ~core.deck(position).trumps
    return count(plain & same_rank(position, card) & ~(1 << card))


@compiled
def lead_score(position: Position, stage: int, card: int) -> float:
    answers, rank = beaters(position, card), same_rank(position, card)
    defender = core.hand(position, core.bout(position).defender)
    weak_suit = 1 - chance_to_hold(position, defender, answers & ~core.deck(position).trumps)
    return (
        weights.LEAD_PAIR[stage] * mates(position, card)
        + weights.LEAD_WEAK_SUIT[stage] * weak_suit
        + weights.LEAD_UNBEATABLE[stage] * (1 - chance_to_hold(position, defender, answers))
        + weights.LEAD_MATCHED[stage] * chance_to_hold(position, defender, rank)
        - worth(position, stage, card)
    )


@compiled
def throw_score(position: Position, stage: int, card: int) -> float:
    """Above zero if adding `card` to the bout is better than passing."""
    bout = core.bout(position)
    score = (
        weights.THROW_PAIR[stage] * mates(position, card)
        + weights.THROW_LAST[stage] / count(own_hand(position))
        - worth(position, stage, card)
    )
    if bout.taken:
        return score + weights.THROW_AFTER_TAKE[stage]
    defender = core.hand(position, bout.defender)
    unbeatable = 1 - chance_to_hold(position, defender, beaters(position, card))
    return (
        score
        + weights.THROW_IN[stage]
        + weights.THROW_UNBEATABLE[stage] * unbeatable
        + weights.THROW_AT_ONCE[stage] * bout.volley_open
    )


@compiled
def defence_score(position: Position, stage: int, card: int) -> float:
    """Above zero if beating with `card` is better than taking."""
    bout = core.bout(position)
    score = (
        weights.BEAT[stage]
        + weights.BEAT_TABLE[stage] * bout.answers
        - weights.BEAT_JUNK[stage] * worth(position, stage, bout.to_beat)
        + weights.BEAT_LAST[stage] / (bout.limit - bout.answers)
        + weights.BEAT_PAIR[stage] * mates(position, card)
        - worth(position, stage, card)
    )
    if bout.ranks >> card & 1 or bout.attacks == bout.limit:
        return score
    own_team, opponents = core.team(position, bout.defender), 0
    for seat in range(core.rules(position).players):
        opponents |= 0 if own_team >> seat & 1 else core.hand(position, seat)
    thrown_in = chance_to_hold(position, opponents, same_rank(position, card))
    return score + weights.BEAT_OPEN_RANK[stage] * thrown_in


@compiled
def can_beat_all(position: Position) -> bool:
    """Whether the defender's hand answers every unbeaten card."""
    bout, trumps = core.bout(position), core.deck(position).trumps
    hand, waiting = core.hand(position, bout.defender), bout.unbeaten
    # The cheapest answer to each card in turn is never a mistake, if trumps are answered first.
    while waiting:
        card = lowest(waiting & trumps if waiting & trumps else waiting)
        answers = hand & beaters(position, card)
        if not answers:
            return False
        hand ^= 1 << lowest(answers & ~trumps if answers & ~trumps else answers)
        waiting ^= 1 << card
    return True


@compiled
def answer(position: Position, stage: int) -> int:
    _, defences, transfers, words = core.legal_moves(position)
    if words >> core.SHOW & 1:
        return core.action(position, core.SHOW, -1)
    kind, chosen, best = core.TAKE, -1, 0.0
    # Beating some and then taking would only show cards and let more ranks in.
    if not can_beat_all(position):
        defences = 0
    while defences:
        card = lowest(defences)
        defences &= defences - 1
        score = defence_score(position, stage, card)
        if score > best:
            kind, chosen, best = core.DEFEND, card, score
    while transfers:
        card = lowest(transfers)
        transfers &= transfers - 1
        score = weights.TRANSFER_ON[stage] - worth(position, stage, card)
        if score > best:
            kind, chosen, best = core.TRANSFER, card, score
    return core.action(position, kind, chosen)


@compiled
def attack(position: Position, stage: int) -> int:
    cards, leading = core.legal_moves(position).attacks, core.bout(position).attacks == 0
    chosen, best = -1, -np.inf if leading else 0.0
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        score = lead_score(position, stage, card) if leading else throw_score(position, stage, card)
        if score > best:
            chosen, best = card, score
    return core.action(position, core.PASS if chosen < 0 else core.ATTACK, chosen)


@compiled_apart
def expert_action(position: Position) -> int:
    """The action of `expert-v1` in a position of `durak_env.core`, for compiled playouts.

    It reads only what the seat to play knows.
    """
    require_move(position)
    company = 0 if count(core.still_in(position)) <= 2 else 2 if core.rules(position).teams else 1
    stage = 2 * company + (core.talon_size(position) == 0)
    return answer(position, stage) if core.bout(position).answering else attack(position, stage)


@kernel
def _expert_actions(positions: Any, actions: Any) -> None:
    for i in range(len(positions)):
        actions[i] = expert_action(positions[i])


@pickled
class ExpertAgent(RuleAgent):
    """Counts cards, leads from pairs and at weak suits, and saves its trumps for the end."""

    _rule = staticmethod(_expert_actions)
    act_compiled = expert_action
