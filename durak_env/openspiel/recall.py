"""An information state as a tensor. It is made from the text, so both tell the same apart."""

import functools
import math
import re
from collections.abc import Mapping
from typing import Any

from durak_env.game.layout import Layout
from durak_env.game.rules import Rules
from durak_env.openspiel.length import most_moves

MAX_SIZE = 2**15

_OPENING = re.compile(r"seat (\d+), trump \S+, lead (\d+)")


def shapes(rules: Rules) -> dict[str, tuple[int, ...]]:
    """The parts of the tensor. The observation adds no knowledge, but spares a network work."""
    return {
        "observation": (Layout(rules).size,),
        "seat": (rules.players,),
        "lead": (rules.players,),
        "face_up": (rules.deck,),
        "dealt": (rules.deck,),
        "drawn": (rules.deck - rules.players * rules.hand_size, rules.deck),
        "moves": (most_moves(rules), rules.num_actions),
    }


def size(rules: Rules) -> int:
    return sum(map(math.prod, shapes(rules).values()))


def fits(rules: Rules) -> bool:
    return size(rules) <= MAX_SIZE


def write(parts: Mapping[str, Any], rules: Rules, face_up: int, recalled: str) -> None:
    """Set the ones that `View.information_state` stands for. The moves tell who moved and drew."""
    opening, holds, *events = recalled.split("; ")
    found, cards = _OPENING.fullmatch(opening), _card_indices(rules)
    assert found is not None
    parts["seat"][int(found[1])] = parts["lead"][int(found[2])] = parts["face_up"][face_up] = 1
    parts["dealt"][[cards[card] for card in holds.split()[1:]]] = 1
    drawn, moves = [], []
    for event in events:
        who, _, what = event.partition(" ")
        if who == "draws":
            drawn += [cards[card] for card in what.split()]
        else:
            moves.append(rules.action(what))
    parts["drawn"][range(len(drawn)), drawn] = 1
    parts["moves"][range(len(moves)), moves] = 1


@functools.lru_cache(maxsize=16)
def _card_indices(rules: Rules) -> dict[str, int]:
    return {str(card): index for index, card in enumerate(rules.cards)}
