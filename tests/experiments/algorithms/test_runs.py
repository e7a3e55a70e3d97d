"""The algorithms under the harness, the user's own among them."""

import dataclasses
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import durak_agents
from durak_agents.networks import tensor_file
from durak_env import Game, Positions, Rules, SettingError, TrainingError, preset
from durak_experiments import TrainSettings, algorithms, evaluate, exploitability, train
from durak_experiments.algorithms import escher
from durak_experiments.cli.main import main
from tests.experiments.training import networks
from tests.experiments.training.runs import weights

OWN = {
    "mmd": {},
    "rnad": {"algo_settings": {"period": 3000}},
    "nfsp": {"algo_settings": {"anticipation": 0.3}},
    "psro": {"algo_settings": {"period": 3000, "match": 300}},
    "escher": {},
    "dmc": {},
    "imitate": {"teacher": "greedy"},
}
each = pytest.mark.parametrize("algo", OWN)
QUICK = ["--width=16", "--curve-points=1", "--curve-games=2", "--eval-games=2"]


def short(algo, **changes):
    settings = {"rules": preset("small"), "steps": 3000, "minibatch": 64, "eval_against": ()}
    settings |= {"curve_points": 1, "curve_games": 1} | OWN.get(algo, {})
    settings |= {} if algo == "imitate" else {"games": 64, "rollout": 8}
    settings |= {} if "network" in changes else {"width": 32}
    return TrainSettings(algo=algo, **settings | changes)


def kept(folder):
    arrays, _ = tensor_file.read(folder / "checkpoint.safetensors", "durak-checkpoint", 2)
    return arrays


@each
def test_it_learns_and_resumes_and_plays_the_policy_of_its_theory(algo, tmp_path):
    train(short(algo, steps=20_000), tmp_path, callback=lambda figures: figures["steps"] < 9000)
    assert train(out=tmp_path, resume=True).steps >= 20_000
    assert exploitability(str(tmp_path), "small").exploitability < 0.48  # `random` has 0.52.
    agent, game = durak_agents.load(tmp_path), Game(preset("small"), seed=1)
    is_mixed = max(agent.policy(game.view(0)).values()) < 1
    assert is_mixed == (algo not in ("dmc", "imitate"))
    assert (agent.evaluator.values, agent.evaluator.belief) == (None, None)


def test_escher_nears_an_equilibrium(tmp_path):
    train(short("escher", rules=preset("tiny"), steps=20_000, learning_rate=0.003), tmp_path)
    assert exploitability(str(tmp_path), "tiny").exploitability < 0.03  # `random` has 0.35.


def test_escher_values_a_move_for_the_seat_that_makes_it():
    """Its critic is one that knows how `greedy` would end the game."""
    positions = Positions.deal(preset("small"), 60, seed=0)

    def decisions(games):
        results = games.copy().play_out("greedy", seed=0)[range(len(games)), games.to_play]
        return algorithms.Decisions(
            seat=games.to_play, action_mask=games.action_mask(), result=results
        )

    critic = SimpleNamespace(values=lambda seen: torch.tensor(seen.result))
    trainer = SimpleNamespace(decisions=decisions, network=critic)
    while len(positions):
        seen, actions = decisions(positions), positions.choose("greedy", seed=0)
        q_values = escher.move_values(trainer, positions, seen)
        assert np.array_equal(q_values[range(len(seen)), actions], seen.result)
        positions.step(actions)
        positions = positions[~positions.is_over]


@each
def test_it_trains_a_network_that_reads_tokens_the_same_from_the_same_seed(
    algo, tmp_path, monkeypatch
):
    monkeypatch.setattr("durak_experiments.training.run.Run._attempt", lambda *_: False)
    for name in "ab":
        train(short(algo, network=networks.Everything, steps=4000), tmp_path / name)
    assert np.array_equal(weights(tmp_path / "a"), weights(tmp_path / "b"))
    assert not np.array_equal(
        weights(tmp_path / "a"), weights(tmp_path / "a/snapshots/step-0.safetensors")
    )


@pytest.mark.parametrize(
    ("algo", "name"),
    [
        ("nfsp", "kept/responses/added"),
        ("escher", "kept/regrets/added"),
        ("psro", "kept/league/payoffs"),
    ],
)
def test_the_reservoir_and_the_population_outlast_a_restart(algo, name, tmp_path):
    settings = short(algo, steps=12_000)
    train(settings, tmp_path, callback=lambda figures: figures["steps"] < 8000)
    before = kept(tmp_path)[name]
    assert before.any()
    train(settings, tmp_path, resume=True, callback=lambda figures: False)
    after = kept(tmp_path)[name]
    if algo != "psro":
        assert before < after < 1.5 * before
    else:
        assert np.array_equal(after[: len(before), : len(before)], before)


@pytest.mark.parametrize(
    ("algo", "changes", "words"),
    [
        ("dmc", {"clip": 0.2}, "no use for clip"),
        (
            "mmd",
            {"algo_settings": {"eta": 1}},
            "no use for eta; its algo_settings are final_entropy, kl",
        ),
        ("selfplay", {"algo_settings": {"eta": 1}}, "no use for eta"),
        ("selfplay", {"records": "games.jsonl"}, "no use for records"),
        ("imitate", {"rollout": 8}, "no use for rollout"),
        ("mmd", {"algo_settings": {"entropy": 1}}, "move it out"),
        ("dmc", {"algo_settings": {"epsilon": 2}}, "epsilon"),
        ("psro", {"algo_settings": {"period": 0.5}}, "period"),
        ("mdm", {}, "mmd"),
    ],
)
def test_a_setting_that_it_would_not_use_is_refused(algo, changes, words):
    with pytest.raises(SettingError, match=words):
        TrainSettings(algo=algo, **changes)


@pytest.mark.parametrize(
    ("algo", "changes", "words"),
    [
        ("rnad", {"rules": Rules(players=3)}, "two players"),
        ("psro", {"rules": Rules(players=3)}, "two players"),
        ("escher", {"rules": Rules(players=3)}, "two players"),
        ("escher", {"opponents": ["greedy"]}, "no use for opponents"),
        ("imitate", {"teacher": None}, "--teacher"),
        ("rnad", {"opponents": ["greedy"]}, "no use for opponents"),
        ("psro", {"tables": [{}, {"draws": False}]}, "no use for tables"),
        ("sb3", {"tables": [{}, {"draws": False}]}, "no use for tables"),
        ("sb3", {"opponents": []}, "at least one opponent"),
        ("nfsp", {"algo_settings": {"reservoir": 1e8}, "rules": Rules()}, "reservoir=100,000,000"),
        ("nfsp", {"replay": 10**8, "rules": Rules()}, "replay=100,000,000"),
        ("psro", {"algo_settings": {"match": 1e9}}, "match=1,000,000,000"),
    ],
)
def test_a_run_that_cannot_start_leaves_no_folder(algo, changes, words, tmp_path):
    with pytest.raises(SettingError, match=words):
        train(short(algo, **changes), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("algo", ["selfplay", "lookahead", "sb3"])
def test_a_copy_of_a_main_algorithm_trains_the_same_weights(algo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(algorithms.__file__).with_name(f"{algo}.py"), "copy.py")
    flags = ["--steps=600", "--games=16", "--minibatch=64", *QUICK[algo == "lookahead" :]]
    for name, given in (("ours", algo), ("hers", "copy.py:learn")):
        assert main(["train", "--algo", given, *flags, "--out", name]) == 0
    assert np.array_equal(weights(Path("ours")), weights(Path("hers")))
    assert not np.array_equal(
        weights(Path("hers")), weights(Path("hers/snapshots/step-0.safetensors"))
    )


@pytest.mark.parametrize(
    ("algo", "opponents"),
    [("mmd", ["greedy"]), ("dmc", ["greedy"]), ("nfsp", []), ("imitate", []), ("rnad", [])],
)
def test_a_baseline_learns_several_tables(algo, opponents, tmp_path):
    other = {"variant": "perevodnoy"} if algo == "rnad" else {"players": 4, "teams": True}
    train(short(algo, rules=Rules(deck=24), tables=[{}, other], opponents=opponents), tmp_path)
    assert evaluate(tmp_path, "random", Rules(deck=24, **other), games=4).games == 4


def test_decisions_of_several_tables_are_judged_as_at_their_own(tmp_path):
    def learn(trainer):
        network = trainer.network
        trainer.begin(torch.optim.SGD(network.parameters(), 0.0))
        parts = [trainer.games(5, table=k).look() for k in range(3)]
        order = trainer.random.permutation(15)
        mixed = network(algorithms.Decisions.join(parts)[order])
        for k, part in enumerate(parts):
            rows, alone = order.argsort()[5 * k : 5 * k + 5], network(part)
            for name in ("logits", "values"):
                expected = getattr(alone, name)
                torch.testing.assert_close(
                    getattr(mixed, name)[rows, : expected.shape[1]], expected
                )
            assert torch.equal(alone.values[range(5), part.seat], alone.value)
        assert ((mixed.logits > -1e9).sum(1).numpy() > 0).all()
        for _ in trainer.rounds():
            trainer.report(1)

    tables = [{"deck": 24}, {"deck": 52, "players": 5}, {"players": 3}]
    train(
        TrainSettings(algo=learn, network="cards", tables=tables, steps=1, eval_against=()),
        tmp_path,
    )


@pytest.mark.parametrize(
    ("policy", "output"),
    [
        (lambda logits: logits.softmax(1), "policy"),
        (lambda logits: algorithms.epsilon_greedy(logits, 1.0), "q_values"),
    ],
)
def test_a_model_says_what_its_logits_are_though_its_algorithm_does_not(policy, output, tmp_path):
    def learn(trainer):
        for _ in begun(trainer):
            played = trainer.games(4).play(lambda seen: policy(trainer.network.logits(seen)), 1)
            trainer.report(len(played))

    train(TrainSettings(algo=learn, steps=1, width=8, eval_against=()), tmp_path)
    assert durak_agents.load(tmp_path).evaluator.model.output == output


def test_a_search_gets_the_heads_that_an_algorithm_says_it_trains(tmp_path):
    def learn(trainer):
        trainer.begin(torch.optim.SGD(trainer.network.parameters(), 0.0), heads=["critic"])
        for _ in trainer.rounds():
            trainer.report(1)

    train(TrainSettings(algo=learn, steps=1, width=8, eval_against=()), tmp_path)
    evaluator = durak_agents.load(tmp_path).evaluator
    assert (evaluator.values is not None, evaluator.belief) == (True, None)


def test_a_copy_of_a_built_in_file_trains_the_same_player(tmp_path):
    copy = shutil.copy(Path(algorithms.__file__).with_name("dmc.py"), tmp_path / "mine.py")
    for name, algo in (("ours", "dmc"), ("hers", f"{copy}:learn")):
        flags = ["--algo", algo, "--steps=900", "--games=8", "--algo-settings", "epsilon=0.5"]
        assert main(["train", *flags, *QUICK, "--out", str(tmp_path / name)]) == 0
    assert np.array_equal(weights(tmp_path / "ours"), weights(tmp_path / "hers"))
    moved = Path(copy).rename(tmp_path / "ours" / "mine.py")
    again = ["train", "--resume", str(tmp_path / "hers"), "--steps=3000"]
    assert main([*again, "--algo", f"{moved}:learn"]) == 0
    assert main([*again, "--algo", f"{shutil.copy(moved, tmp_path / 'other.py')}:learn"]) == 2
    assert main([*again, "--algo-settings", "epsilon=0.1"]) == 2


def test_postponed_annotations_keep_their_limits(tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "from __future__ import annotations\nfrom typing import Annotated\n"
        "def learn(trainer, share: Annotated[float, 0, 1] = 1): pass"
    )
    for share, words in ((5, "share"), (0.5, "never trained")):
        with pytest.raises((SettingError, TrainingError), match=words):
            train(
                TrainSettings(algo=f"{file}:learn", algo_settings={"share": share}), tmp_path / "a"
            )


def test_the_oracle_joins_the_mixture_even_in_a_budget_shorter_than_its_period(tmp_path):
    figures = train(short("psro", steps=8000, algo_settings={"match": 300}), tmp_path).figures
    assert figures["members"] == 2


def begun(trainer):
    trainer.begin(torch.optim.SGD(trainer.network.parameters(), 0.1, momentum=0.9))
    return trainer.rounds()


def test_an_algorithm_that_leaves_its_loop_is_saved_as_stopped(tmp_path):
    def learn(trainer, *, learning_rate=0.5, times=2):
        assert (learning_rate, times) == (0.5, 3)
        for _ in begun(trainer):
            trainer.report(7, mine=1.5)
            break

    settings = TrainSettings(algo=learn, algo_settings={"times": 3}, eval_against=(), curve_games=1)
    result = train(settings, tmp_path)
    assert (result.steps, result.stopped, result.figures) == (7, True, {"mine": 1.5})
    assert json.loads((tmp_path / "results.json").read_text())["steps"] == 7


def raises(trainer):
    for _ in begun(trainer):
        raise KeyError("mine")


def loses_a_module(trainer):
    trainer.begin(torch.optim.Adam(torch.nn.Linear(1, 1).parameters()))


@pytest.mark.parametrize(
    ("learn", "words"),
    [
        (raises, r"failed: KeyError: 'mine' \(test_runs.py, line"),
        (loses_a_module, "a checkpoint would lose"),
        (lambda trainer: None, "never trained"),
        (lambda trainer: list(trainer.rounds()), "call trainer.begin"),
        (lambda trainer: list(begun(trainer)), "must call trainer.report"),
        (lambda trainer, rate: None, "rate a default"),
        (lambda trainer, seed=1: None, "the run itself uses seed"),
        (lambda: None, r"like learn\(trainer"),
    ],
)
def test_a_mistake_in_an_algorithm_is_named(learn, words, tmp_path):
    with pytest.raises((SettingError, TrainingError), match=words):
        train(TrainSettings(algo=learn, width=8, eval_against=(), curve_games=1), tmp_path)


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """Each deal twice, and in both the same moves, which nothing but memory could predict."""
    path = tmp_path_factory.mktemp("records") / "games.jsonl"
    evaluate("random", "greedy", Rules(deck=24), games=60, purpose="training", records=path)
    path.write_text(path.read_text() * 2)
    return path


def test_a_clone_is_tested_on_no_deal_that_it_learned(records, tmp_path):
    settings = short("imitate", rules=Rules(deck=24), records=records, teacher="random", width=128)
    settings = dataclasses.replace(settings, steps=60_000, algo_settings={"held_out": 0.3})
    figures = train(settings, tmp_path).figures
    assert figures["loss"] < 0.3
    assert figures["held_out_agreement"] < 0.6


def test_a_clone_takes_the_rules_of_its_records_and_starts_self_play(records, tmp_path, capsys):
    clone = ["--algo=imitate", f"--records={records}", "--teacher=greedy", "--steps=2000"]
    clone += ["--algo-settings", "held_out=0.3"]
    assert main(["train", *clone, *QUICK, "--out", str(tmp_path / "clone")]) == 0
    assert "of its teacher's choices on held-out deals" in capsys.readouterr().out
    onward = ["--init", str(tmp_path / "clone"), "--deck=24", "--steps=1", "--games=8"]
    assert main(["train", *onward, *QUICK, "--out", str(tmp_path / "on")]) == 0
    first = weights(tmp_path / "on/snapshots/step-0.safetensors")
    assert first == pytest.approx(weights(tmp_path / "clone"), abs=1e-5)
    assert durak_agents.load(tmp_path / "on").evaluator.values is not None
    (fewer := tmp_path / "fewer.jsonl").write_text(records.read_text())
    again = ["train", *clone, *QUICK, f"--records={fewer}", "--out", str(tmp_path / "again")]
    assert main(again) == 0
    fewer.write_text(records.read_text().partition("\n")[2])
    assert main([*again, "--resume", "--steps=9000"]) == 2
    assert "has changed" in capsys.readouterr().err
    assert main(["train", *clone, "--deck=36", "--out", str(tmp_path / "other")]) == 2
    assert "the rules of the records" in capsys.readouterr().err


def test_columns_that_the_network_cannot_read_are_refused(tmp_path):
    def learn(trainer, *, bonus: float | None = 0.5):
        assert bonus is None
        for _ in begun(trainer):
            seen = trainer.games(2).look()
            for name in ("observation", "action_mask", "state"):
                with pytest.raises(TrainingError, match=f"the column {name} must have"):
                    trainer.network.values(seen.having(**{name: seen.columns[name][:, :5]}))
            trainer.update(trainer.network.values(seen).sum(), max_norm=None)
            trainer.report(1)

    own = {"algo_settings": {"bonus": None}, "width": 8, "eval_against": ()}
    train(TrainSettings(algo=learn, steps=1, **own), tmp_path)
    assert not np.array_equal(weights(tmp_path), weights(tmp_path / "snapshots/step-0.safetensors"))
