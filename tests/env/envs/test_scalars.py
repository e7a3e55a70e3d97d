"""Scalars of other array libraries, as seeds and as actions."""

import importlib.util
import subprocess
import sys

import numpy as np
import pytest

import durak_env
from durak_env import DurakEnv, DurakVectorEnv, Game, GameBatch, IllegalMoveError, SettingError


def histories(scalar):
    """The opening and the first move of a game in each environment."""
    aec, table, gym = durak_env.env(), durak_env.parallel_env(), DurakEnv()
    vector, batch = DurakVectorEnv(2), GameBatch(size=2, seed=scalar(7))
    for each in (aec, table, gym, vector):
        each.reset(seed=scalar(7))
    first = int(aec.last()[0]["action_mask"].argmax())
    table.step(dict.fromkeys(table.agents, scalar(first)))
    aec.step(scalar(first))
    gym.step(scalar(int(gym.action_masks().argmax())))
    vector.step([scalar(action) for action in vector.action_masks().argmax(axis=1).tolist()])
    batch.step([scalar(action) for action in batch.reset().action_mask.argmax(axis=1).tolist()])
    game = Game(seed=scalar(7))
    game.play(game.rules.move(scalar(first)))
    sampled = game.view(0).sample_game(scalar(3))
    games = aec.game, table.game, gym.game, vector.game(1), batch.game(1), game, sampled
    return [game.to_dict() for game in games]


def check(scalar):
    assert histories(scalar) == histories(int)
    batch = GameBatch(size=2)
    batch.reset()
    for bad in (scalar(1.0), scalar(True), scalar([1]), scalar(-1)):
        with pytest.raises(SettingError, match="seed must be a whole number"):
            Game(seed=bad)
        with pytest.raises(IllegalMoveError):
            batch.step([scalar(0), bad])


def test_those_of_numpy_are_numbers():
    check(np.array)


def test_those_of_torch_are_numbers():
    check(pytest.importorskip("torch").tensor)


@pytest.mark.skipif(importlib.util.find_spec("jax") is None, reason="JAX is not installed")
def test_those_of_jax_are_numbers_and_a_key_is_not():
    # A process that has started JAX can no longer fork safely.
    code = (
        "import jax, pytest, runpy, sys, durak_env\n"
        "runpy.run_path(sys.argv[1])['check'](jax.numpy.array)\n"
        "pytest.raises(durak_env.SettingError, durak_env.Game, seed=jax.random.key(0))"
    )
    run = subprocess.run([sys.executable, "-c", code, __file__], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
