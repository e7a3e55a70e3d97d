"""`expert`: the habits of a good player, as a score for each move.

It reads only its own hand and what everyone has seen, so a search may run it on a sampled world.
Published figures depend on its moves: to change them, add a version.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_agents.seeded import SeededAgent, moves_to_choose
from durak_env import Move, View, ViewBatch
from durak_env.engine.bitboards import Cards, count, lowest
from durak_env.engine.compiler import compiled, compiled_apart, kernel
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


class Style(NamedTuple):
    """What each consideration is worth, in ranks: a king is worth one more than a queen."""

    trump: float  # a trump's worth above a plain ace's
    trump_per_draw: float  # and more for each card in the talon
    lead_pair: float  # each other plain card of the rank in hand
    lead_weak_suit: float  # the defender would need a trump
    lead_unbeatable: float  # the defender would have to take
    lead_matched: float  # the defender holds the rank, to transfer with or to pair up
    throw_in: float  # shedding a card while the defender fights
    throw_unbeatable: float  # and making the defender take
    throw_after_take: float  # shedding a card that the defender will keep
    defend: float  # beating a card rather than taking
    defend_table: float  # more for each card already beaten, which would be taken too
    defend_junk: float  # more for each rank that the attacking card is below an ace
    defend_safe_rank: float  # the rank is on the table, so it opens nothing new
    defend_open_rank: float  # the attacker could throw that rank in
    defend_pair: float  # each other plain card of the rank in hand
    transfer: float  # passing the attack on rather than taking


WITH_TALON = Style(*map(float, (5, 0.1, 1.5, 1, 1, -1, 0, 1, -1, 16, 2, 0.5, 1, -2, -0.5, 20)))
WITHOUT_TALON = Style(*map(float, (5, 0, 2, 1, 3, -1, 10, 3, 4, 30, 2, 0.5, 1, -3, -0.5, 34)))


@compiled
def worth(state: State, style: Style, card: int) -> float:
    """What it costs to part with a card. A plain ace is the zero."""
    below_ace = state.ranks - 1 - card % state.ranks
    if state.trumps >> card & 1:
        return style.trump + style.trump_per_draw * talon_size(state) + (8 - below_ace) / 2
    return -below_ace


@compiled
def chance_to_hold(state: State, seat: int, cards: Cards) -> float:
    """How likely it is, by counting cards, that another `seat` holds any of `cards`."""
    if state.hands[seat] & state.seen & cards:
        return 1.0
    hidden = (1 << state.cards) - 1 & ~state.seen & ~state.hands[state.to_play]
    elsewhere = 1.0 - count(state.hands[seat] & ~state.seen) / max(count(hidden), 1)
    none = 1.0
    for _ in range(count(hidden & cards)):
        none *= elsewhere
    return 1.0 - none


@compiled
def mates(state: State, card: int) -> int:
    """How many other plain cards of the same rank the seat to play holds."""
    return count(state.hands[state.to_play] & same_rank(state, card) & ~state.trumps & ~(1 << card))


@compiled
def lead_score(state: State, style: Style, card: int) -> float:
    answers, defender = beaters(state, card), state.defender
    return (
        style.lead_pair * mates(state, card)
        + style.lead_weak_suit * (1 - chance_to_hold(state, defender, answers & ~state.trumps))
        + style.lead_unbeatable * (1 - chance_to_hold(state, defender, answers))
        + style.lead_matched * chance_to_hold(state, defender, same_rank(state, card))
        - worth(state, style, card)
    )


@compiled
def throw_score(state: State, style: Style, card: int) -> float:
    """Above zero if adding `card` to the bout is better than passing."""
    if state.taken:
        return style.throw_after_take - worth(state, style, card)
    unbeatable = 1 - chance_to_hold(state, state.defender, beaters(state, card))
    return style.throw_in + style.throw_unbeatable * unbeatable - worth(state, style, card)


@compiled
def defence_score(state: State, style: Style, card: int) -> float:
    """Above zero if beating with `card` is better than taking."""
    score = (
        style.defend
        + style.defend_table * state.beaten_count
        - style.defend_junk * worth(state, style, state.attacks[state.beaten_count])
        + style.defend_pair * mates(state, card)
        - worth(state, style, card)
    )
    if state.table_ranks >> card & 1 or state.attack_count == state.limit:
        return score + style.defend_safe_rank
    thrown_in = chance_to_hold(state, state.attacker, same_rank(state, card))
    return score + style.defend_open_rank * thrown_in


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
def answer(state: State, style: Style) -> int:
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
        score = defence_score(state, style, card)
        if score > best:
            action, best = DEFEND * n + card, score
    while transfers:
        card = lowest(transfers)
        transfers &= transfers - 1
        score = style.transfer - worth(state, style, card)
        if score > best:
            action, best = TRANSFER * n + card, score
    return action


@compiled
def attack(state: State, style: Style) -> int:
    cards = legal_moves(state)[0]
    leading = state.attack_count == 0
    action, best = 3 * state.cards + PASS, -np.inf if leading else 0.0
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        score = lead_score(state, style, card) if leading else throw_score(state, style, card)
        if score > best:
            action, best = card, score
    return action


@compiled
def styled_action(state: State, style: Style) -> int:
    return answer(state, style) if state.phase == ANSWERING else attack(state, style)


@compiled_apart
def expert_action(state: State) -> int:
    return styled_action(state, WITH_TALON if talon_size(state) else WITHOUT_TALON)


@kernel
def _expert_actions(states: States, actions: Any) -> None:
    for i in range(len(states)):
        actions[i] = expert_action(states[i])


class ExpertAgent(SeededAgent):
    """Counts cards, leads from pairs and at weak suits, and saves its trumps for the end."""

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
        _expert_actions(states, actions)
        return actions
