"""The information state as a tensor, and the bound on a game's length that sizes it."""

import random

import numpy as np
import pytest
from open_spiel.python import rl_environment

from durak_env import Game, Rules, RulesError, preset
from durak_env.openspiel import load_game, state_of
from tests.env.playing import STYLES, play_on


@pytest.mark.parametrize(
    "rules",
    [
        *map(preset, ("tiny", "small", "large")),
        Rules(deck=6, suits=3, hand_size=1),
        Rules(deck=4, suits=2, hand_size=2),
        Rules(3, "perevodnoy", deck=6, suits=3, hand_size=1, show_trump=True, max_bouts=3),
    ],
    ids=str,
)
def test_two_states_have_the_same_tensor_exactly_when_a_seat_cannot_tell_them_apart(rules):
    pairs, asked = set(), 0
    assert load_game(rules).get_type().provides_information_state_tensor
    for seed in range(80):
        game = play_on(Game(rules, seed), random.Random(seed))
        state = state_of(game.rewound())
        for _, move in game.history:
            for seat in range(rules.players):
                tensor = np.array(state.information_state_tensor(seat), np.int8)
                pairs.add((state.information_state_string(seat), tensor.tobytes()))
                asked += 1
            state.apply_action(rules.action(move))
    texts, tensors = zip(*pairs, strict=True)
    assert len(set(texts)) == len(set(tensors)) == len(pairs) < asked


def test_the_tensor_has_its_whole_size_before_the_deal():
    game = load_game(preset("small"))
    assert game.new_initial_state().information_state_tensor(0) == [0] * 1048
    assert game.information_state_tensor_size() == 1048


def test_a_game_too_long_for_a_tensor_raises_and_still_gives_text_and_observations():
    game, state = load_game(), state_of(Game(seed=0))
    assert not game.get_type().provides_information_state_tensor
    for ask in (game.new_initial_state().information_state_tensor, state.information_state_tensor):
        with pytest.raises(RulesError, match=r"too long.*Use a preset"):
            ask(0)
    assert state.information_state_string(0).startswith("seat 0")
    assert len(rl_environment.Environment(game).reset().observations["info_state"][0]) == 346


def longest(game):
    lengths = [len(game.history)]
    for move in game.legal_moves():
        child = game.copy()
        child.play(move)
        lengths.append(longest(child))
    return max(lengths)


@pytest.mark.parametrize("deck", [2, 4, 6])
def test_no_line_of_play_of_a_small_game_is_longer_than_declared(deck):
    rules = Rules(deck=deck, suits=2 if deck > 2 else 1, hand_size=min(2, deck // 2))
    assert (
        max(longest(Game(rules, seed)) for seed in range(30)) <= load_game(rules).max_game_length()
    )


@pytest.mark.parametrize("style", STYLES)
def test_no_played_game_of_two_is_longer_than_declared(style):
    for seed in range(100):
        rules = Rules(deck=8 + seed % 3 * 4, hand_size=1 + seed % 4, max_attacks=None)
        game = play_on(Game(rules, seed), random.Random(seed), style=style)
        assert len(game.history) <= load_game(rules).max_game_length()
