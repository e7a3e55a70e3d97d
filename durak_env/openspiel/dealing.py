"""The deal as chance nodes: the face-up card, each hand, the talon from the top, and any lot.

An outcome is a card's index, or `deck + seat` for the lot that picks a leader. A hand is dealt in
rising order, with chances to match, so that each deal is one history however it was shuffled.
"""

import math
from collections.abc import Sequence

from durak_env.errors import PositionError
from durak_env.game.game import Game
from durak_env.game.notation import Card
from durak_env.game.opening import opening_state
from durak_env.game.rules import Rules, numbering


def outcomes(rules: Rules, dealt: Sequence[int]) -> list[tuple[int, float]]:
    """What chance can do after `dealt`, with probabilities. Nothing, once the deal is complete."""
    if not dealt:
        return _evenly(
            [i for i, card in enumerate(rules.cards) if rules.trump in (None, card.suit)]
        )
    if len(dealt) >= rules.deck:
        by_lot = len(dealt) == rules.deck and _leader(rules, dealt) is None
        return _evenly(range(rules.deck, rules.deck + rules.players) if by_lot else ())
    left = sorted(set(range(rules.deck)).difference(dealt))
    seat, held = divmod(len(dealt) - 1, rules.hand_size)
    if seat >= rules.players:
        return _evenly(left)
    # Without a talon the face-up card completes the last hand.
    wanted = min(rules.hand_size - held, len(left))
    higher = [card for card in left if not held or card > dealt[-1]]
    return [
        (card, math.comb(len(higher) - 1 - i, wanted - 1) / math.comb(len(higher), wanted))
        for i, card in enumerate(higher[: len(higher) - wanted + 1])
    ]


def game_from(rules: Rules, dealt: Sequence[int]) -> Game:
    """The game that a complete deal opens."""
    hands, talon = _cards(rules, dealt)
    leader = _leader(rules, dealt)
    attacker = dealt[-1] - rules.deck if leader is None else leader
    opening = opening_state(rules, hands, talon, None, attacker, dealt=True)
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
    return [*dealt, rules.deck + (opening.attacker or 0)] if outcomes(rules, dealt) else dealt


def describe(rules: Rules, outcome: int) -> str:
    if rules.deck <= outcome < rules.deck + rules.players:
        return f"lead {outcome - rules.deck}"
    return f"deal {rules.cards[outcome]}" if 0 <= outcome < rules.deck else f"outcome {outcome}"


def _evenly(choices: Sequence[int]) -> list[tuple[int, float]]:
    return [(choice, 1 / len(choices)) for choice in choices]


def _cards(rules: Rules, dealt: Sequence[int]) -> tuple[list[list[Card]], list[Card]]:
    deck, size = [rules.cards[i] for i in (*dealt[1 : rules.deck], dealt[0])], rules.hand_size
    hands = [deck[seat * size : (seat + 1) * size] for seat in range(rules.players)]
    return hands, deck[rules.players * size :]


def _leader(rules: Rules, dealt: Sequence[int]) -> int | None:
    """Who leads, or None if a lot decides. `opening_state` checks it against the rules."""
    if rules.first_attacker is not None:
        return rules.first_attacker
    trump, (hands, _) = rules.cards[dealt[0]].suit, _cards(rules, dealt)
    trumps = [(c.rank, seat) for seat, hand in enumerate(hands) for c in hand if c.suit == trump]
    return min(trumps)[1] if trumps else None
