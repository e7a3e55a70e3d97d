"""What is shown of each seat, in a picture, on the page or in the terminal."""

from collections.abc import Sequence

from durak_env.errors import SettingError
from durak_env.game.game import Game
from durak_env.game.notation import Card
from durak_env.game.public import PublicState
from durak_env.game.rules import Rules
from durak_env.game.view import View

Hand = Sequence[Card | None]  # None is a card that lies face down.

# For each trump: black and red take turns, and the trumps come last.
_SUIT_ORDER = {"S": "HCDS", "H": "SDCH", "D": "SHCD", "C": "HSDC"}


def visible_hands(table: PublicState) -> list[Hand]:
    """Each hand as a player holds it: hidden cards, then the plain suits, then the trumps."""
    if isinstance(table, Game):
        hands = list(table.hands)
    elif isinstance(table, View):
        hands = list(table.known_cards)
        hands[table.seat] = table.hand
    else:
        raise SettingError(f"only a Game or a View can be drawn, not {table!r}")
    order = _SUIT_ORDER[table.trump]
    held = [sorted(hand, key=lambda card: (order.index(card.suit), card.rank)) for hand in hands]
    return [
        [*[None] * (size - len(hand)), *hand]
        for hand, size in zip(held, table.hand_sizes, strict=True)
    ]


def role(table: PublicState, seat: int) -> str:
    """One of attacks, defends, takes, out, durak and, for its partners, lost; or nothing."""
    if seat in table.losers:
        return "durak" if seat == table.durak else "lost"
    if seat == table.attacker:
        return "attacks"
    if seat == table.defender:
        return "takes" if table.taken else "defends"
    return "" if seat in table.still_in else "out"


def team_number(rules: Rules, seat: int) -> int:
    """1 for the team of seat 0, and 2 for the other."""
    return rules.team(seat)[0] + 1


def printable(name: str, letters: int) -> str:
    """A name in at most so many letters, none of which can steer a terminal or break a file."""
    name = "".join(letter if letter.isprintable() else " " for letter in name[: letters + 1])
    return name if len(name) <= letters else name[: letters - 3] + "..."
