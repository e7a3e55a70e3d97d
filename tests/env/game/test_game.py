import copy
import json
import pickle
import random

import pytest

from durak_env import (
    DurakError,
    Game,
    IllegalMoveError,
    PositionError,
    Rules,
    RulesError,
    SettingError,
)
from tests.env.playing import play_on, varied_game


def facts(game):
    watched = game.view(0).observation(32).tobytes()
    return game.to_dict(), str(game), game.talon, game.history, game.legal_moves(), watched


def through_json(game):
    return Game.from_dict(json.loads(json.dumps(game.to_dict())))


def through_pickle(game):
    return pickle.loads(pickle.dumps(game))


@pytest.mark.parametrize(
    "clone", [Game.copy, copy.copy, copy.deepcopy, through_pickle, through_json]
)
def test_a_copy_is_the_same_game_and_independent(clone):
    for seed in range(30):
        game, rng = varied_game(seed)
        play_on(game, rng, rng.randrange(40))
        if seed % 5 == 0 and not game.is_over:
            game.forfeit()
        before, twin = facts(game), clone(game)
        assert facts(twin) == before
        play_on(twin, random.Random(0), 30)
        assert facts(game) == before
        assert facts(play_on(game, random.Random(0), 30)) == facts(twin)


def test_rewinding_gives_the_game_as_it_stood():
    for seed in range(15):
        game, rng = varied_game(seed)
        stood = [facts(game)]
        while not game.is_over and len(stood) < 40:
            stood.append(facts(play_on(game, rng, 1)))
        assert [facts(game.rewound(moves)) for moves in range(len(stood))] == stood
        assert facts(game) == stood[-1]
        for moves in (-1, len(stood), 0.5):
            with pytest.raises(SettingError, match="moves"):
                game.rewound(moves)


def test_a_forfeit_makes_the_seat_to_play_the_durak():
    game = play_on(Game(Rules(players=3), 0), random.Random(0), 7)
    seat, history = game.to_play, game.history
    game.forfeit()
    assert (game.is_over, game.durak, game.forfeited, game.truncated) == (True, seat, True, False)
    assert (game.history, game.legal_moves(), game.to_play) == (history, [], None)
    assert game.view(0).forfeited
    assert game.view(0).sample_game(0).durak == seat
    assert game.rewound(7).to_play == seat
    with pytest.raises(IllegalMoveError, match="over"):
        game.forfeit()


def test_an_ordinary_loss_is_no_forfeit_and_allows_no_more_moves():
    game = play_on(Game(seed=0), random.Random(0))
    assert game.durak is not None
    assert not game.forfeited
    with pytest.raises(IllegalMoveError, match=r"is the durak.*new one"):
        game.play("pass")


@pytest.mark.parametrize(
    ("made", "move", "cause"),
    [
        ("", "pass", "must lead"),
        ("", "take", "not the defender"),
        ("", "attack 8H", "holds only"),
        ("", "attack 2H", "not in this 36-card deck"),
        ("", 5, r"rules\.move"),
        ("", None, "not a move"),
        ("", "attack", "needs a card"),
        ("attack 7H", "attack 9D", "not on the table"),
        ("attack 7H, attack 7D, attack 7S", "attack 7S", "holds only"),
        ("attack 7H, pass", "pass", "is the defender"),
        ("attack 7H, pass", "defend 6H", "does not beat 7H"),
        ("attack 7H, pass", "transfer 8H", "not the led rank"),
        ("attack 7H, pass", "show", "show_trump=False"),
        ("attack 7H, attack 7D, pass", "transfer 7C", "limit"),
        ("attack 7H, attack 7D, pass, defend 8H", "transfer 7C", "already beaten"),
    ],
)
def test_a_refused_move_names_the_cause_and_changes_nothing(made, move, cause):
    hands = ["7H 7D 7S 9D", "8H 6H 7C"]
    game = Game.from_position(Rules(variant="perevodnoy"), hands=hands, trump="S")
    for earlier in filter(None, made.split(",")):
        game.play(earlier)
    before = facts(game)
    with pytest.raises(DurakError, match=cause):
        game.play(move)
    assert facts(game) == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hands": ["7H 7H", "8H"]}, "7H is listed 2 times"),
        ({"talon": "8H 6S"}, "8H is listed 2 times"),
        ({"hands": ["2H", "8H"]}, "2H is not in this 36-card deck"),
        ({"hands": ["7H", "8H", "9H"]}, "3 hands were given for 2 players"),
        ({"hands": "7H 8H"}, "one hand for each seat"),
        ({"hands": ["7H", ""]}, "fewer than two"),
        ({"rules": Rules(players=3), "hands": ["", "7H", "8H"]}, "has no cards"),
        ({"attacker": 2}, "attacker"),
        ({"attacker": -1}, "attacker"),
        ({"talon": "6S 6H"}, "must be a trump"),
        ({"trump": None}, "trump must be named"),
        ({"rules": Rules(deck=18, suits=2), "trump": "C"}, "not among"),
    ],
    ids=str,
)
def test_an_impossible_position_is_refused(change, cause):
    with pytest.raises(PositionError, match=cause):
        Game.from_position(**{"hands": ["7H", "8H"], "trump": "S"} | change)


def test_a_position_is_a_later_bout_with_the_unlisted_cards_discarded():
    rules = Rules(players=3, variant="perevodnoy", first_bout_transfer=False, first_attacker=0)
    game = Game.from_position(rules, hands=["7C", "", "7H 9D 9C"], talon="KD 6S", attacker=2)
    assert (game.trump, game.attacker, game.defender, len(game.discards)) == ("S", 2, 0, 30)
    assert list(map(str, game.talon)) == ["KD", "6S"]
    game.play("attack 7H")
    game.play("pass")
    assert "transfer 7C" in map(str, game.legal_moves())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3}, "upgrade"),
        ({"moves": "pass"}, "list"),
        ({"moves": ["pass"]}, "move 1"),
        ({"moves": [3]}, "move 1"),
        ({"rules": {"players": 3}}, "2 hands"),
        ({"rules": None}, "table of options"),
        ({"rules": {"hand_size": 5}}, "5 to a hand"),
        ({"hands": None}, "hands"),
        ({"hands": [1, 2]}, "cards"),
        ({"talon": ""}, "trump|36 cards"),
        ({"dealt": "yes"}, "dealt"),
        ({"forfeited": None}, "forfeited"),
        ({"attacker": "0"}, "attacker"),
    ],
    ids=str,
)
def test_a_damaged_stored_game_is_refused(change, cause):
    with pytest.raises(DurakError, match=cause):
        Game.from_dict(Game(seed=0).to_dict() | change)


def test_a_stored_game_needs_every_field_and_the_right_leader():
    stored = Game(seed=0).to_dict()
    for missing in stored:
        with pytest.raises(PositionError, match=missing):
            Game.from_dict({name: stored[name] for name in stored if name != missing})
    with pytest.raises(PositionError, match="leads this deal"):
        Game.from_dict(stored | {"attacker": 1 - stored["attacker"]})


@pytest.mark.parametrize(
    "setting",
    [
        {"seed": -1},
        {"seed": 2**64},
        {"seed": 1.5},
        {"seed": "1"},
        {"slot": -1},
        {"episode": 2**63},
        {"purpose": "test"},
    ],
    ids=str,
)
def test_a_bad_key_of_a_deal_is_refused(setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        Game(**setting)


def test_rules_must_be_rules():
    with pytest.raises(RulesError, match="Rules object"):
        Game(7)


def test_games_without_a_seed_differ():
    assert Game().talon != Game().talon
