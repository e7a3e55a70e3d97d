"""How long a game can be."""

from durak_env.errors import RulesError
from durak_env.game.rules import Rules

_LONGEST = 2**30  # OpenSpiel adds to the length in 32 bits.


def most_moves(rules: Rules) -> int:
    """A number of moves that no game exceeds."""
    # The defender holds a card for each attack, and at least one was in another hand.
    attacks = min(rules.max_attacks or rules.deck, rules.deck - 1)
    # Each card is laid and beaten, its volley ends in a pass, and then every thrower may decline.
    # A take and another round of passes can follow, and a show with its pass.
    bout = attacks * (rules.players + 2) + rules.players + 2
    if rules.players == 2 and rules.variant == "podkidnoy":
        # The lead changes only with a discard, and until then no card returns to the attacker.
        # A card that is laid brings at most a pass and an answer, and its bout two moves more.
        laid = sum(range(rules.deck - 1, 0, -2))
        return min(5 * laid, rules.max_bouts * bout)
    if rules.max_bouts * bout > _LONGEST:
        raise RulesError(f"OpenSpiel cannot count so far; keep max_bouts to {_LONGEST // bout:,}")
    return rules.max_bouts * bout
