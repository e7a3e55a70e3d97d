"""Training a user's network. The ONNX file that a run ends with is slow, and tested apart."""

import dataclasses
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from durak_agents import load
from durak_agents.networks.model import Model
from durak_agents.networks.modules.flat import FlatNetwork
from durak_env import DurakError, Game, Layout, ModelError, Rules, SettingError, TrainingError
from durak_experiments import TrainSettings, evaluate, train, train_exploiter
from durak_experiments.cli.main import main
from durak_experiments.training.run import Run
from tests.experiments.training import networks
from tests.experiments.training.networks import Cards, Everything, Flat
from tests.experiments.training.runs import settings_of, tiny, weights

FLAGS = "--algo selfplay --games 32 --rollout 8 --eval-games 2 --curve-games 2 --curve-points 1"


@pytest.fixture(autouse=True)
def no_export(monkeypatch):
    monkeypatch.setattr(Run, "_attempt", lambda *_: False)


def own(network, **changes):
    return tiny(network=network, width=None, depth=None, **changes)


class OnlyLogits(Cards):
    def forward(self, inputs):
        return super().forward(inputs)["logits"]


@pytest.mark.parametrize("network", [OnlyLogits, Cards, Everything])
def test_it_learns_with_our_critic_its_own_value_or_its_own_critic(tmp_path, network):
    rules = Rules(deck=12, hand_size=3)
    fast = {"games": 256, "rollout": 16, "minibatch": 512, "learning_rate": 0.03, "entropy": 0.01}
    result = train(own(network, rules=rules, **fast, steps=64_000, eval_games=400), tmp_path)
    untrained = load(tmp_path / "snapshots" / "step-0.safetensors", network=network)
    assert evaluate(untrained, "random", rules, games=100, seed=0).score < 0.3
    assert result.scores["random"].interval[0] > 0.55


def test_every_output_is_trained(tmp_path):
    train(own(Everything), tmp_path)
    before, after = (Model.read(tmp_path / name) for name in ("snapshots/step-0.safetensors", ""))
    assert (before.weights["weight"] != after.weights["weight"]).all()
    assert before.weights["other.bias"][3] != after.weights["other.bias"][3]  # the value


def test_our_own_network_trains_alike_when_given_as_a_users(tmp_path):
    train(tiny(), tmp_path / "ours")
    train(own(FlatNetwork, network_settings={"width": 16, "depth": 1}), tmp_path / "given")
    ours, given = (Model.read(tmp_path / name).weights for name in ("ours", "given"))
    for name in ("trunk.0.weight", "judge.1.weight", "critic.1.weight", "belief.0.weight"):
        assert np.array_equal(ours[name], given[name])


@pytest.mark.parametrize("opponents", [(), ("greedy",)])
def test_it_is_given_the_fields_and_only_its_critic_the_hidden_cards(tmp_path, opponents):
    rules, calls = Rules(players=3), []
    layout = Layout(rules, history=1)

    class Watching(Everything):
        reads_tokens = 20

        def forward(self, inputs):
            calls.append(dict(inputs))
            assert inputs.layout.rules == rules
            return super().forward(inputs)

        def critic(self, inputs, hidden):
            assert hidden.keys() == {"other_hands", "talon_order", "seat", "state"}
            assert torch.equal(hidden["other_hands"].sum(2), inputs["hand_sizes"][:, 1:])
            return super().critic(inputs, hidden)

    given = {"history": 1, "features": lambda fields: fields["talon_size"] / 2}
    train(own(Watching, rules=rules, opponents=opponents, **given), tmp_path)
    others = {"observation", "features", "action_mask", "tokens", "token_lengths"}
    for inputs in calls:
        assert inputs.keys() == {*layout, *others}
        for name, field in layout.split(inputs["observation"].numpy()).items():
            np.testing.assert_array_equal(inputs[name], field, strict=True)
        assert torch.equal(inputs["features"][:, 0], inputs["talon_size"] / 2)
        assert torch.equal((inputs["tokens"][..., 0] > 0).sum(1), inputs["token_lengths"])
    assert max(inputs["tokens"].shape[1] for inputs in calls) == 20


def test_the_seed_decides_the_weights_even_with_lazy_layers_and_dropout(tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        train(own(Flat, seed=seed), tmp_path / name)
    assert np.array_equal(weights(tmp_path / "a"), weights(tmp_path / "b"))
    first = [Model.read(tmp_path / name / "snapshots/step-0.safetensors") for name in "ac"]
    assert not np.array_equal(*(model.weights["body.0.weight"] for model in first))


def test_a_module_is_trained_in_place_and_resumes_into_a_fresh_one(tmp_path):
    module, fresh = Flat(Layout(), scale=2.0), Flat(Layout(), scale=2.0)
    train(own(module), tmp_path)
    assert np.array_equal(module.head.weight.detach(), Model.read(tmp_path).weights["head.weight"])
    train(own(fresh), tmp_path, resume=True)
    assert all(map(torch.equal, module.state_dict().values(), fresh.state_dict().values()))
    with pytest.raises(ModelError, match="does not compute what it did"):
        train(own(Flat), tmp_path, resume=True)  # The class alone would have another scale.


def test_the_command_line_resumes_it_also_after_its_file_has_moved(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(networks.__file__, "mine.py")
    given = "--network mine.py:Flat --network-settings units=3 scale=0.5 --steps 256 --out run"
    assert main(["train", *FLAGS.split(), *given.split()]) == 0
    assert main(["train", "--resume", "run", "--steps", "512"]) == 0
    Path("mine.py").rename("moved.py")
    assert main(["train", "--resume", "run", "--steps", "768"]) == 2
    assert "--network" in capsys.readouterr().err
    assert main(["train", "--resume", "run", "--steps", "768", "--network", "moved.py:Flat"]) == 0
    model = Model.read(Path("run"))
    assert (model.training["steps_done"], model.weights["head.weight"].shape) == (768, (111, 3))

    with pytest.raises(TrainingError, match="network_settings"):
        train(dataclasses.replace(settings_of(model), network_settings={}), "run", resume=True)
    Path("moved.py").write_text(Path("moved.py").read_text().replace(".tanh()", ".relu()"))
    with pytest.raises(ModelError, match="does not compute what it did"):
        train(out="run", resume=True)


def test_a_network_for_any_deck_goes_from_one_to_another_and_learns_several(tmp_path):
    train(own(OnlyLogits, rules=Rules(deck=24)), tmp_path / "small")
    tables = [{"deck": 52}, {"players": 3}, {"players": 4, "teams": True}]
    train(own(OnlyLogits, tables=tables, init=tmp_path / "small", seed=1), tmp_path / "all")
    first = tmp_path / "all/snapshots/step-0.safetensors"
    assert np.array_equal(weights(first), weights(tmp_path / "small"))
    agent = load(tmp_path / "all", network=OnlyLogits)
    for table in tables:
        game = Game(Rules(**table), seed=0)
        assert agent.act(game.view(game.to_play)) in game.legal_moves()
    with pytest.raises(ModelError, match="not deck=24"):
        agent.check(Rules(deck=24))


def test_init_refuses_weights_that_do_not_fit(tmp_path):
    train(own(Flat), tmp_path / "flat")
    with pytest.raises(ModelError, match=r"'head.bias' is \(111,\) there and \(75,\) here"):
        train(own(Flat, init=tmp_path / "flat", rules=Rules(deck=24)), tmp_path / "run")
    with pytest.raises(ModelError, match=r"--network \S+:Flat"):
        train(tiny(init=tmp_path / "flat"), tmp_path / "run")
    with pytest.raises(ModelError, match="no weights of a network of your own"):
        train(own(Flat, init="net-v2"), tmp_path / "run")


def test_naming_a_run_never_imports_its_network(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(networks.__file__, "mine.py")
    train(own("mine.py:Cards"), "run")
    Path("mine.py").write_text("open('imported', 'w').close()")
    for name in ("run", "champion:model=run"):
        with pytest.raises(ModelError, match=r"never imports code.*durak export"):
            load(name)
    with pytest.raises(ModelError, match="never imports code"):
        train_exploiter("run", steps=1)
    assert main(["train", "--init", "run"]) == 2
    assert not Path("imported").exists()


def returning(change):
    class Broken(Cards):
        def forward(self, inputs):
            return change(super().forward(inputs))

    return Broken


class FlatCritic(Cards):
    def critic(self, inputs, hidden):
        return inputs["room"]


class LayersNamedCritic(Cards):
    def __init__(self, layout):
        super().__init__(layout)
        self.critic = nn.Linear(layout.size, 1)


@pytest.mark.parametrize(
    ("network", "words"),
    [
        (
            returning(lambda said: said["logits"][:, 1:]),
            r"\(11, 110\); expected \(batch, actions\)",
        ),
        (returning(lambda said: said | {"value": said["value"][:, None]}), r"expected \(batch,\)"),
        (returning(lambda said: said | {"belief": said["logits"]}), r"deck, players \+ 1"),
        (returning(lambda said: {"policy": said["logits"]}), r"only \['policy'\]; expected logits"),
        (returning(lambda said: said | {"values": said["value"]}), "did you mean 'value'"),
        (returning(lambda said: tuple(said.values())), "a tuple; expected logits"),
        (
            returning(lambda said: said["logits"].argmax(1)),
            "torch.int64; expected a tensor of floats",
        ),
        (returning(lambda said: said["logits"] * torch.nan), "NaN or infinity in its logits"),
        (returning(lambda said: said | {"value": said["value"] / 0}), "infinity in its value"),
        (returning(lambda said: said["logits"].detach()), "depend on no parameter"),
        (returning(lambda said: (0 * said["logits"]).sqrt()), "gradient of .* is NaN"),
        (returning(lambda said: said["tokens"]), r"KeyError.*test_own_networks.py, line \d+"),
        (FlatCritic, r"expected \(batch, players\)"),
        (LayersNamedCritic, "anything named critic"),
        (nn.Linear, r"cannot build the network as \S+Linear\(layout\)"),
        (lambda layout: "no module", "must make a torch.nn.Module"),
        (type("Odd", (Cards,), {"reads_tokens": "all"}), "reads_tokens"),
        ("missing.py:Network", "no file missing.py"),
    ],
)
def test_a_broken_network_is_reported_before_training_starts(tmp_path, network, words):
    with pytest.raises(DurakError, match=words):
        train(own(network), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_network_that_fails_at_one_of_the_tables_is_told_which(tmp_path):
    with pytest.raises(ModelError, match="3 players and 36 cards"):
        train(own(Flat, tables=[{}, {"players": 3}]), tmp_path / "run")


def test_a_network_whose_rows_depend_on_each_other_is_refused(tmp_path):
    mixing = returning(lambda said: said | {"value": said["value"].softmax(0)})
    with pytest.raises(ModelError, match="other value for a decision alone"):
        train(own(mixing), tmp_path)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"width": 64}, "as network_settings"),
        ({"network": "flat", "network_settings": {"units": 1}}, "need a network"),
        ({"network": Cards(None), "network_settings": {"units": 1}}, "built already"),
        ({"network_settings": {"activation": nn.ReLU}}, "saved with the run"),
        ({"network_settings": {"units": None}}, "saved with the run"),
        ({"network_settings": {"Units": 1}}, "lower case"),
        ({"network_settings": 3}, "a table"),
        ({"network": 3}, "a name or a path"),
    ],
)
def test_settings_that_a_network_would_ignore_or_lose_are_refused(given, words):
    with pytest.raises(SettingError, match=words):
        TrainSettings(**{"algo": "selfplay", "network": Cards} | given)


def test_sb3_takes_no_other_network(tmp_path):
    with pytest.raises(SettingError, match="use algo selfplay"):
        train(own(Cards, algo="sb3"), tmp_path / "run")


def test_a_network_that_carries_state_is_refused_and_pointed_to_the_tokens(tmp_path):
    class Carrying(Cards):
        calls = 0

        def forward(self, inputs):
            self.calls += 1
            return super().forward(inputs)["logits"].nan_to_num(neginf=0) + self.calls

    with pytest.raises(ModelError, match=r"carries state.*tokens"):
        train(own(Carrying), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_with_dropout_and_batch_norm_the_ratio_is_one_and_the_statistics_still_move(tmp_path):
    rows = []
    settings = own(Flat, network_settings={"scale": 8.0}, learning_rate=1e-9, steps=1024)
    train(settings, tmp_path, callback=rows.append)
    assert max(row["approx_kl"] for row in rows if row["event"] == "update") < 1e-8
    assert Model.read(tmp_path).weights["body.1.running_mean"].any()


def test_an_algorithm_learns_from_what_it_played_unless_it_asks_for_training_mode(tmp_path):
    def learn(trainer):
        network = trainer.network
        trainer.begin(torch.optim.SGD(network.parameters(), 0.0))
        played = trainer.games(8).play(lambda seen: network.logits(seen).softmax(1), 1)
        for training in (False, True):
            chances = network.logits(played, training=training).softmax(1).detach()
            assert np.allclose(chances, played.chances, atol=1e-5) != training
        for _ in trainer.rounds():
            trainer.report(1)

    train(TrainSettings(algo=learn, network=Flat, steps=1, eval_against=()), tmp_path)
