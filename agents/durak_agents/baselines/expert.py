"""`expert`: the habits of a good player, as a score for each move.

It reads only its own hand and what everyone has seen, so a search may run it on a sampled world.
Published figures depend on its moves: to change them, add a version.
"""

from typing import Any

import numpy as np

from durak_agents.baselines import expert_weights as weights
from durak_agents.baselines.rule_agent import RuleAgent
from durak_env.compiler import compiled, compiled_apart, kernel
from durak_env.engine.bitboards import Cards, count, lowest
from durak_env.engine.legal import beaters, legal_moves, same_rank
from durak_env.engine.state import (
    ANSWERING,
    DEFEND,
    PASS,
    SHOW,
    TAKE,
    TRANSFER,
    State,
    States,
    talon_size,
)


@compiled
def worth(state: State, stage: int, card: int) -> float:
    """What it costs to part with a card. A plain ace is the zero."""
    below_ace = state.ranks - 1 - card % state.ranks
    if not state.trumps >> card & 1:
        return -below_ace
    return (
        weights.TRUMP[stage]
        + weights.TRUMP_RANK[stage] * (4 - below_ace)
        + weights.TRUMP_PER_DRAW[stage] * talon_size(state)
    )


@compiled
def chance_to_hold(state: State, hand: Cards, cards: Cards) -> float:
    """How likely another's `hand` is to hold any of `cards`. Its unseen cards are only counted."""
    if hand & state.seen & cards:
        return 1.0
    hidden = (1 << state.cards) - 1 & ~state.seen & ~state.hands[state.to_play]
    elsewhere = 1.0 - count(hand & ~state.seen) / max(count(hidden), 1)
    none = 1.0
    for _ in range(count(hidden & cards)):
        none *= elsewhere
    return 1.0 - none


@compiled
def mates(state: State, card: int) -> int:
    """How many other plain cards of the same rank the seat to play holds."""
    return count(state.hands[state.to_play] & same_rank(state, card) & ~state.trumps & ~(1 << card))


@compiled
def lead_score(state: State, stage: int, card: int) -> float:
    answers, defender = beaters(state, card), state.hands[state.defender]
    weak_suit = 1 - chance_to_hold(state, defender, answers & ~state.trumps)
    return (
        weights.LEAD_PAIR[stage] * mates(state, card)
        + weights.LEAD_WEAK_SUIT[stage] * weak_suit
        + weights.LEAD_UNBEATABLE[stage] * (1 - chance_to_hold(state, defender, answers))
        + weights.LEAD_MATCHED[stage] * chance_to_hold(state, defender, same_rank(state, card))
        - worth(state, stage, card)
    )


@compiled
def throw_score(state: State, stage: int, card: int) -> float:
    """Above zero if adding `card` to the bout is better than passing."""
    score = (
        weights.THROW_PAIR[stage] * mates(state, card)
        + weights.THROW_LAST[stage] / count(state.hands[state.to_play])
        - worth(state, stage, card)
    )
    if state.taken:
        return score + weights.THROW_AFTER_TAKE[stage]
    unbeatable = 1 - chance_to_hold(state, state.hands[state.defender], beaters(state, card))
    return (
        score
        + weights.THROW_IN[stage]
        + weights.THROW_UNBEATABLE[stage] * unbeatable
        + weights.THROW_AT_ONCE[stage] * state.volley_open
    )


@compiled
def defence_score(state: State, stage: int, card: int) -> float:
    """Above zero if beating with `card` is better than taking."""
    score = (
        weights.BEAT[stage]
        + weights.BEAT_TABLE[stage] * state.beaten_count
        - weights.BEAT_JUNK[stage] * worth(state, stage, state.attacks[state.beaten_count])
        + weights.BEAT_LAST[stage] / (state.limit - state.beaten_count)
        + weights.BEAT_PAIR[stage] * mates(state, card)
        - worth(state, stage, card)
    )
    if state.table_ranks >> card & 1 or state.attack_count == state.limit:
        return score
    others = 0
    for seat in range(state.players):
        others |= state.hands[seat] if seat != state.defender else 0
    thrown_in = chance_to_hold(state, others, same_rank(state, card))
    return score + weights.BEAT_OPEN_RANK[stage] * thrown_in


@compiled
def can_beat_all(state: State) -> bool:
    """Whether the defender's hand answers every unbeaten card."""
    hand, waiting = state.hands[state.defender], state.unbeaten
    # The cheapest answer to each card in turn is never a mistake, if trumps are answered first.
    while waiting:
        card = lowest(waiting & state.trumps if waiting & state.trumps else waiting)
        answers = hand & beaters(state, card)
        if not answers:
            return False
        hand ^= 1 << lowest(answers & ~state.trumps if answers & ~state.trumps else answers)
        waiting ^= 1 << card
    return True


@compiled
def answer(state: State, stage: int) -> int:
    n = state.cards
    _, defences, transfers, words = legal_moves(state)
    if words >> SHOW & 1:
        return 3 * n + SHOW
    action, best = 3 * n + TAKE, 0.0
    # Beating some and then taking would only show cards and let more ranks in.
    if not can_beat_all(state):
        defences = 0
    while defences:
        card = lowest(defences)
        defences &= defences - 1
        score = defence_score(state, stage, card)
        if score > best:
            action, best = DEFEND * n + card, score
    while transfers:
        card = lowest(transfers)
        transfers &= transfers - 1
        score = weights.TRANSFER_ON[stage] - worth(state, stage, card)
        if score > best:
            action, best = TRANSFER * n + card, score
    return action


@compiled
def attack(state: State, stage: int) -> int:
    cards = legal_moves(state)[0]
    leading = state.attack_count == 0
    action, best = 3 * state.cards + PASS, -np.inf if leading else 0.0
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        score = lead_score(state, stage, card) if leading else throw_score(state, stage, card)
        if score > best:
            action, best = card, score
    return action


@compiled_apart
def expert_action(state: State) -> int:
    stage = (talon_size(state) == 0) + 2 * (count(state.still_in) > 2)
    return answer(state, stage) if state.phase == ANSWERING else attack(state, stage)


@kernel
def _expert_actions(states: States, actions: Any) -> None:
    for i in range(len(states)):
        actions[i] = expert_action(states[i])


class ExpertAgent(RuleAgent):
    """Counts cards, leads from pairs and at weak suits, and saves its trumps for the end."""

    _rule = staticmethod(_expert_actions)
