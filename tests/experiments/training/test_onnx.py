import copy
import dataclasses
import pickle
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from durak_agents import load
from durak_agents.networks import onnx_file
from durak_agents.networks.model import Model
from durak_env import DurakError, Game, Layout, ModelError, Positions, Rules, SettingError
from durak_experiments import (
    TrainSettings,
    evaluate,
    export_onnx,
    load_network,
    network_inputs,
    train,
)
from durak_experiments.cli.main import main
from durak_experiments.training.run import Run
from tests.experiments.training import networks
from tests.experiments.training.networks import Cards, Everything, Flat
from tests.experiments.training.runs import tiny
from tests.formats.contents import MODELS, SAMPLES

TABLES = [Rules(), Rules(players=3, deck=24)]
SHAPE = {"width": TrainSettings.width, "depth": TrainSettings.depth}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Of two tables, by a network whose file is then removed."""
    folder = tmp_path_factory.mktemp("onnx")
    code = shutil.copy(networks.__file__, folder / "mine.py")
    tables = [{}, {"players": 3, "deck": 24}]
    train(tiny(network=f"{code}:Everything", tables=tables, **SHAPE), folder / "run")
    code.unlink()
    return folder / "run"


def midgames(rules, count=40):
    positions = Positions.deal(rules, count, seed=3)
    for step in range(20):
        moving = np.arange(count) % 20 > step
        positions.step(positions.choose("random", step), where=moving)
    return positions[~positions.is_over]


@pytest.mark.parametrize("rules", TABLES)
def test_a_run_plays_without_its_code_as_its_module_does(run, rules):
    graph, module, positions = load(run), load(run, network=Everything), midgames(rules)
    assert np.array_equal(positions.choose(graph), positions.choose(module))
    for method, given in [("priors", positions.views()), ("belief", positions.views())]:
        found, expected = (getattr(agent.evaluator, method)(given) for agent in (graph, module))
        assert found == pytest.approx(expected, abs=1e-5)
    assert graph.evaluator.values(positions) == pytest.approx(
        module.evaluator.values(positions), abs=1e-5
    )
    game = positions.game(len(positions) - 1)
    view = game.view(game.to_play)
    assert rules.action(graph.act(view)) == positions.choose(graph)[-1]
    assert sum(load(run, temperature=1).policy(view).values()) == pytest.approx(1)


def test_its_values_and_belief_are_by_absolute_seat(run):
    evaluator, positions = load(run).evaluator, midgames(TABLES[1])
    weight = Model.read(run).weights["weight"]
    games = [positions.game(i) for i in range(len(positions))]
    assert {game.to_play for game in games} == {0, 1, 2}
    odds = evaluator.belief(positions.views())
    for game, values, belief in zip(games, evaluator.values(positions), odds, strict=True):
        worth = np.array([sum(map(game.rules.cards.index, hand)) / 23 for hand in game.hands])
        assert values == pytest.approx(weight[2] * (worth - worth.mean()), abs=1e-5)
        expected = np.exp(weight[1] * np.array([*map(len, game.hands), len(game.talon)]))
        expected[game.to_play] = 0
        assert belief[0] == pytest.approx(expected / expected.sum(), abs=1e-5)


def test_the_file_plays_in_workers_in_the_search_and_after_pickling(run):
    file = run / "model.onnx"
    alone = evaluate(file, "greedy", games=40)
    assert evaluate(load(file), "greedy", games=40, workers=2).wins == alone.wins
    twin = pickle.loads(pickle.dumps(copy.deepcopy(load(file))))
    assert evaluate(twin, "greedy", games=40).wins == alone.wins
    assert evaluate(f"champion:model={file},worlds=4", file, games=10).score > 0.5


def test_the_file_needs_no_torch(run):
    script = (
        "import sys; sys.modules['torch'] = None; import durak_agents, durak_env;"
        "game = durak_env.Game(seed=0);"
        "print(durak_agents.load(sys.argv[1]).act(game.view(game.to_play)))"
    )
    done = subprocess.run([sys.executable, "-c", script, run], capture_output=True, text=True)
    game = Game(seed=0)
    assert done.stdout.strip() == str(load(run).act(game.view(game.to_play))), done.stderr


def test_the_file_is_standard_onnx_and_holds_no_path_of_torch(run):
    onnx, runtime = onnx_file.libraries()
    onnx.checker.check_model(run / "model.onnx")
    assert b"site-packages" not in (run / "model.onnx").read_bytes()
    positions = midgames(Rules())
    tokens, lengths = positions.tokens()
    given = {
        "observation": positions.observation().astype(np.float32),
        "action_mask": positions.action_mask() > 0,
        "tokens": tokens.astype(np.int64),
        "token_lengths": lengths,
    }
    (logits,) = runtime.InferenceSession(run / "model.onnx").run(["logits"], given)
    assert np.array_equal(logits.argmax(1), positions.choose(run))


def test_a_run_never_plays_an_earlier_export(run, tmp_path):
    def failing(figures):
        raise ZeroDivisionError

    folder, tables = shutil.copytree(run, tmp_path / "run"), [{}, {"players": 3, "deck": 24}]
    longer = tiny(network=Everything, tables=tables, steps=1024, **SHAPE)
    with pytest.raises(ZeroDivisionError):
        train(longer, folder, resume=True, callback=failing)
    assert not (folder / "model.onnx").exists()
    shutil.copy(run / "model.onnx", folder)
    with pytest.raises(ModelError, match="durak export"):
        load(folder)


def test_the_command_finds_the_class_in_the_runs_settings(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(networks.__file__, "mine.py")
    Path("seen.py").write_text("def talon(fields):\n    return fields['talon_size'] / 24\n")
    own = {"network": "mine.py:Flat", "network_settings": {"units": 3}, "features": "seen.py:talon"}
    train(tiny(history=2, **own, **SHAPE), "run")
    assert main(["export", "run/snapshots/step-512.safetensors", "--onnx", "Mine.ONNX"]) == 0
    positions = midgames(Rules())
    moves = positions.choose(load("run", network=Flat, features="seen.py:talon"))
    assert np.array_equal(positions.choose("Mine.ONNX:features=seen.py:talon"), moves)
    with pytest.raises(ModelError, match="never imports code"):
        load("Mine.ONNX")
    Path("seen.py").write_text("def talon(fields):\n    return fields['talon_size'] / 12\n")
    with pytest.raises(ModelError, match="differ in column 0"):
        load("Mine.ONNX", features="seen.py:talon")
    with pytest.warns(UserWarning, match="differ in column 0"):
        load("run", network=Flat, features="seen.py:talon", trust_agents=True)
    with pytest.raises(ModelError, match="differ in column 0"):
        export_onnx("run", "again.onnx")
    Path("seen.py").write_text("def talon(fields):\n    return fields['talon_size'] / 24.0\n")
    Path("mine.py").unlink()
    assert main(["export", "run", "--onnx", "again.onnx"]) == 2
    assert "--network" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("sample", "setting"),
    [("network-run", "network"), ("selfplay-run", "features"), ("cards.safetensors", "network")],
)
def test_code_that_only_a_models_metadata_names_never_runs(tmp_path, monkeypatch, sample, setting):
    monkeypatch.chdir(tmp_path)
    Path("theirs.py").write_text("open('ran', 'w').close()\n")
    model = Model.read(SAMPLES / sample)
    named = {"training": model.training | {"network": "theirs.py:Thing"}}
    named = {"features": "theirs.py:Thing"} if setting == "features" else named
    Path("run").mkdir()
    Path("run/settings.toml").write_text('algo = "selfplay"\n')
    for file in ("stranger.safetensors", "run/model.safetensors"):
        dataclasses.replace(model, **named).write(Path(file))
        if sample == "cards.safetensors":  # It needs no code, and exporting it takes long.
            load_network(file)
        else:
            assert main(["export", file, "--onnx", "out.onnx"]) == 2
        assert main(["exploit", file, "--steps", "1", "--out", "against"]) == 2
    assert not Path("ran").exists() and not Path("out.onnx").exists()


def test_an_export_replaces_no_other_file(tmp_path):
    file = export_onnx("net-v1", tmp_path / "mine.onnx")
    first = export_onnx("net-v1", file).read_bytes()  # The same again does no harm.
    with pytest.raises(SettingError, match="exists already"):
        export_onnx("net-v2", file)
    assert main(["export", "net-v2", "--onnx", str(file)]) == 2
    assert file.read_bytes() == first


def test_a_module_trained_elsewhere_exports_and_is_left_as_it_was(tmp_path):
    rules, module = Rules(deck=24), Cards(None).train()
    agent = load(export_onnx(module, tmp_path / "mine.onnx", rules))
    assert module.training and agent.evaluator.values is agent.evaluator.belief is None
    positions = midgames(rules)
    inputs = Layout(rules).split(torch.tensor(positions.observation()).float())
    inputs["action_mask"] = positions.action_mask() > 0
    logits = module({name: torch.tensor(array) for name, array in inputs.items()})["logits"]
    assert np.array_equal(positions.choose(agent), logits.argmax(1))
    with pytest.raises(ModelError, match="deck=24, not deck=36"):
        agent.check(Rules())


@pytest.mark.parametrize("source", ["net-v2", *(SAMPLES / name for name in MODELS)], ids=str)
def test_a_built_in_network_exports_whole(tmp_path, source):
    original, exported = load(source), load(export_onnx(source, tmp_path / "ours.onnx"))
    np.testing.assert_equal(*(dict(a.evaluator.model.weights) for a in (original, exported)))
    positions = midgames(original.evaluator.model.rules[0])
    assert np.array_equal(positions.choose(original), positions.choose(exported))


def test_the_policy_over_cards_exports_with_its_encoder(tmp_path):
    """Its critic would double the time; `make test-libraries` exports all of `net`."""
    rules, module = Rules(players=3, deck=24), load_network("net")
    module.critic = None
    graph = load(export_onnx(module, tmp_path / "net.onnx", rules)).evaluator
    views = midgames(rules, 200).views()
    assert graph.priors(views) == pytest.approx(load("net").evaluator.priors(views), abs=1e-4)


class Traceable(Cards):
    """It takes another path while it is exported."""

    def forward(self, inputs):
        return (
            super().forward(inputs)["logits"]
            + torch.compiler.is_exporting() * inputs["room"][:, None]
        )


class Branching(Cards):
    def forward(self, inputs):
        logits = super().forward(inputs)["logits"]
        return logits if inputs["talon_size"].min() >= 0 else -logits


def test_a_file_that_would_play_otherwise_is_not_written(tmp_path):
    with pytest.raises(ModelError, match="as ONNX the network gives other logits"):
        export_onnx(Traceable(None), tmp_path / "mine.onnx", Rules())
    assert not any(tmp_path.iterdir())


class Half(Cards):
    def forward(self, inputs):
        with torch.autocast("cpu", torch.bfloat16):
            return super().forward(inputs)["logits"].float()


class Packed(Cards):
    reads_tokens = 8

    def forward(self, inputs):
        tokens, lengths = inputs["tokens"].float(), inputs["token_lengths"]
        torch.nn.utils.rnn.pack_padded_sequence(tokens, lengths, True, enforce_sorted=False)
        return super().forward(inputs)


class Counting(Cards):
    def forward(self, inputs):
        return super().forward(inputs)["logits"].view(len(inputs["hand"]), -1)


@pytest.mark.parametrize(
    ("network", "why"),
    [(Branching, "branch"), (Half, "autocast"), (Packed, "packs"), (Counting, r"len\(x\)")],
)
def test_a_run_says_before_it_trains_why_it_cannot_be_exported(tmp_path, network, why):
    with pytest.warns(UserWarning, match=f"cannot write {network.__name__}.*{why}.*:network=") as w:
        before = []
        settings = tiny(network=network, **SHAPE)
        result = train(settings, tmp_path, callback=lambda figures: before.append(len(w)))
    assert before[0] == len(w) == 1
    agent = load(tmp_path, network=network)
    assert evaluate(agent, "random", games=20, seed=0).wins == result.scores["random"].wins


class Remembering(Cards):
    reads_tokens = 4

    def __init__(self, layout):
        super().__init__(layout)
        self.rnn = torch.nn.GRU(4, 1, batch_first=True)

    def forward(self, inputs):
        read, _ = self.rnn(inputs["tokens"].float())
        last = read[..., 0].gather(1, inputs["token_lengths"][:, None] - 1)
        return super().forward(inputs)["logits"] + last


def test_a_recurrent_network_raises_no_false_alarm(tmp_path, monkeypatch, recwarn):
    exports = []
    monkeypatch.setattr(Run, "_export", lambda run: exports.append(run))
    train(tiny(network=Remembering, **SHAPE), tmp_path)
    assert len(exports) == 1 and not recwarn


def test_champion_searches_with_a_network_that_is_named_among_its_settings(run):
    name = f"champion:model={run},worlds=2,network={networks.__file__}:Everything,strict=false"
    game = Game(Rules(throwers="attacker"), seed=0)
    with pytest.warns(UserWarning, match="throwers"):
        assert load(name).act(game.view(game.to_play)) in game.legal_moves()
    for mistake in ("champion:wrolds=2", f"champion:model={run},wrolds=2"):
        with pytest.raises(SettingError, match="wrolds"):
            load(mistake)


def test_ctrl_c_exports_nothing_and_the_run_says_what_makes_it_play(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = tiny(network=f"{networks.__file__}:Cards", steps=10**6, **SHAPE)
    result = train(settings, "run", callback=lambda figures: signal.raise_signal(signal.SIGINT))
    assert result.interrupted and not Path("run/model.onnx").exists()
    with pytest.raises(ModelError, match=r"durak export run --onnx run/model\.onnx$") as error:
        load("run")
    assert main(str(error.value).split()[-4:]) == 0
    positions = midgames(Rules())
    logits = load_network("run")(network_inputs(positions.views()))["logits"]
    assert np.array_equal(positions.choose("run"), logits.argmax(1))


def test_ctrl_c_skips_the_export_that_ends_a_run(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(torch.onnx, "export", lambda *_, **__: signal.raise_signal(signal.SIGINT))
    assert train(tiny(network=Cards, **SHAPE), tmp_path, progress=True).interrupted
    assert "Exporting" in capsys.readouterr().err and not (tmp_path / "model.onnx").exists()


def test_a_compiled_modules_run_goes_on_with_its_plain_class(tmp_path, monkeypatch):
    monkeypatch.setattr(Run, "_attempt", lambda *_: False)  # It would take most of the time.
    module = torch.compile(Cards(None), backend="eager")
    train(tiny(network=module, **SHAPE), tmp_path)
    assert Model.read(tmp_path).training["network"].endswith(":Cards")
    assert torch.equal(load_network(tmp_path, network=Cards).card.weight, module.card.weight)
    assert train(tiny(network=Cards, steps=1024, **SHAPE), tmp_path, resume=True).steps == 1024


def test_onnx_runtime_loads_the_files_without_warnings(run, tmp_path, capfd):
    for file in (run / "model.onnx", export_onnx("net-v2", tmp_path / "flat.onnx")):
        onnx_file.libraries()[1].InferenceSession(file)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("source", "name", "given", "words"),
    [
        (Cards(None), "mine.pt", {"rules": Rules()}, "must end in .onnx"),
        (Cards(None), "mine.onnx", {}, "give the Rules"),
        (Cards, "mine.onnx", {"rules": Rules()}, "give a torch.nn.Module"),
        (torch.nn.Linear(346, 111), "mine.onnx", {"rules": Rules()}, r"forward\(inputs\) failed"),
        ("net", "mine.onnx", {"network": Cards}, "built-in network"),
        (Half(None), "mine.onnx", {"rules": Rules()}, "half precision; use float32"),
        ("net-v2", "mine.onnx", {"rules": Rules(deck=24)}, "flat network"),
        ("net-v2", "mine.onnx", {"history": 3}, "history=0"),
        ("nowhere", "mine.onnx", {}, "no file"),
    ],
)
def test_a_mistaken_export_writes_nothing(tmp_path, source, name, given, words):
    with pytest.raises(DurakError, match=words):
        export_onnx(source, tmp_path / name, **given)
    assert not any(tmp_path.iterdir())


def test_a_network_is_named_only_where_it_is_needed(run):
    for model in (run / "model.onnx", SAMPLES / "selfplay-run"):
        with pytest.raises(SettingError, match="leave the setting network out"):
            load(model, network=Everything)
