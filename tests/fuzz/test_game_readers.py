"""Notation, rules, positions and stored games: all is read soundly, or refused by our own error."""

import functools
import json

import numpy as np
import pytest

from durak_env import Card, DurakError, Game, Move, Positions, Rules, Suit
from durak_env.game.notation import parse_cards
from durak_experiments.analysis import position_view
from tests.formats.contents import SAMPLES
from tests.fuzz.mutations import DEEP, EXOTIC, changed_value, fuzz

STORED = [json.loads(line)["game"] for line in (SAMPLES / "games.jsonl").read_text().splitlines()]
STORED += [json.loads((SAMPLES / name).read_text()) for name in ("game.json", "game-2.json")]


def changed_arguments(arguments, rng):
    name = rng.choice(list(arguments))
    return arguments | {name: changed_value(arguments[name], rng, EXOTIC)}


def assert_sound(game):
    """It holds each card once, plays to its end, and is stored and read back."""
    table = [card for pair in game.table for card in pair if card]
    cards = [*sum(game.hands, ()), *game.talon, *game.discards, *table]
    assert sorted(cards) == list(game.rules.cards)
    for _ in range(10):
        if not game.is_over:
            game.play(game.legal_moves()[0])
    assert str(Game.from_dict(json.loads(json.dumps(game.to_dict())))) == str(game)


@pytest.mark.parametrize(
    ("kind", "texts"),
    [(Suit, ["S", "♥", "clubs"]), (Card, ["10H", "q♠"]), (Move, ["defend 10H", "take"])],
)
def test_notation(kind, texts):
    def read(text):
        assert kind.parse(str(kind.parse(text))) == kind.parse(text)

    fuzz(read, lambda rng: changed_value(rng.choice(texts), rng, EXOTIC), 200)


def test_lists_of_cards():
    def read(cards):
        assert all(isinstance(card, Card) for card in parse_cards(cards))

    fuzz(read, lambda rng: changed_value(rng.choice(["7H, 10D", ["7H", "AS"]]), rng, EXOTIC), 200)


def test_rules():
    def read(fields):
        rules = Rules.from_dict(fields)
        assert Rules.from_dict(json.loads(json.dumps(rules.to_dict()))) == rules
        assert_sound(Game(rules, seed=0))

    fuzz(read, lambda rng: changed_value(rng.choice(STORED)["rules"], rng, EXOTIC), 200)


def test_positions():
    def make(rng):
        rules = Rules(players=3, variant="perevodnoy")
        hands, talon = ["7H 9D", ["8H", "6C"], rng.choice(["", "AS"])], rng.choice(["", "KD 6S"])
        given = {"rules": rules, "hands": hands, "talon": talon, "trump": "S", "attacker": 0}
        return changed_arguments(given, rng)

    fuzz(lambda given: assert_sound(Game.from_position(**given)), make, 200)


def test_positions_of_teams_with_known_cards_and_waiting_seats():
    given = {"rules": Rules(players=4, teams=True), "hands": ["7H 9D", "8H 6C", "", "AS"]}
    given |= {"talon": "KD 6S", "attacker": 0, "known": "8H", "still_in": [2]}
    make = functools.partial(changed_arguments, given)
    fuzz(lambda changed: assert_sound(Game.from_position(**changed)), make, 200)


def test_decks_and_orders_of_the_talon():
    rules = Rules(deck=8, suits=2, hand_size=2)
    given = {"decks": [list(range(8))] * 2, "lots": [0, 1], "orders": [[1, 0], [0, 1]]}

    def read(changed):
        positions = Positions.from_decks(rules, changed["decks"], changed["lots"])
        positions.reorder_talon(changed["orders"])
        assert_sound(positions.game(0))

    fuzz(read, functools.partial(changed_arguments, given), 200)


def test_odds_of_the_hidden_cards():
    view = Game(Rules(deck=8, suits=2, hand_size=2), seed=0).view(0)
    forms = np.ones((8, 3)).tolist(), {str(card): [1, 2, 0.5] for card in view.rules.cards[:2]}

    def read(odds):
        assert_sound(view.sample_positions(1, seed=0, odds=odds).game(0))

    fuzz(read, lambda rng: changed_value(rng.choice(forms), rng, EXOTIC), 200)


def test_stored_games():
    def make(rng):
        return changed_value(rng.choice(STORED), rng, EXOTIC)

    fuzz(lambda stored: assert_sound(Game.from_dict(stored)), make, 120)


def typed_position(rng):
    """Cards that are laid out at random, so that most tables could not arise."""
    players, throwers = rng.randint(2, 4), rng.choice(["all", "neighbours", "attacker", "none"])
    variant = rng.choice(["podkidnoy", "perevodnoy"])
    rules = Rules(players, variant, deck=16, hand_size=3, throwers=throwers)
    cards = list(map(str, rng.sample(rules.cards, 16)))
    pairs = [cards.pop() + rng.choice(["", "/" + cards[0]]) for _ in range(rng.randint(0, 2))]
    given = {
        "rules": rules,
        "hand": " ".join(cards[1 : rng.randint(1, 4)]),
        "trump": cards[4],
        "counts": [rng.randint(0, 4) for _ in range(players - 1)],
        "table": " ".join(pairs),
        "discards": cards[6 : rng.choice([6, 8, 16])],
        "known": rng.choice([None, {1: cards[5]}]),
        "attacker": rng.choice([None, rng.randrange(players)]),
        "taken": rng.random() < 0.2,
        "talon": None,
    }
    return changed_arguments(given, rng) if rng.random() < 0.4 else given


def test_typed_positions():
    def read(given):
        view = position_view(**given)
        assert view.hand == tuple(sorted(parse_cards(given["hand"])))
        assert list(view.hand_sizes[1:]) == list(given["counts"])
        assert view.discards == tuple(sorted(parse_cards(given["discards"])))
        assert view.taken == given["taken"]
        world = view.sample_game(seed=0)
        assert world.legal_moves() == view.legal_moves() != []

    fuzz(read, typed_position, 400)


@pytest.mark.parametrize("huge", ["x" * 10**6, 10**5000, DEEP], ids=["text", "number", "list"])
def test_an_error_stays_short_whatever_it_quotes(huge):
    for name in STORED[0]:
        with pytest.raises(DurakError) as refusal:
            Game.from_dict(STORED[0] | {name: huge})
        assert len(str(refusal.value)) < 400
