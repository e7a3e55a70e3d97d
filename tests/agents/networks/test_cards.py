"""The network over cards, as it plays without torch."""

import dataclasses

import numpy as np
import pytest

from durak_agents import load
from durak_agents.networks.agent import NetworkAgent
from durak_agents.networks.choice import CALM_BOUTS
from durak_agents.networks.pretrained import pretrained
from durak_env import Game, ModelError, Positions, Rules, ViewBatch, core

TABLES = [Rules(deck=24), Rules(3, "perevodnoy"), Rules(deck=52, players=8, teams=True)]


def moments(rules, seed=0):
    game, expert = Game(rules, seed), load("expert")
    while not game.is_over:
        yield game.copy()
        game.play(expert.act(game.view(game.to_play)))


@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_a_decision_gets_the_same_answer_alone_and_in_any_batch(rules):
    games, evaluator = list(moments(rules)), load("net").evaluator
    views = [game.view(game.to_play) for game in games]
    for ask in (evaluator.priors, evaluator.belief):
        alone = np.concatenate([ask(ViewBatch.of([view])) for view in views])
        np.testing.assert_allclose(ask(ViewBatch.of(views * 9)), np.concatenate([alone] * 9), 1e-9)
    values = evaluator.values(Positions.of(games))
    alone = np.concatenate([evaluator.values(Positions.of([game])) for game in games])
    np.testing.assert_allclose(values, alone, atol=1e-6)
    assert abs(values.sum(axis=1)).max() < 1e-5 and abs(values).max() <= 1


def test_the_names_of_the_suits_do_not_matter():
    hands, talon = ["6H 7H 8C 9C 10D AS", "7D 8D JC QH KD 9S"], "7C 8H 9H QC 7S 6S"
    renamed = str.maketrans("HCDS", "SDCH")
    agent, policies = load("net:temperature=1"), []
    for names in ({}, renamed):
        game = Game.from_position(
            hands=[hand.translate(names) for hand in hands], talon=talon.translate(names)
        )
        policy = agent.policy(game.view(0))
        policies.append([policy[f"attack {card.translate(names)}"] for card in hands[0].split()])
    assert policies[0] == pytest.approx(policies[1], rel=1e-4)


def test_weights_that_make_no_tower_are_refused():
    model = pretrained("net-v3")
    weights = dict(model.weights) | {"policy.narrow": model.weights["policy.narrow"][:, :-1]}
    with pytest.raises(ModelError, match="damaged"):
        NetworkAgent(dataclasses.replace(model, weights=weights))


def stubborn():
    """It takes, and passes, whenever it may. Three of its kind then go in circles."""
    model = pretrained("net-v3")
    weights = {name: np.zeros_like(array) for name, array in model.weights.items()}
    weights["policy.bias"][0, 0, -1] = weights["policy.narrow"][0, -1, 0] = 1
    weights["policy.read"][0, [core.TAKE, core.PASS]] = 9
    return NetworkAgent(dataclasses.replace(model, weights=weights))


@pytest.mark.parametrize("searches", [False, True])
def test_a_game_that_goes_in_circles_is_brought_to_an_end(searches):
    agent = stubborn()
    for seed in range(2):
        game = Game(Rules(3), seed)
        while game.bouts <= CALM_BOUTS:
            game.play(agent.act(game.view(game.to_play)))
        player = load("champion", worlds=2, model=agent) if searches else agent
        player.reset(seed)
        while not game.is_over:
            game.play(player.act(game.view(game.to_play)))
        assert game.bouts < 300


def test_in_a_circle_its_policy_spreads_alike_alone_and_in_a_batch():
    agent, game, views = stubborn(), Game(Rules(3), 0), []
    while game.bouts < CALM_BOUTS + 10:
        views.append(game.view(game.to_play))
        game.play(agent.act(views[-1]))
    for view, row in zip(views, agent.policy_batch(ViewBatch.of(views)), strict=True):
        assert list(agent.policy(view).values()) == pytest.approx(row[view.action_mask() == 1])
        assert (np.count_nonzero(row) > 1) == (
            view.bouts > CALM_BOUTS and len(view.legal_moves()) > 1
        )
