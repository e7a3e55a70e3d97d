"""The deal as chance nodes: the face-up card, each hand, the talon from the top, and any lot.

An outcome is a card's index, or `deck + seat` for the lot that picks a leader. A hand is dealt in
rising order, with chances to match, so that each deal is one history however it was shuffled.
"""

import math
from collections.abc import Sequence

import numpy as np

from durak_env.engine import many
from durak_env.errors import PositionError
from durak_env.game.game import Game
from durak_env.game.rules import Rules, blank_states, numbering


def choices(rules: Rules, dealt: Sequence[int]) -> list[int]:
    """What chance can do after `dealt`. Nothing, once the deal is complete."""
    if not dealt:
        return [i for i, card in enumerate(rules.cards) if rules.trump in (None, card.suit)]
    if len(dealt) >= rules.deck:
        by_lot = len(dealt) == rules.deck and _needs_lot(rules, dealt)
        return list(range(rules.deck, rules.deck + rules.players)) if by_lot else []
    higher, wanted = _next_cards(rules, dealt)
    return higher[: len(higher) - wanted + 1]


def outcomes(rules: Rules, dealt: Sequence[int]) -> list[tuple[int, float]]:
    """The `choices`, with their probabilities."""
    possible = choices(rules, dealt)
    wanted = _next_cards(rules, dealt)[1] if 0 < len(dealt) < rules.deck else 1
    cards = len(possible) + wanted - 1
    return [
        (choice, math.comb(cards - 1 - i, wanted - 1) / math.comb(cards, wanted))
        for i, choice in enumerate(possible)
    ]


def game_from(rules: Rules, dealt: Sequence[int]) -> Game:
    """The game that a complete deal opens."""
    opening = blank_states(rules)
    opening["deck"][0, : rules.deck] = _deck(rules, dealt)
    many.open_decks(opening, np.array([max(dealt[-1] - rules.deck, 0)], np.int64))
    return Game._of(rules, opening)


def deal_of(game: Game) -> list[int]:
    """The outcomes that deal `game`."""
    rules, opening = game.rules, game.rewound()
    if not opening._fields["first_bout"]:
        raise PositionError("OpenSpiel's states begin with a deal, and this game with a position")
    face_up = opening.trump_card
    hidden = [
        card for cards in (*opening.hands, opening.talon) for card in cards if card != face_up
    ]
    dealt = [numbering(rules).indices[card] for card in (face_up, *hidden) if card]
    return [*dealt, rules.deck + (opening.attacker or 0)] if choices(rules, dealt) else dealt


def describe(rules: Rules, outcome: int) -> str:
    if rules.deck <= outcome < rules.deck + rules.players:
        return f"lead {outcome - rules.deck}"
    return f"deal {rules.cards[outcome]}" if 0 <= outcome < rules.deck else f"outcome {outcome}"


def _next_cards(rules: Rules, dealt: Sequence[int]) -> tuple[list[int], int]:
    """Some cards, and how many of them are to be dealt. The lowest of those comes next."""
    seat, held = divmod(len(dealt) - 1, rules.hand_size)
    if seat >= rules.players:
        return sorted(set(range(rules.deck)).difference(dealt)), 1
    higher = sorted(set(range(dealt[-1] + 1 if held else 0, rules.deck)).difference(dealt))
    # Without a talon the face-up card completes the last hand.
    return higher, min(rules.hand_size - held, rules.deck - len(dealt))


def _deck(rules: Rules, dealt: Sequence[int]) -> tuple[int, ...]:
    return *dealt[1 : rules.deck], dealt[0]


def _needs_lot(rules: Rules, dealt: Sequence[int]) -> bool:
    """Whether the lowest trump should lead, and nobody holds one."""
    held, trump = _deck(rules, dealt)[: rules.players * rules.hand_size], dealt[0] // rules.ranks
    return rules.first_attacker is None and all(card // rules.ranks != trump for card in held)
