"""`load_network` and `network_inputs`, and the network over cards in plain torch."""

import copy
import dataclasses
import shutil

import numpy as np
import pytest
import torch

from durak_agents import load
from durak_agents.networks.cards.items import NAME, SUIT, items_of
from durak_agents.networks.model import Model
from durak_agents.networks.modules import contract
from durak_agents.networks.modules.card_encoder import CardEncoder
from durak_agents.networks.modules.compiled_cards import CompiledCardNetwork, PlainHeads
from durak_agents.networks.observed import sample, state_layout
from durak_agents.networks.pretrained import pretrained
from durak_env import DurakError, Game, Layout, ModelError, Positions, Rules, ViewBatch
from durak_experiments import load_network, network_inputs, train
from tests.experiments.training.networks import Everything
from tests.experiments.training.runs import tiny, weights
from tests.formats.contents import MODELS, SAMPLES

TABLES = [
    Rules(),
    Rules(deck=24, players=4, variant="perevodnoy"),
    Rules(deck=52, players=8, teams=True),
    Rules(deck=8, suits=2, hand_size=2, players=3, variant="perevodnoy", show_trump=True),
]


def positions_of(rules, count=48):
    """From the deal to the end of the game."""
    positions = Positions.deal(rules, count, seed=3)
    for step in range(3 * rules.deck):
        moving = (np.arange(count) * 3 * rules.deck > step * count) & ~positions.is_over
        positions.step(positions.choose("greedy" if step % 3 else "random", step), where=moving)
    return positions[~positions.is_over]


@pytest.mark.parametrize("sees_all", [False, True])
@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_the_plain_encoder_gives_the_numbers_of_the_compiled_one(rules, sees_all):
    states = sample(Layout(rules), None, False, games=4, steps=8 * rules.deck).state[::3].copy()
    fields = contract.fields_of(state_layout(rules), torch.tensor(states).float())
    if not sees_all:
        del fields["other_hands"]
    plain, compiled = CardEncoder()(fields, rules), items_of(rules, states, sees_all)
    rows = np.repeat(np.arange(len(states)), np.diff(compiled.starts))
    places = compiled.links[:, NAME] + rules.deck * (compiled.links[:, SUIT] == 4).astype(int)
    assert plain.present.sum() == len(rows)
    np.testing.assert_allclose(plain.features[rows, places], compiled.features, atol=1e-5)


@pytest.mark.parametrize("rules", TABLES[:3], ids=str)
def test_the_compiled_passes_and_their_gradients_are_those_of_plain_torch(rules):
    torch.manual_seed(0)
    network = CompiledCardNetwork(Layout(rules), 32, 2)
    seen = sample(Layout(rules), None, False, 2, 120).take(slice(0, None, 4))
    compiled, plain = network.heads(seen), PlainHeads(network, seen)
    for head, tower in [("logits", "policy"), ("belief", "policy"), ("values", "judge")]:
        found, expected = getattr(compiled, head), getattr(plain, head)
        torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
        own, direction = [*getattr(network, tower).parameters()], torch.randn(found.shape)
        gradients = (
            torch.autograd.grad(said, own, direction, retain_graph=True)
            for said in (found, expected)
        )
        for one, other in zip(*gradients, strict=True):
            assert (one - other).norm() < 2e-3 * other.norm()


def test_off_the_cpu_the_plain_form_runs_with_no_tensor_left_behind():
    seen = sample(Layout(Rules(3)), None, False, 2, 2)
    said = CompiledCardNetwork(seen.layout, 16, 1).to("meta").heads(seen)
    assert said.logits.is_meta and said.belief.is_meta and said.values.is_meta


@pytest.mark.parametrize(
    ("model", "rules"),
    [
        *(("net", rules) for rules in TABLES[:3]),
        ("net-v1", Rules()),
        ("net-v2", Rules(4)),
        *((SAMPLES / name, None) for name in MODELS),
    ],
    ids=str,
)
def test_a_model_says_as_a_module_what_it_says_as_an_agent(model, rules):
    evaluator, module = load(model).evaluator, copy.deepcopy(load_network(model))
    rules = rules or evaluator.model.rules[0]
    positions = positions_of(rules)
    inputs = network_inputs(positions.views(), history=evaluator.model.history)
    said = module.requires_grad_(False)(inputs)
    assert not module.training
    priors = evaluator.priors(positions.views())
    np.testing.assert_allclose(said["logits"].softmax(1), priors, atol=1e-4)
    seats = (positions.to_play[:, None] + np.arange(rules.players)) % rules.players
    if evaluator.values:
        values = module.critic(inputs, {"state": torch.tensor(positions.state())})
        expected = np.take_along_axis(evaluator.values(positions), seats, 1)
        np.testing.assert_allclose(values, expected, atol=1e-4)
    if evaluator.belief:
        odds = np.take_along_axis(evaluator.belief(positions.views()), seats[:, None], 2)
        holds = inputs["hand_sizes"][:, None].numpy() > 0
        found = said["belief"][..., :-1].numpy().clip(-30, 30) * holds
        np.testing.assert_allclose(found, np.log(odds).clip(-30, 30) * holds, atol=1e-3)


def test_hooks_give_each_cards_vector_at_each_layer():
    game = Game.from_position(hands=["7H 9D", "8H 6C"], talon="KD 6S")
    net, vectors = load_network("net"), []
    for layer in (net.policy.embed, *net.policy.layers):
        layer.register_forward_hook(lambda layer, given, result: vectors.append(result))
    net(network_inputs(game.view(0)))
    assert [each.shape for each in vectors] == [(1, 38, 32)] * 9
    for each in vectors:
        cards = zip(game.rules.cards, each[0], strict=False)
        described = {str(card) for card, own in cards if own.any()}
        assert described == {"7H", "9D", "8H", "6C", "KD", "6S"}


def test_the_module_is_the_callers_own_whatever_the_state_of_torch():
    inputs, before = network_inputs(Game(seed=0).view(0)), torch.get_rng_state()
    first = load_network("net")
    expected = first(inputs)["logits"]
    for parameter in first.parameters():
        parameter.data.zero_()
    torch.set_default_dtype(torch.float64)
    try:
        assert torch.equal(load_network("net")(inputs.to("cpu"))["logits"], expected)
    finally:
        torch.set_default_dtype(torch.float32)
    assert torch.equal(torch.get_rng_state(), before)


def test_training_is_the_same_without_gradients_and_with_float64_as_the_default(tmp_path):
    train(tiny(), tmp_path / "usual")
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad():
            train(tiny(), tmp_path / "other")
            assert torch.get_default_dtype() == torch.float64 and not torch.is_grad_enabled()
    finally:
        torch.set_default_dtype(torch.float32)
    assert np.array_equal(weights(tmp_path / "usual"), weights(tmp_path / "other"))


def test_inputs_have_the_history_features_and_tokens_that_are_asked_for():
    positions = positions_of(Rules(3))
    game, talon = positions.game(5), lambda fields: fields["talon_size"] / 2
    view = game.view(game.to_play)
    inputs = network_inputs(view, history=2, features=talon, tokens=4)
    assert inputs["observation"][0].tolist() == [*view.observation(2), view.talon_size / 2]
    assert inputs["tokens"].tolist() == ViewBatch.of([view]).tokens(last=4)[0].tolist()
    assert "tokens" not in network_inputs(view)
    assert not network_inputs(game.view((game.to_play + 1) % 3))["action_mask"].any()


def test_a_users_network_is_built_only_from_code_that_she_or_her_run_names(tmp_path):
    run, lone = SAMPLES / "network-run", tmp_path / "lone.safetensors"
    shutil.copy(run / "model.safetensors", lone)
    with pytest.raises(ModelError, match="never imports code"):
        load_network(lone)
    module = load_network(lone, network=f"{SAMPLES}/network.py:Network")
    np.testing.assert_equal(
        {name: tensor.numpy() for name, tensor in module.state_dict().items()},
        dict(Model.read(run).weights),
    )


def test_mistakes_are_named(tmp_path):
    model = pretrained("net-v3")
    cut = dict(model.weights) | {"judge.read": model.weights["judge.read"][1:]}
    dataclasses.replace(model, weights=cut).write(damaged := tmp_path / "model.safetensors")
    view = Game(seed=0).view(0)
    for words, mistake in {
        "damaged": lambda: load_network(damaged),
        "ONNX file": lambda: load_network(SAMPLES / "network-run" / "model.onnx"),
        "leave network out": lambda: load_network("net", network=Everything),
        "give net, a run folder": lambda: load_network(3),
        "ViewBatch.of": lambda: network_inputs([view]),
        "history=0": lambda: load_network("net-v2")(network_inputs(view, history=1)),
        "deck=36": lambda: load_network("net-v2")(network_inputs(Game(Rules(deck=24)).view(0))),
    }.items():
        with pytest.raises(DurakError, match=words):
            mistake()
