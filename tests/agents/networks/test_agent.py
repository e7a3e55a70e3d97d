import collections
import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy

import durak_agents
from durak_agents.networks import tensor_file
from durak_env import DurakEnv, Game, ModelError, Player, Positions, Rules, SettingError
from tests.agents.networks.models import decisions, random_model


@pytest.fixture
def path(tmp_path):
    random_model().write(tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


def first_view(rules=None):
    game = Game(rules, seed=0)
    return game.view(game.to_play)


def test_a_file_and_its_folder_load_as_the_same_agent(path):
    agents = [durak_agents.load(name) for name in (path, str(path), path.parent)]
    for game in decisions(Rules(), 1):
        moves = {agent.act(game.view(game.to_play)) for agent in agents}
        assert len(moves) == 1 and moves <= set(game.legal_moves())


def test_redealing_the_hidden_cards_never_changes_the_policy(path):
    agent = durak_agents.load(path, temperature=1)
    for game in decisions(Rules(), 1):
        view = game.view(game.to_play)
        assert agent.policy(view) == agent.policy(view.sample_game(1).view(view.seat))


def test_moves_are_drawn_by_the_policy(path):
    agent, view = durak_agents.load(f"{path}:temperature=2", seed=0), first_view()
    drawn = collections.Counter(agent.act(view) for _ in range(3000))
    policy = agent.policy(view)
    assert list(policy) == view.legal_moves() and sum(policy.values()) == pytest.approx(1)
    assert {move: drawn[move] / 3000 for move in policy} == pytest.approx(policy, abs=0.03)


def test_one_view_at_a_time_plays_as_the_batch_does(path):
    agent = durak_agents.load(path, temperature=1)
    together, singly = (Positions.deal(slots=40, seed=0) for _ in range(2))
    together.play_out([agent, "random"], 0)
    singly.play_out([Player(agent, batched=False), "random"], 0)
    assert (together.state() == singly.state()).all()


def test_a_model_plays_as_an_opponent_without_torch(path):
    script = f"""
import sys, gymnasium, durak_env
env = gymnasium.make("durak_env/Durak-v0", opponents={str(path)!r})
_, info = env.reset(seed=0)
done = False
while not done:
    _, _, done, _, info = env.step(info["action_mask"].argmax())
print("torch" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr


def test_other_rules_are_refused_unless_allowed_and_then_it_says_so_once(path):
    rules = Rules(variant="perevodnoy")
    with pytest.raises(ModelError, match=r"variant='podkidnoy'.*strict=false"):
        DurakEnv(opponents=path, rules=rules)
    agent = durak_agents.load(f"{path}:strict=false")
    with pytest.warns(UserWarning, match="may play badly") as warned:
        moves = [agent.act(first_view(rules)) for _ in range(2)]
    assert len(warned) == 1 and moves[0] in first_view(rules).legal_moves()
    with pytest.raises(ModelError, match="deck=36, not deck=52"):
        agent.act(first_view(Rules(deck=52)))


def test_a_models_features_must_be_named_and_are_never_imported(tmp_path):
    code = tmp_path / "mine.py"
    code.write_text(
        f"open({str(tmp_path / 'ran')!r}, 'w').close()\n"
        "def sizes(fields): return fields['hand_sizes']\n"
        "def talon(fields): return fields['talon_size']\n"
    )
    path = tmp_path / "model.safetensors"
    random_model(features=f"{code}:sizes", feature_width=2).write(path)
    with pytest.raises(ModelError, match=r"mine\.py:sizes.*features="):
        durak_agents.load(path)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(ModelError, match="2 columns"):
        durak_agents.load(f"{path}:features={code}:talon")
    with pytest.warns(UserWarning, match="trained with the features"):
        durak_agents.load(path, features=lambda fields: fields["passed"])
    agent = durak_agents.load(f"{path}:features={code}:sizes")
    assert agent.act(first_view()) in first_view().legal_moves()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: data[:-100], "damaged"),
        (lambda data: b"", "damaged"),
        (lambda data: data[:-3] + bytes([data[-3] ^ 1]) + data[-2:], "checksum"),
        (lambda data: data.replace(b'"version":"1"', b'"version":"9"'), "version 9.*upgrade"),
        (lambda data: safetensors.numpy.save({"a": np.zeros(3)}), "not a durak-model"),
        (lambda data: json.dumps({"a": 1}).encode(), "damaged"),
    ],
)
def test_a_damaged_or_foreign_file_is_named(path, damage, words):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match=words) as raised:
        durak_agents.load(path)
    assert path.name in str(raised.value)


@pytest.mark.parametrize(
    "change",
    [{"layout": 2}, {"rules": []}, {"rules": [{"players": 99}]}, {"history": 3}, {"encoding": "x"}],
)
def test_a_description_that_does_not_fit_is_refused(path, change):
    weights, about = tensor_file.read(path, "durak-model", 1)
    tensor_file.write(path, "durak-model", 1, weights, about | change)
    with pytest.raises(ModelError):
        durak_agents.load(path)


def test_weights_that_are_missing_or_not_numbers_are_refused(path):
    model = random_model()
    without = {name: array for name, array in model.weights.items() if "judge" not in name}
    for weights in (without, {**model.weights, "move.0.bias": np.full(8, np.nan, np.float32)}):
        dataclasses.replace(model, weights=weights).write(path)
        with pytest.raises(ModelError, match="weights"):
            durak_agents.load(path)


def test_missing_models_zips_and_wrong_settings_name_the_remedy(path, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "ppo.zip").touch()
    for name, words in [("empty", "holds no model"), ("ppo.zip", "export_sb3"), ("x", "no model")]:
        with pytest.raises(ModelError, match=words):
            durak_agents.load(tmp_path / name)
    with pytest.raises(SettingError, match="temperature"):
        durak_agents.load(f"{path}:temprature=1")
    with pytest.raises(SettingError, match="temperature must be"):
        durak_agents.load(path, temperature=-1)
