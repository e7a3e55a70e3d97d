"""Games that one seat cannot tell apart, made without the engine's own redealing."""

from durak_env import Game
from tests.env.oracle import holder_of_lowest_trump


def redealt(game, seat, rng):
    """`game` with the cards that `seat` has never seen shuffled among their places."""
    stored = game.to_dict()
    piles = [cards.split() for cards in (*stored["hands"], stored["talon"])]
    seen = {str(card) for cards in (game.hands[seat], *game.known_cards) for card in cards}
    seen |= {str(move.card) for _, move in game.history} | {str(game.trump_card)}
    hidden = [card for pile in piles for card in pile if card not in seen]
    by_lowest_trump = stored["dealt"] and game.rules.first_attacker is None
    while True:
        instead = dict(zip(hidden, rng.sample(hidden, len(hidden)), strict=True))
        *hands, talon = [[instead.get(card, card) for card in pile] for pile in piles]
        leader = holder_of_lowest_trump(hands, stored["trump"]) if by_lowest_trump else None
        if leader in (None, stored["attacker"]):
            return Game.from_dict(stored | {"hands": hands, "talon": talon})
