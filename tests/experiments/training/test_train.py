import dataclasses
import errno
import json
import os
import random
import time

import numba
import numpy as np
import pytest
import torch
from filelock import FileLock
from numba.core import event
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import durak_agents
from durak_agents.networks.evaluator import NetworkEvaluator
from durak_agents.networks.model import Model
from durak_agents.networks.modules import flat
from durak_agents.networks.modules.contract import hidden_of, inputs_of
from durak_agents.networks.modules.flat import FlatNetwork
from durak_agents.networks.modules.heads import unseen_cards
from durak_agents.networks.modules.sparse_linear import SparseLinear
from durak_agents.networks.observed import Observed
from durak_env import (
    DurakError,
    DurakVecEnv,
    Game,
    Layout,
    ModelError,
    Positions,
    Rules,
    TrainingError,
)
from durak_experiments import evaluate, export_sb3, train
from tests.experiments.training.runs import both, settings_of, tiny, weights


def trumps_held(fields):
    hands = fields["hand"].reshape(len(fields["hand"]), 4, -1).sum(2)
    return (hands * fields["trump"]).sum(1)


def fewer_cards(before, after, result):
    return result + 0.01 * (before["hand_sizes"][:, 0] - after["hand_sizes"][:, 0])


@both
def test_a_short_training_beats_its_untrained_self(tmp_path, algo):
    settings = tiny(algo, games=256, rollout=16, minibatch=512, width=64, steps=150_000)
    result = train(dataclasses.replace(settings, eval_games=1000), tmp_path)
    untrained = tmp_path / "snapshots" / "step-0.safetensors"
    assert evaluate(tmp_path, untrained, games=1000).interval[0] > 0.7
    assert result.scores["random"].interval[0] > 0.85


@both
def test_a_run_leaves_its_settings_logs_picture_and_scores(tmp_path, algo):
    settings = tiny(algo, rules=Rules(players=3, variant="perevodnoy"), history=2)
    result = train(settings, tmp_path)
    assert (result.steps, result.interrupted) == (512, False)
    assert (tmp_path / "learning-curve.png").read_bytes().startswith(b"\x89PNG")
    results = json.loads((tmp_path / "results.json").read_text())
    assert [point["steps"] for point in results["curve"]] == [0, 512]
    again = evaluate(tmp_path, "random", settings.rules, games=20)
    assert results["scores"]["random"]["wins"] == again.wins == result.scores["random"].wins
    logs = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.step for event in logs.Scalars("train/loss")] == [256, 512]
    assert settings_of(Model.read(tmp_path)) == settings


@both
def test_the_seed_decides_the_weights(tmp_path, algo):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        train(tiny(algo, seed=seed), tmp_path / name)
    assert np.array_equal(weights(tmp_path / "a"), weights(tmp_path / "b"))
    assert not np.array_equal(weights(tmp_path / "a"), weights(tmp_path / "c"))


@both
def test_own_features_and_rewards_train_and_the_score_is_the_true_one(tmp_path, algo):
    train(tiny(algo, features=trumps_held), tmp_path / "plain")
    result = train(tiny(algo, features=trumps_held, reward=fewer_cards), tmp_path / "shaped")
    assert not np.array_equal(weights(tmp_path / "plain"), weights(tmp_path / "shaped"))
    with pytest.raises(ModelError, match="trumps_held"):
        durak_agents.load(tmp_path / "shaped")
    agent = durak_agents.load(tmp_path / "shaped", features=trumps_held)
    assert (
        evaluate(agent, "random", games=20, seed=0).mean_reward
        == result.scores["random"].mean_reward
    )


def test_one_network_learns_several_tables(tmp_path):
    train(tiny(tables=[{"players": 2}, {"players": 5, "variant": "perevodnoy"}]), tmp_path)
    assert evaluate(tmp_path, "greedy", Rules(players=5, variant="perevodnoy"), games=5).games == 5
    with pytest.raises(ModelError, match="players="):
        evaluate(tmp_path, "greedy", Rules(players=3), games=3)


@both
def test_resuming_and_init_start_from_the_saved_weights(tmp_path, algo):
    train(tiny(algo), tmp_path / "a")
    before = weights(tmp_path / "a")
    assert train(None, tmp_path / "a", resume=True).steps == 512
    assert np.array_equal(weights(tmp_path / "a"), before)

    train(tiny(algo, seed=5, init=tmp_path / "a"), tmp_path / "b")
    assert np.allclose(weights(tmp_path / "b/snapshots/step-0.safetensors"), before, atol=1e-5)
    with pytest.raises(ModelError, match="width=16"):
        train(tiny(algo, width=32, init=tmp_path / "a"), tmp_path / "c")

    assert train(tiny(algo, steps=768), tmp_path / "a", resume=True).steps == 768
    assert 0 < np.abs(weights(tmp_path / "a") - before).mean() < 0.005


def test_training_goes_on_from_the_pretrained_network_by_its_name(tmp_path):
    train(tiny(init="net-v2", width=None, depth=None, learning_rate=1e-6), tmp_path)
    assert evaluate(tmp_path, "greedy", games=400).interval[0] > 0.7


def test_an_earlier_run_is_never_overwritten(tmp_path):
    train(tiny(), tmp_path / "a")
    train(tiny(seed=3), tmp_path / "b")
    saved = (tmp_path / "a" / "checkpoint.safetensors").read_bytes()
    with pytest.raises(TrainingError, match="--resume"):
        train(tiny(), tmp_path / "a")
    with pytest.raises(TrainingError, match="not an empty folder"):
        train(tiny(), tmp_path)
    with pytest.raises(TrainingError, match="players 2, now 3"):
        train(tiny(rules=Rules(players=3)), tmp_path / "a", resume=True)
    with FileLock(tmp_path / "a" / ".lock"), pytest.raises(TrainingError, match="another run"):
        train(None, tmp_path / "a", resume=True)
    assert (tmp_path / "a" / "checkpoint.safetensors").read_bytes() == saved

    (tmp_path / "b" / "checkpoint.safetensors").write_bytes(saved)
    with pytest.raises(TrainingError, match="seed 0, now 3"):
        train(None, tmp_path / "b", resume=True)
    with pytest.raises(TrainingError, match="already had 512 steps"):
        train(tiny(steps=100), tmp_path / "a", resume=True)
    (tmp_path / "a" / "checkpoint.safetensors").unlink()
    with pytest.raises(TrainingError, match="--init"):
        train(None, tmp_path / "a", resume=True)


@both
def test_training_leaves_the_global_generators_as_they_were(tmp_path, algo):
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002

    before = states()
    train(tiny(algo, games=11, rollout=3, minibatch=16, steps=33), tmp_path)
    assert states() == before


@pytest.mark.parametrize(
    "changes",
    [
        {"algo": "sb3", "opponents": ["nobody"]},
        {"eval_against": ["nobody"]},
        {"features": "missing.py:f"},
        {"reward": lambda before, after, result: "no"},
        {"reward": lambda one_argument: 0},
        {"init": "missing"},
    ],
)
def test_a_mistake_in_the_settings_leaves_no_folder(tmp_path, changes):
    with pytest.raises(DurakError):
        train(tiny(**changes), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@both
def test_an_opponent_that_raises_is_reported_with_its_line(tmp_path, algo):
    (tmp_path / "bot.py").write_text("class Bot:\n    def act(self, view):\n        return 1 / 0\n")
    with pytest.raises(DurakError, match=r"ZeroDivisionError.*bot\.py, line 3"):
        train(tiny(algo, opponents=[f"{tmp_path / 'bot.py'}:Bot"]), tmp_path / "run")


@both
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_loss_that_is_not_a_number_stops_the_run_and_keeps_the_checkpoint(tmp_path, algo):
    bonus = [3e38]
    huge = tiny(algo, minibatch=64, reward=lambda before, after, result: result + bonus[-1])
    with pytest.raises(TrainingError, match=r"NaN.*in the first round"):
        train(huge, tmp_path)
    bonus.append(0.0)  # The folder is free for another try.
    with pytest.raises(TrainingError, match=r"NaN.*after 256 steps.*last good checkpoint"):
        train(huge, tmp_path, callback=lambda row: bonus.append(3e38 * bool(row["steps"])))
    assert np.isfinite(weights(tmp_path)).all()


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, monkeypatch):
    train(tiny(), tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.glob("*.safetensors")}
    real = os.fsync

    def full(descriptor):
        if os.fstat(descriptor).st_size > 10_000:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(descriptor)

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(TrainingError, match=r"No space left.*--resume"):
        train(tiny(steps=1024), tmp_path, resume=True)
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.safetensors")} == before
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize("players", [2, 4])
def test_numpy_computes_what_torch_does(players, monkeypatch):
    monkeypatch.setattr(flat, "_has_bfloat16", lambda device: False)
    rules, cpu = Rules(players=players), torch.device("cpu")
    positions = Positions.deal(rules, 16, seed=0)
    for step in range(5):
        positions.step(positions.choose("random", step))
    network = FlatNetwork(Layout(rules), 32, 2).requires_grad_(False)
    inputs = inputs_of(
        Observed(Layout(rules), positions.observation(), positions.action_mask()), cpu
    )
    said = network(inputs)
    values = network.critic(inputs, hidden_of(rules, positions.state(), cpu)).numpy()

    model = Model({name: t.numpy() for name, t in network.model_weights().items()}, (rules,))
    twin = NetworkEvaluator(model)
    logits, rows, actions = twin.logits(positions.views())
    assert np.allclose(logits, said["logits"][rows, actions], atol=1e-5)
    seats = (positions.to_play[:, None] + np.arange(players)) % players
    expected = np.take_along_axis(twin.values(positions), seats, 1)
    assert np.allclose(expected, values - values.mean(1, keepdims=True), atol=1e-5)
    # Deals keep the size of each hand, so a factor common to one holder's odds changes nothing.
    odds = np.take_along_axis(twin.belief(positions.views()), seats[:, None, 1:], 2)
    assert np.ptp(np.log(odds) - said["belief"].numpy()[..., 1:-1], axis=1).max() < 1e-4


@pytest.mark.parametrize("width", [16, 400])
def test_narrow_and_wide_networks_learn_in_bfloat16_as_in_float32(tmp_path, monkeypatch, width):
    figures = []
    for native in (False, True):
        monkeypatch.setattr(flat, "_has_bfloat16", lambda device, native=native: native)
        settings = tiny(width=width, steps=256, rules=Rules(players=3))
        train(settings, tmp_path / str(native), callback=figures.append)
    exact, rounded = (row["loss"] for row in figures if row["event"] == "update")
    assert rounded == pytest.approx(exact, rel=0.1) and rounded != exact


def test_a_sparse_layer_has_the_gradients_of_a_dense_one():
    random = torch.Generator().manual_seed(0)
    values = torch.randn(150, 30, generator=random).relu()
    weight, bias, slope = (
        torch.randn(s, generator=random) for s in [(128, 30), (128,), (150, 128)]
    )
    parts = values[:, :19].contiguous().numpy(), values[:, 19:].contiguous().numpy()
    learnt = weight.requires_grad_(), bias.requires_grad_()
    found, expected = SparseLinear.apply(parts, *learnt), values @ weight.T + bias
    torch.testing.assert_close(found, expected)
    gradients = (torch.autograd.grad(out, learnt, slope) for out in (found, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_the_belief_is_judged_on_the_cards_that_the_seat_cannot_place():
    def unseen(game):
        one = Positions.of([game])
        found = unseen_cards(game.rules, one.state())
        return [[str(game.rules.cards[card]) for card in np.flatnonzero(row)] for row in found[0]]

    hands = ["7H 9D", "8H 6C"]
    assert unseen(Game.from_position(hands=hands, talon="KD 6S")) == [["8H", "6C"], ["KD"]]
    assert unseen(Game.from_position(hands=hands, talon="6S")) == [[], []]


def test_a_users_own_maskable_ppo_exports_and_plays_the_same_moves(tmp_path):
    games = DurakVecEnv(8, seed=0, history=1)
    ppo = MaskablePPO("MlpPolicy", games, n_steps=8, n_epochs=1, seed=0, device="cpu").learn(64)
    with pytest.raises(ModelError, match="history"):
        export_sb3(ppo, tmp_path / "mine.safetensors", games.rules)
    export_sb3(ppo, tmp_path / "mine.safetensors", games.rules, history=1)
    train(
        tiny("sb3", init=tmp_path / "mine.safetensors", width=64, depth=2, history=1),
        tmp_path / "on",
    )
    start = tmp_path / "on/snapshots/step-0.safetensors"
    assert np.array_equal(weights(start), weights(tmp_path / "mine.safetensors"))
    assert (Model.read(start).encoding, Model.read(start).activation) == ("raw", "tanh")
    agent, observations = durak_agents.load(tmp_path / "mine.safetensors"), games.reset()
    for _ in range(20):
        actions, _ = ppo.predict(
            observations, action_masks=games.action_masks(), deterministic=True
        )
        views = [game.view(game.to_play) for game in map(games.game, range(8))]
        assert [games.rules.action(agent.act(view)) for view in views] == list(actions)
        observations = games.step(actions)[0]


@both
def test_training_keeps_to_one_thread_unless_told_otherwise(tmp_path, algo):
    threads = []

    def counting(before, after, result):
        threads.append(torch.get_num_threads())
        return result

    before = torch.get_num_threads()
    train(tiny(algo, threads=None, reward=counting), tmp_path / "default")
    assert set(threads) == {1}
    train(tiny(algo, threads=2, reward=counting), tmp_path / "two")
    assert threads[-1] == 2 and torch.get_num_threads() == before


def test_compiling_takes_none_of_the_budget(tmp_path, monkeypatch):
    hours, monotonic = [], time.monotonic
    for clock in ("time.monotonic", "numba.core.event.timer"):
        monkeypatch.setattr(clock, lambda: monotonic() + 3600 * len(hours))

    def compile_for_an_hour(figures):
        with event.trigger_event("numba:compile", {"dispatcher": numba.njit(lambda: 0)}):
            hours.append(figures["event"])

    settings = tiny(steps=3 * tiny().steps, minutes=59)
    result = train(settings, tmp_path, callback=compile_for_an_hour)
    assert hours.count("update") > 2 and result.steps >= settings.steps


def test_a_run_that_time_cut_far_short_of_its_steps_says_so(tmp_path):
    with pytest.warns(UserWarning, match=r"ran out after [\d,]+ of 1,000,000,000 steps"):
        train(tiny(steps=10**9, minutes=0.001), tmp_path)
