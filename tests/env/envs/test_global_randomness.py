import pickle
import random

import numpy as np
import pytest

from durak_env import DurakEnv, DurakVectorEnv, Game, GameBatch, env


def global_state():
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


@pytest.mark.parametrize("seed", [None, 0])
def test_no_global_random_state_is_touched(seed):
    before = global_state()
    Game(seed=seed).view(0).sample_game(seed)
    aec = env()
    aec.reset(seed=seed)
    aec.step(aec.last()[0]["action_mask"].argmax())
    for games in DurakEnv(), DurakVectorEnv(3):
        games.reset(seed=seed)
        games.step(games.action_masks().argmax(axis=-1))
    batch = GameBatch(size=3, seed=seed)
    batch.step(batch.reset().action_mask.argmax(axis=1))
    assert global_state() == before
