"""Positions that engines get wrong. Spades are trump and seat 0 leads."""

from typing import NamedTuple

import pytest

from durak_env import Game, Rules
from tests.env.playing import oracle_of


class Position(NamedTuple):
    rules: Rules
    hands: str
    moves: str
    then: str
    talon: str = ""


POSITIONS = {
    "the limit is the defender's hand": Position(
        Rules(), "7H 7D 7C 9S / 8H 8D", "attack 7H, attack 7D", "seat 0: pass"
    ),
    "the limit still binds after a take": Position(
        Rules(),
        "7H 8C 8D 8S / 8H 6C",
        "attack 7H, pass, defend 8H, attack 8C, pass, take",
        "seat 0 leads at seat 1; hand sizes 2, 4",
    ),
    "a defending card's rank may be thrown in": Position(
        Rules(), "7H 8C 9D / 8H 6C AD", "attack 7H, pass, defend 8H", "seat 0: attack 8C, pass"
    ),
    "only a higher trump beats a trump": Position(
        Rules(), "9S 6D / AH 8S 10S", "attack 9S, pass", "seat 1: defend 10S, take"
    ),
    "a trump of the led rank beats or transfers": Position(
        Rules(variant="perevodnoy"),
        "7H 9D 10D / 7S 8C",
        "attack 7H, pass",
        "seat 1: defend 7S, take, transfer 7S",
    ),
    "a transfer must fit the next hand": Position(
        Rules(variant="perevodnoy"), "7H 9D / 7C 8C", "attack 7H, pass", "seat 1: take"
    ),
    "no transfer once a card is beaten": Position(
        Rules(variant="perevodnoy"),
        "7H 7D 9D 10D JD / 8H 7C 6C",
        "attack 7H, attack 7D, pass, defend 8H",
        "seat 1: take",
    ),
    "a transfer may use several cards": Position(
        Rules(variant="perevodnoy"),
        "7H 9D 10D JD / 7C 7D 8C",
        "attack 7H, pass, transfer 7C",
        "seat 1: attack 7D, pass",
    ),
    "an emptied player is still in, and blocks a transfer": Position(
        Rules(players=3, variant="perevodnoy"),
        "7H / 7C 8C / 7D 9D 10D JD",
        "attack 7H, pass, transfer 7C, pass",
        "seat 2: take",
    ),
    "showing the trump adds no card": Position(
        Rules(variant="perevodnoy", show_trump=True),
        "7H 9D / 7S 8C",
        "attack 7H, pass",
        "seat 1: defend 7S, show, take",
    ),
    "after each beaten volley the attacker is asked first": Position(
        Rules(players=3),
        "7H 9C AD / 8H 9D KC 6S / 7D QH",
        "attack 7H, pass, defend 8H, pass, attack 7D, pass, defend 9D",
        "seat 0: attack 9C, pass",
    ),
    "the defender draws last, here nothing, and is out": Position(
        Rules(players=3),
        "7H 6C / 8H / 9D 9C JD JC QD",
        "attack 7H, pass, defend 8H",
        "seat 2 leads at seat 0; hand sizes 6, 0, 6",
        talon="AD KD QC KC AC 6S",
    ),
    "whoever takes loses the lead": Position(
        Rules(players=3),
        "7H 9C / 6C 6D / 10D JD",
        "attack 7H, pass, take",
        "seat 2 leads at seat 0; hand sizes 1, 3, 2",
    ),
    "the last card may still be answered": Position(
        Rules(), "7H / 8H", "attack 7H, pass, defend 8H", "a draw"
    ),
    "the same, without draws": Position(
        Rules(draws=False), "7H / 8H", "attack 7H, pass, defend 8H", "seat 1 is the durak"
    ),
    "a final take ends the game": Position(
        Rules(), "7H / 6C", "attack 7H, pass, take", "seat 1 is the durak"
    ),
    "the refill starts with whoever transferred last": Position(
        Rules(players=3, variant="perevodnoy", hand_size=2),
        "7H 9D / 7C 9C / 6D 6C",
        "attack 7H, pass, transfer 7C, pass, take",
        "seat 0 leads at seat 1; hand sizes 1, 2, 4",
        talon="AS",
    ),
    "only neighbours throw in": Position(
        Rules(players=4, throwers="neighbours"),
        "7H AD / 8H 6C 6D / KD / 7D",
        "attack 7H, pass, defend 8H, pass, pass",
        "seat 1 leads at seat 2; hand sizes 1, 2, 1, 1",
    ),
    "the trump is shown once a bout": Position(
        Rules(variant="perevodnoy", show_trump=True),
        "7H 7D 9D / 7S 8C 9C",
        "attack 7H, pass, show, pass, transfer 7D, pass",
        "seat 1: defend 7S, take",
    ),
}


def outcome(game, then):
    """What holds in `game`, in the words that `then` uses."""
    if ":" in then:
        return f"seat {game.to_play}: " + ", ".join(sorted(map(str, game.legal_moves())))
    while game.table and list(map(str, game.legal_moves())) == ["pass"]:
        game.play("pass")
    if game.is_over:
        return "a draw" if game.durak is None else f"seat {game.durak} is the durak"
    assert not game.table
    sizes = ", ".join(map(str, game.hand_sizes))
    return f"seat {game.attacker} leads at seat {game.defender}; hand sizes {sizes}"


@pytest.mark.parametrize("position", POSITIONS.values(), ids=POSITIONS)
def test_the_position_plays_out_as_the_rules_say(position):
    hands = position.hands.split("/")
    game = Game.from_position(position.rules, hands=hands, talon=position.talon, trump="S")
    for move in position.moves.split(","):
        game.play(move)
    assert outcome(game, position.then) == position.then
    assert oracle_of(game).legal_moves() == set(map(str, game.legal_moves()))
