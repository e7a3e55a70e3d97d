import json
import shutil
from pathlib import Path

import optuna
import pytest

from durak_agents import load
from durak_agents.networks.modules.checks import check_learning, check_outputs
from durak_agents.networks.modules.torch_network import TorchNetwork
from durak_agents.networks.observed import sample
from durak_env import Layout, Rules
from durak_experiments import evaluate
from durak_experiments.cli.main import main
from examples.networks import sweep, transformer


def test_the_transformer_learns_from_a_copy_of_its_file_and_plays_without(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(transformer.__file__, "mine.py")
    network = "--algo selfplay --network mine.py:Transformer --network-settings context=16"
    budget = "--games 128 --minibatch 256 --steps 30000 --curve-points 1 --curve-games 2"
    scoring = "--eval-against random --eval-games 2 --out run"
    assert main(["train", *f"{network} {budget} {scoring}".split()]) == 0
    Path("mine.py").unlink()
    assert evaluate("run", "random", games=300).score > 0.8
    assert load("run").evaluator.values and load("run").evaluator.belief


@pytest.mark.parametrize("rules", [Rules(players=8, deck=52), Rules(deck=12, suits=2, hand_size=3)])
def test_the_transformer_fits_any_table_and_heeds_the_first_token_of_a_whole_history(rules):
    module = transformer.Transformer(Layout(), context=True)
    decisions = sample(Layout(rules), None, True, games=2, steps=60).take(slice(0, None, 9))
    network = TorchNetwork(module, decisions)
    check_outputs(network, decisions)
    before = network.forward(decisions)["logits"]
    decisions.tokens[:, 0, 1] ^= 1
    assert (network.forward(decisions)["logits"] != before).any(axis=1).all()
    check_learning(module, decisions)


class PrunesTheSecond(optuna.pruners.BasePruner):
    """Which runs fall behind in so few steps depends on the processor's rounding."""

    def prune(self, study, trial):
        return trial.number == 1 and len(trial.intermediate_values) > 0


def test_the_sweep_prunes_runs_and_ranks_the_rest_on_validation_deals(tmp_path, monkeypatch):
    monkeypatch.setattr(optuna.pruners, "MedianPruner", lambda **_: PrunesTheSecond())
    study = sweep.main(
        ["--trials", "3", "--steps", "60000", "--games", "200", "--out", str(tmp_path)]
    )
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "PRUNED", "COMPLETE"]
    assert study.best_value > 0
    best = tmp_path / f"trial-{study.best_trial.number}"
    assert study.best_value == json.loads((best / "results.json").read_text())["validation_score"]
    assert study.best_value == evaluate(best, "greedy", games=200, purpose="validation").score
