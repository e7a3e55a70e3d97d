"""`history="all"`: the flat network with perfect recall."""

import dataclasses
import hashlib

import numpy as np
import pytest
import torch

from durak_agents import load
from durak_agents.networks.inputs.encoder import RECALL, STANDARD, Encoder
from durak_agents.networks.model import Model
from durak_agents.networks.observed import sample
from durak_env import GameBatch, Layout, ModelError, Rules, SettingError, ViewBatch, preset
from durak_experiments import (
    TrainSettings,
    exploitability,
    export_onnx,
    load_network,
    network_inputs,
    train,
)
from durak_experiments.cli.main import main
from durak_experiments.exploit.tree import Tree
from tests.experiments.training.runs import tiny

SMALL = preset("small")


def recalling(algo="selfplay", **changes):
    return tiny(algo, **{"rules": SMALL, "history": "all", "eval_against": []} | changes)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(recalling(), tmp_path_factory.mktemp("recall") / "run").folder


def midgames(rules, moves=2):
    batch = GameBatch(rules, 40, seed=0)
    out = batch.reset()
    for _ in range(moves):
        out = batch.step(out.action_mask.argmax(axis=1))
    return batch, out


class Counter:
    """Plays at random, so that it is asked at every decision, and keeps a network's inputs."""

    def __init__(self, encoder, inputs, moves):
        self.encoder, self.keep_inputs, self.keep_moves = encoder, inputs.update, moves.update

    def act(self, view):
        return view.legal_moves()[0]

    def policy_batch(self, views):
        masks = views.action_mask()
        encoded = self.encoder.encode(views.observation(), masks, views.tokens()[0])
        inputs = [hash(row.tobytes()) for row in encoded.positions]
        self.keep_inputs(inputs)
        pairs = zip(encoded.rows, encoded.moves, strict=True)
        self.keep_moves((inputs[row], move.tobytes()) for row, move in pairs)
        return masks / masks.sum(axis=1, keepdims=True)


def counts(name, encoding):
    inputs, moves = set(), set()
    result = exploitability(Counter(Encoder(preset(name), encoding=encoding), inputs, moves), name)
    return result.decisions, len(inputs), len(moves)


@pytest.mark.parametrize("name", ["tiny", "small", "large"])
def test_every_decision_of_a_preset_has_its_own_input_and_so_has_every_move(name):
    tree = Tree.of(preset(name))
    assert counts(name, RECALL) == (tree.decisions, tree.decisions, tree.sequences - 2)


def test_without_recall_most_decisions_share_their_input():
    decisions, inputs, _ = counts("small", STANDARD)
    assert inputs < decisions / 8


@pytest.mark.parametrize(("rules", "moves"), [(SMALL, 1), (Rules(deck=12, hand_size=2), 4)])
def test_the_inputs_in_training_do_not_depend_on_the_hidden_cards(rules, moves):
    (batch, out), encoder = midgames(rules, moves), Encoder(rules, encoding=RECALL)
    games = [batch.game(i) for i in range(len(batch))]
    worlds = [game.view(game.to_play).sample_game(1) for game in games]
    assert any(world.hands != game.hands for world, game in zip(worlds, games, strict=True))
    views = ViewBatch.of(world.view(world.to_play) for world in worlds)
    trained = encoder.encode(out.observation, out.action_mask, batch.tokens()[0])
    played = encoder.encode(views.observation(), views.action_mask(), views.tokens()[0])
    assert (trained.positions == played.positions).all()
    assert (trained.moves == played.moves).all()


def test_the_inputs_that_stored_models_depend_on_stay():
    seen = sample(Layout(SMALL), None, True, games=8, steps=20)
    encoded = Encoder(SMALL, encoding=RECALL).encode(*seen[1:4])
    data = (np.concatenate([encoded.positions.ravel(), encoded.moves.ravel()]) * 12).round()
    assert hashlib.sha256(data.astype(np.int8)).hexdigest()[:16] == "52ad87b1b1573e73"


def test_a_model_is_measured_exactly_as_by_its_policy_at_each_information_set(tmp_path):
    agent = load(train(recalling(rules=preset("tiny")), tmp_path / "run").folder, temperature=0.01)

    class OneByOne:
        act, policy = agent.act, agent.policy

    assert exploitability(agent, "tiny").nash_conv == pytest.approx(
        exploitability(OneByOne(), "tiny").nash_conv, abs=1e-5
    )


def test_a_model_says_the_same_as_an_agent_a_module_and_an_onnx_file(run, tmp_path):
    positions = midgames(SMALL)[0].positions()
    views, agent, module = positions.views(), load(run, temperature=1), load_network(run)
    chances = agent.policy_batch(views)
    with torch.no_grad():
        logits = module(network_inputs(views, tokens=True))["logits"]
    assert np.allclose(logits.softmax(1), chances, atol=1e-6)
    exported = load(export_onnx(run, tmp_path / "run.onnx"), temperature=1)
    assert (exported.policy_batch(views) == chances).all()
    assert agent.evaluator.values(positions).shape == (len(positions), 2)
    with pytest.raises(ModelError, match="tokens=True"):
        module(network_inputs(views))


def test_a_run_resumes_with_recall_and_a_model_brings_it_to_another(tmp_path):
    folder = train(recalling(), tmp_path / "run").folder
    assert main(["train", "--resume", str(folder), "--history", "all", "--steps", "1024"]) == 0
    assert Model.read(folder).training["steps_done"] >= 1024
    assert TrainSettings(init=folder, rules=SMALL).history == "all"
    with pytest.raises(ModelError, match="history=all"):
        train(recalling(init=folder, history=0), tmp_path / "other")


@pytest.mark.parametrize(
    "changes",
    [
        {"algo": "sb3"},
        {"algo": "lookahead", "network": "flat"},
        {"algo": "nfsp"},
        {"opponents": ["greedy"], "features": lambda fields: fields["talon_size"]},
    ],
    ids=lambda changes: changes.get("algo", "opposed"),
)
def test_every_way_of_collecting_games_gives_recall(changes, tmp_path):
    folder = train(recalling(**changes), tmp_path / "run").folder
    agent = load(folder, features=changes.get("features"))
    assert agent.evaluator.model.encoding == RECALL
    assert np.allclose(agent.policy_batch(midgames(SMALL)[0].positions().views()).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rules": Rules()}, "too long.*Use a preset"),
        ({"tables": [{}, {"hand_size": 1}]}, "tables with the same"),
        ({"network": "mine.py:Network"}, "reads_tokens"),
        ({"network": "cards"}, "reads no history"),
        ({"history": "al"}, "did you mean 'all'"),
        ({"history": 33}, "32"),
    ],
)
def test_recall_is_refused_where_it_cannot_be_had(changes, message):
    with pytest.raises(SettingError, match=message):
        recalling(**changes)


def test_a_model_refuses_rules_with_other_inputs(run, tmp_path):
    with pytest.raises(ModelError, match="max_bouts=500, not max_bouts=1"):
        load(run, strict=False).check(Rules.of(SMALL, max_bouts=1))
    dataclasses.replace(Model.read(run), rules=(Rules(),)).write(tmp_path / "long.safetensors")
    with pytest.raises(ModelError, match="perfect recall"):
        load(tmp_path / "long.safetensors")
