"""How long a game can be."""

from durak_env.game.rules import Rules


def most_moves_in_bout(rules: Rules) -> int:
    """A number of moves that no bout exceeds."""
    # The defender holds a card for each attack, and at least one was in another hand.
    attacks = min(rules.max_attacks or rules.deck, rules.deck - 1)
    # Each card is laid and beaten, its volley ends in a pass, and then every thrower may decline.
    # A take and another round of passes can follow, and a show with its pass.
    return attacks * (rules.players + 2) + rules.players + 2


def most_moves(rules: Rules) -> int:
    """A number of moves that no game exceeds."""
    bout = most_moves_in_bout(rules)
    if rules.players == 2 and rules.variant == "podkidnoy":
        # The lead changes only with a discard, and until then no card returns to the attacker.
        # A card that is laid brings at most a pass and an answer, and its bout two moves more.
        laid = sum(range(rules.deck - 1, 0, -2))
        return min(5 * laid, rules.max_bouts * bout)
    return rules.max_bouts * bout
