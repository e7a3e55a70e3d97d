"""`Game.from_dict`, with a short cut for a game that is legal and in canonical notation."""

import contextlib
from typing import Any

from durak_env import DurakError, Game, Rules
from durak_env.engine import single
from durak_env.game.rules import numbering

_CARDS = {str(card): card for card in Rules(deck=52).cards}


def replay(stored: Any) -> Game:
    with contextlib.suppress(AttributeError, DurakError, KeyError, TypeError):
        if (game := _replay_canonical(stored)) is not None:
            return game
    return Game.from_dict(stored)  # It reads leniently, and says what is wrong.


def _replay_canonical(stored: dict[str, Any]) -> Game | None:
    if stored["forfeited"] is not False or not isinstance(stored["moves"], list):
        return None
    *hands, talon = (
        [_CARDS[word] for word in cards.split()] for cards in stored["hands"] + [stored["talon"]]
    )
    game = Game.from_dict(stored | {"hands": hands, "talon": talon, "moves": []})
    actions = list(map(numbering(game.rules).actions.__getitem__, stored["moves"]))
    first, now, step = game.to_play or 0, game._now, single.step
    seats = [first, *[step(now, action, False) for action in actions]]
    if single.ILLEGAL in seats:
        return None
    game._seats += bytes(seats[:-1])
    game._actions += bytes(actions)
    return game
