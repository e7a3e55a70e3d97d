"""A resumed run is the run that was stopped, or it is refused."""

import dataclasses
import json
from pathlib import Path

import pytest
import torch

from durak_agents.loading.builtin import NEWEST
from durak_env import TrainingError, preset
from durak_experiments import TrainSettings, train
from durak_experiments.algorithms import Memory
from durak_experiments.cli.main import main
from durak_experiments.training.checkpoint import Checkpoint
from tests.experiments.training.runs import tiny

CODE = {
    "reward": ("mine.py:own", "def own(before, after, result):\n    return 1 * result\n"),
    "features": ("mine.py:own", "def own(fields):\n    return 1 * fields['talon_size']\n"),
    "opponents": (
        ["mine.py:Own"],
        "class Own:\n    def act(self, view):\n        return view.legal_moves()[1 * -1]\n",
    ),
    "algo": (
        "mine.py:learn",
        "from durak_experiments.algorithms import dmc\n"
        "def learn(trainer, games=8, rollout=2):\n    dmc.learn(trainer, games=1 * games)\n",
    ),
}


@pytest.mark.parametrize("setting", CODE)
def test_changed_code_is_refused_by_name_unless_it_is_trusted(
    setting, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    value, code = CODE[setting]
    Path("mine.py").write_text(code)
    steps = train(tiny(**{setting: value}), "run").steps
    again = ["train", "--resume", "run", "--steps", str(steps + 1)]
    Path("mine.py").write_text(code.replace("1 *", "2 *" if setting != "opponents" else "0 *"))
    assert main(again) == 2
    error = capsys.readouterr().err
    assert f"the {setting.removesuffix('s')}" in error and "--trust-agents" in error
    with pytest.warns(UserWarning, match="counts both"):
        assert train(
            tiny(steps=steps + 1, **{setting: value}), "run", resume=True, trust_agents=True
        )


def test_a_reward_that_reads_another_constant_is_refused(tmp_path):
    def scaled(sign):
        scales = {"result": sign}
        return lambda before, after, result: scales["result"] * result

    train(tiny(reward=scaled(1)), tmp_path)
    assert train(tiny(reward=scaled(1), steps=768), tmp_path, resume=True).steps == 768
    with pytest.raises(TrainingError, match="reward function had the setting scales 1, now -1"):
        train(tiny(reward=scaled(-1), steps=1024), tmp_path, resume=True)


def test_a_replaced_model_among_the_opponents_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(tiny(), "rival")
    train(tiny(opponents=["rival"]), "run")
    train(tiny(steps=768), "rival", resume=True)
    with pytest.raises(TrainingError, match="the opponent rival has other content"):
        train(out="run", resume=True)


@pytest.mark.parametrize("kind", ["Adagrad", "Adafactor", "SGD", "NAdam", "Rprop"])
def test_any_optimiser_gets_its_state_back(kind, tmp_path):
    states = []

    def learn(trainer):
        optimiser = getattr(torch.optim, kind)(trainer.network.parameters(), 0.01)
        trainer.begin(optimiser)
        states.append(repr(sorted(optimiser.state_dict()["state"].get(0, {}).items())))
        for _ in trainer.rounds():
            trainer.update(trainer.network.logits(trainer.games(4).look()).amax(1).sum())
            trainer.report(1)
        states.append(repr(sorted(optimiser.state_dict()["state"].get(0, {}).items())))

    settings = TrainSettings(algo=learn, steps=2, width=4, eval_against=(), curve_points=1)
    train(settings, tmp_path)
    assert train(dataclasses.replace(settings, steps=3), tmp_path, resume=True).steps == 3
    assert states[1] == states[2]


def test_a_second_resume_is_refused_before_it_reads_the_checkpoint(tmp_path):
    def resume_again(figures):
        (tmp_path / "checkpoint.safetensors").write_bytes(b"being replaced")
        with pytest.raises(TrainingError, match="another run is writing"):
            train(out=tmp_path, resume=True)

    train(tiny(), tmp_path)
    (left := tmp_path / "snapshots" / ".step-9.safetensors.0123abcd.partial").touch()
    assert train(tiny(steps=768), tmp_path, resume=True, callback=resume_again).steps == 768
    assert not left.exists()


@pytest.mark.parametrize("algo", ["nfsp", "lookahead"])
def test_a_replay_buffer_is_refilled_outside_the_budget_before_learning(
    algo, tmp_path, monkeypatch
):
    settings = tiny(algo, rules=preset("small"), network="flat", minibatch=64, steps=3000)
    steps = train(settings, tmp_path).steps
    sizes, sample = [], Memory.sample
    monkeypatch.setattr(
        Memory, "sample", lambda m, *a, **k: sizes.append(len(m)) or sample(m, *a, **k)
    )
    resumed = train(dataclasses.replace(settings, steps=steps + 1), tmp_path, resume=True)
    assert sizes[0] > steps and resumed.steps < 1.5 * steps


def test_psro_adds_no_member_when_it_is_resumed_after_its_last(tmp_path):
    settings = tiny("psro", rules=preset("small"), steps=8000, algo_settings={"match": 50})
    stopped = train(settings, tmp_path, callback=lambda figures: figures.get("members") != 2)
    assert stopped.steps < 7500
    assert train(out=tmp_path, resume=True).figures["members"] == 2


@pytest.mark.parametrize(("is_noted", "version"), [(True, "net-v1"), (False, "net-v3")])
def test_a_curve_goes_on_against_the_version_that_it_began_with(
    is_noted, version, tmp_path, monkeypatch
):
    settings = tiny(eval_against=["net"])
    with monkeypatch.context() as earlier_release:
        earlier_release.setitem(NEWEST, "net", version)
        steps = train(settings, tmp_path).steps
    if not is_noted:  # as in release 0.2
        saved = Checkpoint.read(tmp_path / "checkpoint.safetensors")
        for point in saved.progress.curve:
            del point["agents"]
        saved.write()
    resumed = train(dataclasses.replace(settings, steps=2 * steps), tmp_path, resume=True)
    assert resumed.scores["net"].agents[1]["id"] == version
    assert json.loads((tmp_path / "results.json").read_text())["curve"][-1]["agents"] == [version]
