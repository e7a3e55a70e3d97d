import json
import pickle
import random

import numpy as np
import pytest

from durak_env import Game, Rules, RulesError
from tests.env.playing import random_rules


def test_the_defaults_are_the_documented_ones():
    assert Rules().to_dict() == {
        "players": 2,
        "variant": "podkidnoy",
        "deck": 36,
        "suits": 4,
        "hand_size": 6,
        "max_attacks": 6,
        "five_card_limit": "never",
        "throwers": "all",
        "throw_after_take": True,
        "first_bout_transfer": True,
        "show_trump": False,
        "draws": True,
        "first_attacker": None,
        "trump": None,
        "max_bouts": 500,
    }


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"players": 1}, "players"),
        ({"players": 9, "deck": 52, "hand_size": 1}, "players"),
        ({"players": 7}, "fewer players"),
        ({"players": 2.0}, "players"),
        ({"players": "2"}, "players"),
        ({"variant": "perevodnoi"}, "did you mean 'perevodnoy'"),
        ({"deck": 35}, "deck=35"),
        ({"deck": 56}, "deck"),
        ({"deck": 36, "suits": 2}, "13 ranks"),
        ({"suits": 0}, "suits"),
        ({"suits": 6}, "suits"),
        ({"hand_size": 0}, "hand_size"),
        ({"max_attacks": 0}, "max_attacks"),
        ({"max_attacks": True}, "max_attacks"),
        ({"five_card_limit": True}, "first_discard"),
        ({"throwers": None}, "neighbours"),
        ({"draws": "false"}, "True or False"),
        ({"first_attacker": 2}, "first_attacker"),
        ({"first_attacker": -1}, "first_attacker"),
        ({"trump": "X"}, "trump"),
        ({"trump": "C", "suits": 3}, "S, H, D"),
        ({"max_bouts": 0}, "max_bouts"),
        ({"max_bouts": 2**40}, "max_bouts"),
        ({"player": 3}, "did you mean 'players'"),
    ],
    ids=str,
)
def test_impossible_rules_are_refused_by_name(fields, named):
    with pytest.raises(RulesError, match=named):
        Rules.from_dict(fields)


def test_rules_survive_json_pickle_and_repr():
    for seed in range(50):
        rules = random_rules(random.Random(seed))
        assert Rules.from_dict(json.loads(json.dumps(rules.to_dict()))) == rules
        assert pickle.loads(pickle.dumps(rules)) == rules == eval(repr(rules))


def test_other_spellings_make_equal_rules():
    loose = Rules(players=np.int8(3), variant=" Perevodnoy", trump="♥", draws=np.False_)
    exact = Rules(players=3, variant="perevodnoy", trump="H", draws=False)
    assert {loose} == {exact}
    assert json.dumps(loose.to_dict()) == json.dumps(exact.to_dict())


@pytest.mark.parametrize("max_attacks", [128, 256, 2**31 - 1])
def test_a_huge_limit_is_no_limit(max_attacks):
    game = Game.from_position(Rules(max_attacks=max_attacks), hands=["7H 7D", "8H 8D"], trump="S")
    game.play("attack 7H")
    assert list(map(str, game.legal_moves())) == ["attack 7D", "pass"]
