"""`algo="lookahead"`, and the network over cards as it learns."""

import dataclasses
import itertools

import numpy as np
import pytest
import torch

from durak_agents.networks.model import Model
from durak_agents.networks.pretrained import pretrained
from durak_env import DurakError, Rules, SettingError
from durak_experiments import TrainSettings, evaluate, train
from durak_experiments.algorithms import Soap
from durak_experiments.cli.main import main
from durak_experiments.training.settings import completed
from tests.experiments.training.networks import Cards, Everything, Flat
from tests.experiments.training.runs import settings_of, tiny, weights


class Judged(Flat):
    def __init__(self, layout):
        super().__init__(layout)
        self.judge = torch.nn.Linear(layout.rules.deck, layout.rules.players)

    def critic(self, inputs, hidden):
        return self.judge(inputs["hand"])


def small(algo="lookahead", **changes):
    shape = {"width": 128, "depth": 2, "network_settings": {"width": 16, "depth": 1}}
    own = {"algo_settings": {"warm_up": 0}} if algo == "lookahead" else {}
    return tiny(algo, **(shape | own | {"minibatch": 64} | changes))


def test_a_short_run_learns_two_decks_at_once(tmp_path):
    tables = [{"deck": 24}, {"deck": 36, "players": 3}]
    train(small(steps=12_000, tables=tables, teacher="net-v2"), tmp_path)
    for table in tables:
        result = evaluate(tmp_path, "random", Rules(**table), games=300)
        assert result.durak_rate < 0.4 * result.par


@pytest.mark.parametrize(("teacher", "methods"), [(None, [True, False]), ("net-v2", [False])])
def test_a_run_begins_with_ppo_unless_it_has_a_teacher(tmp_path, teacher, methods):
    rows, settings = [], small(teacher=teacher, algo_settings=None)
    for steps in (1000, 6000):  # Nor does a longer budget bring it back.
        settings = dataclasses.replace(settings, steps=steps)
        train(settings, tmp_path, resume=bool(rows), callback=rows.append)
    is_ppo = ["approx_kl" in row for row in rows if row["event"] == "update"]
    assert [method for method, _ in itertools.groupby(is_ppo)] == methods


def test_a_run_resumes_with_its_optimiser_and_the_seed_decides_it(tmp_path):
    for name in ("one", "two"):
        train(small(), tmp_path / name)
        before = weights(tmp_path / name)
        assert train(small(steps=1200), tmp_path / name, resume=True).steps >= 1200
        assert 0 < abs(weights(tmp_path / name) - before).mean() < 0.01
    np.testing.assert_array_equal(weights(tmp_path / "one"), weights(tmp_path / "two"))


@pytest.mark.parametrize("network", [Judged, Cards, Everything, "flat"])
def test_it_trains_any_network(tmp_path, network, monkeypatch):
    monkeypatch.setattr("durak_experiments.training.run.Run._attempt", lambda *_: False)
    train(small(network=network, network_settings=None, history=1), tmp_path)
    assert abs(weights(tmp_path) - weights(tmp_path / "snapshots/step-0.safetensors")).max() > 0


def test_the_network_over_cards_learns_by_ppo(tmp_path):
    train(small("selfplay", network="cards", tables=[{}, {"deck": 24}]), tmp_path)
    assert evaluate(f"champion:model={tmp_path},worlds=1", "random", games=2).games == 2


@pytest.mark.parametrize(
    ("algo", "name", "start"),
    [(None, "net", "net-v4"), ("mmd", "net", "net-v4"), ("lookahead", "net-v2", "net-v2")],
)
def test_init_is_the_agent_of_that_name_and_brings_its_network(tmp_path, algo, name, start):
    budget = [
        "--steps",
        "1",
        "--games",
        "8",
        "--learning-rate",
        "1e-9",
        "--eval-games",
        "2",
        "--curve-games",
        "2",
    ]
    flags = ["--init", name, "--out", str(tmp_path), *budget, *(["--algo", algo] if algo else [])]
    assert main(["train", *flags]) == 0
    model = Model.read(tmp_path)
    assert model.training["init"] == start
    for key, array in pretrained(start).weights.items():
        np.testing.assert_allclose(model.weights[key], array, atol=1e-4)
    sizes = {"steps": 1, "games": 8, "learning_rate": 1e-9, "eval_games": 2, "curve_games": 2}
    assert completed(TrainSettings(algo=algo, init=name, **sizes)) == completed(settings_of(model))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"gamma": 0.9}, "no use for gamma"),
        ({"algo": "selfplay", "teacher": "net"}, "no use for teacher"),
        ({"algo": "selfplay", "network": "cards", "history": 2}, "reads no history"),
        ({"width": 64}, "network_settings"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(changes, words):
    with pytest.raises(SettingError, match=words):
        TrainSettings(**({"algo": "lookahead"} | changes))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"teacher": "greedy"}, "teacher must be a network"),
        ({"teacher": "net-v2", "rules": Rules(deck=24)}, "none of this run's tables"),
        ({"network_settings": {"width": 20}}, "multiple of 16"),
        ({"opponents": ["greedy"]}, "no use for opponents"),
        ({"replay": 10**8}, r"replay=100,000,000 needs about .* GB"),
        ({"init": "net-v2"}, "network=flat, width=192"),
        ({"init": "net-v3"}, "network=cards"),
    ],
)
def test_a_run_that_cannot_start_leaves_no_folder(tmp_path, changes, words):
    with pytest.raises(DurakError, match=words):
        train(dataclasses.replace(small(), **changes), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_soap_fits_badly_scaled_inputs_sooner_than_adam():
    torch.manual_seed(0)
    inputs = torch.randn(256, 12) * torch.logspace(0, -2, 12) @ torch.randn(12, 12)
    wanted, errors = inputs @ torch.randn(12, 6), []
    for make in (lambda fit: Soap([fit], 0.1), lambda fit: torch.optim.Adam([fit])):
        optimiser = make(fit := torch.zeros(12, 6, requires_grad=True))
        for step in range(200):
            optimiser.param_groups[0]["lr"] = 0.1 * (1 - step / 200)
            optimiser.zero_grad()
            (error := (inputs @ fit - wanted).square().mean()).backward()
            optimiser.step()
        errors.append(error.item())
    assert errors[0] < errors[1] / 10


def test_soap_takes_no_leap_when_a_unit_wakes_up():
    torch.manual_seed(0)
    optimiser = Soap([fit := torch.zeros(32, 16, requires_grad=True)], lr=0.01)
    for step in range(1, 60):
        is_awake = (torch.rand(32, 1) < 0.1) * (step % 3 == 0)
        before, fit.grad = fit.detach().clone(), torch.randn(32, 16) * is_awake
        optimiser.step()
        assert (fit - before).square().mean().sqrt() < 0.012
