"""`champion:model=`: the search with another network."""

import numpy as np
import pytest

from durak_agents import load
from durak_agents.networks.pretrained import pretrained
from durak_env import AgentError, Game, ModelError, Positions, Rules, SettingError, ViewBatch
from durak_experiments import evaluate
from tests.formats.contents import RULES, SAMPLES

GAME = Game(seed=5)
VIEW = GAME.view(GAME.to_play)
TEAMS = Rules(players=4, teams=True)


class Hunch:
    """Likes what `greedy` plays. It has no critic and no belief."""

    def priors(self, views):
        priors = views.action_mask() * 0.1
        priors[np.arange(len(views)), load("greedy").act_batch(views)] = 1
        return priors / priors.sum(axis=1, keepdims=True)


def test_its_own_network_by_name_or_as_an_object_plays_the_same(tmp_path):
    pretrained("net-v2").write(tmp_path / "copy.safetensors")
    models = [None, tmp_path / "copy.safetensors", load("net-v2"), load("net-v2").evaluator]
    found = [load("champion-v2", 1, worlds=8, model=model).values(VIEW) for model in models]
    assert found == 4 * found[:1]


def test_priors_alone_are_enough_to_beat_their_source():
    agent = load("champion", worlds=12, model=Hunch())
    assert evaluate(agent, "greedy", games=30, seed=0).score > 0.6


def test_without_a_belief_it_deals_evenly_and_with_one_by_it():
    class Sure(Hunch):
        def belief(self, views):
            odds = np.ones((len(views), 36, 3))
            odds[:, GAME.rules.cards.index(card), 2] = 0
            return odds

    card = next(card for card in GAME.talon if card.suit != GAME.trump)
    even = load("ismcts", 0).belief(VIEW)[card]
    assert load("champion", 0, model=Hunch()).belief(VIEW)[card] == pytest.approx(even, abs=0.03)
    assert load("champion", 0, model=Sure()).belief(VIEW)[card][2] == 0


def test_an_evaluators_values_judge_the_playouts():
    class Hopeful(Hunch):
        def values(self, positions):
            assert not positions.is_over.any() and positions.tokens()[1].min() > 13
            return np.tile([0.25, -0.25], (len(positions), 1))

    values = load("champion", 0, worlds=2, model=Hopeful()).values(VIEW)
    assert set(values.values()) == {(0.25, -0.25)[VIEW.seat]}


@pytest.mark.parametrize("name", ["selfplay-run", "sb3-run", "exported.safetensors"])
def test_every_kind_of_model_file_plugs_in(name):
    agent = load(f"champion:model={SAMPLES / name},worlds=2", seed=0)
    assert evaluate(agent, "random", RULES, games=2).games


def test_a_models_priors_are_its_policy_and_its_values_sum_to_zero():
    agent = load("net:temperature=1")
    priors = agent.evaluator.priors(ViewBatch.of([VIEW]))[0]
    assert priors[VIEW.action_mask() == 1] == pytest.approx(
        list(agent.policy(VIEW).values()), abs=1e-6
    )
    assert agent.evaluator.values(Positions.deal(Rules(players=3), 4, 0)).sum(
        axis=1
    ) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("answer", "words"),
    [(np.ones(111), r"shape \(1, 111\)"), (np.full((1, 111), np.nan), "finite"), ("x", "numbers")],
)
def test_a_wrong_answer_names_the_evaluator(answer, words):
    broken = type("Broken", (), {"priors": lambda self, views: answer})()
    with pytest.raises(AgentError, match=f"Broken.priors .*{words}"):
        load("champion", model=broken).act(VIEW)


def test_what_is_no_model_or_is_for_other_rules_is_refused(tmp_path):
    with pytest.raises(SettingError, match="priors"):
        load("champion:model=greedy")
    with pytest.raises(ModelError, match="deck=36, not deck=24"):
        evaluate("champion:model=net-v2", "greedy", Rules(deck=24), games=2)
    pretrained("net-v2").write(path := tmp_path / "alone.safetensors")
    with pytest.raises(ModelError, match="teams=False, not teams=True"):
        load("champion", model=path).check(TEAMS)
    with pytest.warns(UserWarning, match="teams=False, not teams=True"):
        load("champion", model=path, strict=False).check(TEAMS)


def test_a_critic_that_never_met_teams_does_not_judge_them():
    game = Game(TEAMS, seed=0)
    view = game.view(game.to_play)
    assert load("champion-v2:worlds=5", 3).values(view) == load("ismcts:iterations=50", 3).values(
        view
    )


@pytest.mark.parametrize("name", ["ismcts", "champion"])
def test_in_teams_a_move_is_worth_the_teams_reward(name):
    game = Game.from_position(TEAMS, hands=["7H AS", "", "", "8H 6C"], trump="S")
    values = load(name, seed=0).values(game.view(0))
    assert values["attack AS"] == pytest.approx(1, abs=0.1) and values["attack 7H"] < 0.5


EVALUATORS = """
class Even:
    def priors(self, views):
        return views.action_mask()

class Failing:
    def priors(self, views):
        raise RuntimeError("out of memory")
"""


def test_a_users_evaluator_is_named_as_a_class_and_forfeits_as_a_bot(tmp_path):
    (tmp_path / "mine.py").write_text(EVALUATORS)
    even, failing = (f"champion:worlds=1,model={tmp_path}/mine.py:{n}" for n in ("Even", "Failing"))
    assert evaluate(even, "random", games=2).agents[0]["sha256"]
    assert evaluate(failing, "random", games=2, seed=0, forfeits=True).forfeits[0]["games"] == 2


def test_results_say_which_model_was_searched_with():
    models = [load("net-v1").evaluator, load("net-v2").evaluator, "net"]
    agents = [load("champion", model=model, worlds=1) for model in models]
    first, second, named = (evaluate(agent, "random", games=2).agents[0] for agent in agents)
    assert None is not first["sha256"] != second["sha256"]
    assert named["name"] == named["id"] == "champion-v4:model=net-v4,worlds=1"


def test_its_worlds_follow_a_sharp_belief():
    game, greedy = Game(seed=5), load("greedy")
    while len(game.talon) > 16:
        game.play(greedy.act(game.view(game.to_play)))
    sharp, odds = load("net").evaluator, np.ones((1, 36, 3))
    odds[0, [game.rules.cards.index(card) for card in game.hands[1]], 1] = 1e6
    sharp.belief = lambda views: odds
    belief = load("champion", 0, model=sharp).belief(game.view(0))
    assert min(belief[card][1] for card in game.hands[1] if card in belief) > 0.999
