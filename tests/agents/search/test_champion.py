import copy
import pickle
import random

import numpy as np
import pytest

from durak_agents import load, solve
from durak_agents.search.worlds import holder_shares, uniform_belief
from durak_env import AgentError, Game, Rules, SettingError
from durak_experiments import evaluate

PEREVODNOY = Rules(variant="perevodnoy")


def played_until(rules, seed, talon):
    game, net = Game(rules, seed, purpose="validation"), load("net-v1")
    while game.talon_size > talon or not (game.is_over or game.legal_moves()[1:]):
        game.play(net.act(game.view(game.to_play)))
    return game


def test_it_beats_expert_on_a_small_budget():
    assert evaluate("champion:worlds=8", "expert", games=60, purpose="validation").score > 0.6


@pytest.mark.parametrize("rules", [Rules(), PEREVODNOY], ids=str)
def test_it_never_spoils_an_endgame_that_is_proved_won(rules):
    won, rng = 0, random.Random(0)
    for seed in range(40):
        start = played_until(rules, seed, talon=0)
        if start.is_over or solve(start, nodes=50_000).value != 1:
            continue
        won += 1
        for stubborn in (True, False):
            game, agent, other = start.copy(), load("champion", seed), load("net")
            while (seat := game.to_play) is not None:
                if seat == start.to_play:
                    game.play(agent.act(game.view(seat)))
                else:
                    legal = game.legal_moves()
                    game.play(other.act(game.view(seat)) if stubborn else rng.choice(legal))
            assert game.durak == 1 - start.to_play
    assert won >= 8


def test_a_win_that_it_has_proved_is_followed_up_beyond_its_budget():
    followed = 0
    for seed in range(30):
        game = played_until(PEREVODNOY, seed, talon=0)
        if game.is_over or solve(game, nodes=50_000).value != 1:
            continue
        winner, agent, other = game.to_play, load("champion", seed), load("expert")
        game.play(agent.act(game.view(winner)))
        agent._solver_budget = lambda: (1, None)
        while (seat := game.to_play) is not None:
            game.play((agent if seat == winner else other).act(game.view(seat)))
            assert game.is_over or solve(game).value == (1 if game.to_play == winner else -1)
        followed += 1
    assert followed >= 5


def test_it_holds_a_drawn_endgame():
    held = 0
    for seed in range(60):
        game = played_until(Rules(), seed, talon=0)
        if not game.is_over and solve(game, nodes=20_000).value == 0:
            assert solve(game).values[load("champion", seed).act(game.view(game.to_play))] == 0
            held += 1
    assert held


def test_values_are_proved_in_the_endgame_and_on_the_scale_of_the_rewards():
    game = Game.from_position(Rules(players=3), hands=["7H AS", "8H 6C", ""], trump="S")
    values = load("champion", seed=0).values(game.view(0))
    assert {str(move): value for move, value in values.items()} == {
        "attack AS": 0.5,
        "attack 7H": 0,
    }


def test_values_see_that_leading_the_ace_of_trumps_is_a_waste():
    hands = ["6H 6D 8C 9C 10D AS", "7H 8D JC QH KD 9S"]
    game = Game.from_position(hands=hands, talon="7C 7D 8H 9H 10H JH QC KC AC 7S 8S 6S")
    values = load("champion", seed=0).values(game.view(0))
    assert list(values) == game.legal_moves()
    assert str(min(values, key=values.get)) == "attack AS"


def test_questions_do_not_change_its_moves_and_copies_play_alike():
    game, asked, quiet = Game(seed=2), load("champion:worlds=8", 1), load("champion:worlds=8", 1)
    while not game.is_over:
        view = game.view(game.to_play)
        if len(game.history) % 9 == 0:
            asked.values(view), asked.belief(view)
            quiet = pickle.loads(pickle.dumps(copy.deepcopy(quiet)))
        move = quiet.act(view)
        assert asked.policy(view)[move] == 1
        game.play(move)


@pytest.mark.parametrize("rules", [Rules(), Rules(players=4)], ids=str)
def test_its_belief_is_nearer_the_truth_than_an_even_one(rules):
    errors = []
    for seed in range(25):
        game = played_until(rules, seed, talon=6)
        view = game.view(game.to_play)
        holders = {card: seat for seat, hand in enumerate(game.hands) for card in hand}
        beliefs = load("champion", seed).belief(view), load("ismcts", seed).belief(view)
        for card in beliefs[0]:
            truth = np.arange(rules.players + 1) == holders.get(card, rules.players)
            errors.append([np.square(belief[card] - truth).sum() for belief in beliefs])
            assert sum(beliefs[0][card]) == pytest.approx(1)
            assert beliefs[0][card][view.seat] == 0
    learned, even = np.mean(errors, axis=0)
    assert learned < even


def test_with_even_odds_its_worlds_are_the_consistent_ones_evenly():
    rules = Rules(players=3)
    view = played_until(rules, 4, talon=15).view(1)
    sampler = view.sampler(0, odds=np.ones((36, 4)), sweeps=6)
    found, expected = holder_shares(view, sampler, 6000), uniform_belief(view, 0)
    assert np.allclose(list(found.values()), list(expected.values()), atol=0.04)


def test_with_another_deck_the_second_version_plays_as_ismcts_until_the_endgame():
    game = Game(Rules(deck=24), seed=0)
    view = game.view(game.to_play)
    agent, ismcts = load("champion-v2:worlds=5", 3), load("ismcts:iterations=50", 3)
    assert (agent.act(view), agent.values(view)) == (ismcts.act(view), ismcts.values(view))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("champion:iterations=5", "worlds, seconds"),
        ("champion:worlds=0", "worlds must be"),
        ("champion:seconds=-1", "seconds must be"),
    ],
)
def test_a_bad_setting_names_the_good_ones(name, words):
    with pytest.raises(SettingError, match=words):
        load(name)


def test_it_needs_a_view():
    for ask in ("act", "values", "belief"):
        with pytest.raises(AgentError, match="view"):
            getattr(load("champion"), ask)(Game(seed=0))
