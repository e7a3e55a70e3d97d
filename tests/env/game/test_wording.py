import dataclasses
import hashlib
import random

import pytest

from durak_agents import TextAgent
from durak_env import Game, Rules

BASE = Rules(players=4, variant="perevodnoy")
CHANGES = {
    "players": 6,
    "variant": "podkidnoy",
    "deck": 24,
    "suits": 3,
    "hand_size": 5,
    "max_attacks": None,
    "five_card_limit": "first_bout",
    "throwers": "neighbours",
    "throw_after_take": False,
    "first_bout_transfer": False,
    "show_trump": True,
    "draws": False,
    "first_attacker": 0,
    "trump": "H",
    "max_bouts": 50,
    "teams": True,
}
TABLES = [
    Rules(),
    BASE,
    *(Rules.of(BASE, **{name: value}) for name, value in CHANGES.items()),
    Rules.of(BASE, five_card_limit="first_discard", throwers="attacker"),
    Rules.of(BASE, teams=True, throwers="neighbours", draws=False),
    Rules(variant="perevodnoy", throwers="none"),
]


def views(rules, seed):
    """Those of every seat, at every seventh move of a random game and at its end."""
    game, choices = Game(rules, seed), random.Random(seed)
    while not game.is_over and game.moves_made < 140:
        if game.moves_made % 7 == 0:
            yield from map(game.view, range(rules.players))
        moves = game.legal_moves()
        game.play(moves[int(choices.random() * len(moves))])
    yield from map(game.view, range(rules.players))


def test_every_rule_changes_the_words():
    assert CHANGES.keys() == {field.name for field in dataclasses.fields(Rules)}
    assert len({rules.describe() for rules in TABLES}) == len(TABLES)


def test_a_rule_that_is_not_in_force_is_not_told():
    plain = Rules().describe()
    assert not [word for word in ("transfer", '"show"', "team", "clockwise") if word in plain]
    assert Rules(show_trump=True, first_bout_transfer=False).describe() == plain
    assert "throw" not in Rules(throwers="none").describe()


@pytest.mark.parametrize("rules", [Rules(), Rules.of(BASE, teams=True, show_trump=True)], ids=str)
def test_a_view_is_told_with_all_that_it_knows_and_nothing_else(rules):
    seen = {view.information_state(): view for seed in range(2) for view in views(rules, seed)}
    assert len({view.describe() for view in seen.values()}) == len(seen)
    for view in seen.values():
        assert view.sample_game(1).view(view.seat).describe() == view.describe()


def test_a_position_is_told_with_its_past_and_its_legal_moves():
    game = Game.from_position(hands=["7H AS", "8H 6C"], talon="9D 10S")
    for move in ("attack 7H", "pass", "defend 8H", "pass"):
        game.play(move)
    lines = game.view(1).describe().splitlines()
    assert "Bout 1: seat 0 attack 7H, pass; you defend 8H; seat 0 pass. Beaten off." in lines
    assert "Seat 0 holds 3 cards, among them 10S." in lines
    assert "Cards that you have not seen: AS 9D." in lines
    assert lines[-1] == "It is your turn. Legal moves: attack 6C."
    assert game.view(0).describe().endswith("Seat 1 is to play.")


def test_the_words_change_only_with_their_version():
    texts = [rules.describe() for rules in TABLES]
    texts += [view.describe() for rules in TABLES[::4] for view in views(rules, 0)]
    replies = iter(["", "take", "attack 7H"])
    agent = TextAgent(lambda messages: next(replies))
    agent.act(Game.from_position(hands=["7H AS", "8H 6C"], trump="S").view(0))
    texts += [message["content"] for message in agent.transcript]
    checksum = hashlib.sha256("".join(texts).encode()).hexdigest()[:12]
    assert (Rules.wording_version, checksum) == (1, "648ddca5616a")
