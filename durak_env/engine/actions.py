"""How moves are numbered: attack, defend and transfer with each card, then show, take and pass.

`n` is the size of the deck.
"""

from durak_env.compiler import compiled

ATTACK, DEFEND, TRANSFER, SHOW, TAKE, PASS = range(6)
MOVE_KINDS = 6
NO_ACTION = -1
FORFEIT = 255  # Not an action that a player can choose: it stands in logs only.


def plain_action_of(n: int, kind: int, card: int) -> int:
    """The action of a move. Show, take and pass ignore `card`."""
    return kind * n + card if kind < SHOW else SHOW * n + kind - SHOW


action_of = compiled(plain_action_of)


@compiled
def kind_of(n: int, action: int) -> int:
    if action < SHOW * n:
        return (action >= DEFEND * n) + (action >= TRANSFER * n)
    return action - SHOW * n + SHOW


@compiled
def card_of(n: int, action: int) -> int:
    """The card that an action lays, or -1."""
    return action - kind_of(n, action) * n if action < SHOW * n else -1
