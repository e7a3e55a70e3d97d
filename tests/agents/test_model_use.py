"""A model says what it holds and where it was trained, and results repeat that."""

import dataclasses
from pathlib import Path

import pytest

from durak_agents import load
from durak_agents.model_use import as_trained, outside_rules, played_as
from durak_agents.networks.model import FIELDS, Model
from durak_env import ModelError, Rules, preset
from durak_experiments import exploitability
from tests.agents.networks.models import random_model

SAMPLES = Path(__file__).parents[1] / "formats" / "samples"
TINY = preset("tiny")


def written(path, rules=TINY, **changes):
    dataclasses.replace(random_model(rules), **changes).write(path / "model.safetensors")
    return str(path)


def test_of_the_stored_runs_only_dmc_holds_q_values():
    runs = {file.parent.name: Model.read(file).output for file in SAMPLES.glob("*/model.safe*")}
    assert runs.pop("dmc-run") == "q_values"
    assert set(runs.values()) == {"policy"} and "imitate-run" in runs


@pytest.mark.parametrize(
    ("training", "playing", "trained", "temperature"),
    [
        ({"algo": "selfplay"}, "at its likeliest move", "drawing from its policy", 1),
        ({"temperature": 1}, "drawing from its policy", "drawing from its policy", 1),
        ({"output": "q_values"}, "at its highest Q-value", "at its highest Q-value", 0),
        ({"policy_only": True}, "at its highest Q-value", "at its highest Q-value", 0),
    ],
)
def test_exploitability_draws_from_a_policy_and_takes_the_best_q_value(
    tmp_path, training, playing, trained, temperature
):
    name = written(tmp_path, training=training)
    agent = load(name)
    results = [exploitability(each, TINY) for each in (name, agent)]
    same, other = (
        exploitability(f"{name}:temperature={heat}", TINY)
        for heat in (temperature, 1 - temperature)
    )
    for result in results:
        assert result.nash_conv == same.nash_conv != other.nash_conv
        assert result.to_dict()["played_as"] == trained != other.played_as
        assert trained in str(result)
    assert played_as(agent) == playing  # The caller's own agent is left as it was.


def test_the_built_in_network_is_a_policy_like_any_other():
    assert played_as(load("net")) == "at its likeliest move"
    assert played_as(as_trained(load("net"))) == "drawing from its policy"
    assert played_as(as_trained(load("net:temperature=0"))) == "at its likeliest move"
    assert played_as(as_trained(load("greedy"))) is None


def test_an_unknown_output_is_refused(tmp_path):
    with pytest.raises(ModelError, match="output"):
        load(written(tmp_path, training={"output": "advantages"}))


def test_only_a_network_that_reorders_the_suits_may_ignore_its_trump():
    spades, ours = Rules(trump="S"), random_model(Rules(trump="S"))
    assert ours.outside_rules(Rules()) is None
    for change in ({"encoding": "raw"}, {"encoding": FIELDS}, {"features": "mine.py:spades"}):
        model = dataclasses.replace(ours, **change)
        assert model.outside_rules(spades) is None
        assert "trump='S', not trump=None" in model.outside_rules(Rules())
        assert "trump='S', not trump='H'" in model.outside_rules(Rules(trump="H"))
        assert dataclasses.replace(model, rules=(Rules(),)).outside_rules(spades) is None


def test_a_result_outside_a_models_rules_names_the_model(tmp_path):
    name = written(tmp_path, dataclasses.replace(TINY, max_attacks=1))
    with pytest.warns(UserWarning, match="may play badly"):
        result = exploitability(f"{name}:strict=false", TINY)
    assert result.outside_rules.startswith(f"the model {name} was trained with max_attacks=1")
    assert result.outside_rules in str(result)
    assert exploitability(written(tmp_path), TINY).outside_rules is None


def test_a_champion_answers_for_its_network(tmp_path):
    house, own = Rules(throwers="neighbours", players=4, max_attacks=3), written(tmp_path, Rules())
    assert outside_rules(load("champion-v2"), Rules()) is None
    assert "the model net-v2 was trained" in outside_rules(load("champion-v2"), house)
    assert "ismcts played in its place" in outside_rules(load("champion-v2"), Rules(deck=24))
    assert own in outside_rules(load("champion", model=own, strict=False), house)
    assert outside_rules(load("greedy"), house) is None
