import copy
import pickle

import numpy as np
import pytest

from durak_agents import load, solve
from durak_agents.search import ismcts
from durak_env import Game, Rules
from durak_env.errors import AgentError, SettingError
from durak_experiments import evaluate


def played(rules, seed, moves):
    game, agent = Game(rules, seed), load("greedy")
    for _ in range(moves):
        game.play(agent.act(game.view(game.to_play)))
    return game


def test_it_beats_greedy_on_a_small_budget():
    assert evaluate("ismcts:iterations=200", "greedy", games=80, purpose="validation").score > 0.6


def test_it_finds_the_only_winning_lead():
    game = Game.from_position(hands=["7H AS", "8H 6C"], trump="S")
    agent, view = load("ismcts", seed=0), game.view(0)
    assert agent.act(view) == solve(game).line[0]
    assert agent.values(view) == pytest.approx(solve(game).values, abs=0.15)
    assert agent.policy(view) == {move: move == agent.act(view) for move in view.legal_moves()}


def test_values_are_on_the_scale_of_the_rewards():
    game = Game.from_position(Rules(players=3), hands=["AS", "6H 7H", "8D"], trump="S")
    assert list(load("ismcts", seed=0).values(game.view(0)).values()) == [0.5]


def test_the_smallest_budgets_still_value_every_move():
    game = Game(Rules(deck=52, hand_size=26), seed=0)
    view = game.view(game.to_play)
    for name in ("ismcts:iterations=1", "ismcts:seconds=1e-9"):
        assert list(load(name).values(view)) == view.legal_moves()


def test_questions_do_not_change_its_moves():
    game = Game(Rules(players=3), seed=1)
    quiet, asked = load("ismcts:iterations=40", seed=5), load("ismcts:iterations=40", seed=5)
    for _ in range(25):
        view = game.view(game.to_play)
        asked.values(view), asked.policy(view), asked.belief(game.view(0))
        asked.values(Game(seed=0).view(Game(seed=0).to_play))
        assert asked.act(view) == quiet.act(view)
        game.play(quiet.act(view))


def test_the_seed_decides_the_search_and_survives_copying():
    game = Game(seed=2)
    view, agent = game.view(game.to_play), load("ismcts:iterations=50", seed=1)
    twins = copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))
    values = agent.values(view)
    assert all(twin.values(view) == values for twin in twins)
    agent.reset(2)
    assert agent.values(view) != values


def test_a_full_tree_goes_on_learning(monkeypatch):
    monkeypatch.setattr(ismcts, "_MAX_NODES", 16)
    game = Game.from_position(hands=["7H AS", "8H 6C"], trump="S")
    assert str(load("ismcts", seed=0).act(game.view(0))) == "attack AS"


@pytest.mark.parametrize("seat", range(3))
def test_the_belief_matches_the_games_that_the_seat_cannot_tell_apart(seat):
    view = played(Rules(players=3), seed=4, moves=12).view(seat)
    belief = load("ismcts", seed=0).belief(view)
    games = [view.sample_game(seed) for seed in range(1500)]
    piles = [(*game.hands, game.talon) for game in games]
    for card, chances in belief.items():
        seen = np.mean([[card in pile for pile in game] for game in piles], axis=0)
        assert chances == pytest.approx(seen, abs=0.06)
        assert sum(chances) == pytest.approx(1)
    unseen = np.subtract(view.hand_sizes, [len(cards) for cards in view.known_cards])
    unseen[seat] = 0
    assert np.sum(list(belief.values()), axis=0) == pytest.approx([*unseen, view.talon_size - 1])


def test_a_surprising_first_lead_rules_out_the_lower_trumps():
    def lowest_trump(game):
        ranks = [card.rank for card in game.hands[game.attacker] if card.suit == game.trump]
        return min(ranks, default=0)

    game = max((Game(Rules(players=4), seed) for seed in range(300)), key=lowest_trump)
    belief = load("ismcts", seed=0).belief(game.view(game.attacker))
    lower = [card for card in belief if card.suit == game.trump and card.rank < lowest_trump(game)]
    assert len(lower) >= 3
    assert all(belief[card] == (0, 0, 0, 0, 1) for card in lower)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("iteration=5", "iterations, seconds"),
        ("iterations=0", "from 1 to"),
        ("iterations=2.5", "whole number"),
        ("seconds=-1", "above 0"),
        ("seconds=nan", "above 0"),
        ("seconds=soon", "above 0"),
    ],
)
def test_a_senseless_setting_names_the_valid_ones(setting, message):
    with pytest.raises(SettingError, match=message):
        load(f"ismcts:{setting}")


def test_a_question_without_a_view_or_a_move_is_refused():
    agent, game = load("ismcts"), Game(seed=0)
    for ask in (agent.act, agent.values, agent.policy):
        with pytest.raises(AgentError, match="no move to make"):
            ask(game.view(1 - game.to_play))
    for ask in (agent.act, agent.values, agent.policy, agent.belief):
        with pytest.raises(AgentError, match="view"):
            ask(game)
