"""The libraries' own checks. Any warning fails them, as it does every test here."""

import warnings

import gymnasium
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env

from durak_env import DurakAECEnv, DurakEnv, DurakParallelEnv, DurakVectorEnv, env, parallel_env
from tests.env.playing import ONE_CARD_EACH, cards_shed, hand_size_feature

# These modules import PettingZoo's own games in a way that it has deprecated.
with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from pettingzoo.test import (
        api_test,
        parallel_api_test,
        parallel_seed_test,
        render_test,
        seed_test,
    )
    from pettingzoo.test.state_test import test_state as check_state
    from pettingzoo.test.state_test import test_state_space as check_state_space

ID = "durak_env/Durak-v0"

SETTINGS = pytest.mark.parametrize(
    "settings",
    [
        {},
        {"players": 6, "skip_forced": False},
        {"players": 3, "variant": "perevodnoy", "show_trump": True, "max_bouts": 3},
        {"history": 4, "features": hand_size_feature, "reward": cards_shed},
        {"rules": ONE_CARD_EACH},
    ],
    ids=["default", "six", "truncating", "research", "tiny"],
)


@SETTINGS
def test_pettingzoo_accepts_the_api(settings):
    api_test(env(**settings), num_cycles=300)


@SETTINGS
def test_pettingzoo_accepts_the_seeding(settings):
    seed_test(lambda: env(**settings), num_cycles=200)


@SETTINGS
def test_pettingzoo_accepts_the_parallel_api_and_its_seeding(settings):
    parallel_api_test(parallel_env(**settings), num_cycles=1000)
    # This check ignores the masks.
    parallel_seed_test(lambda: parallel_env(on_illegal="forfeit", **settings), num_cycles=200)


def test_pettingzoo_accepts_the_rendering():
    render_test(env)


@SETTINGS
def test_pettingzoo_accepts_the_state(settings):
    check_state_space(env(**settings))
    check_state(env(on_illegal="forfeit", **settings), num_cycles=50)


@SETTINGS
def test_gymnasium_accepts_the_environment(settings):
    check_env(gymnasium.make(ID, on_illegal="forfeit", **settings).unwrapped)


@SETTINGS
def test_stable_baselines_accepts_the_environment(settings):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(gymnasium.make(ID, on_illegal="forfeit", opponents="greedy", **settings))


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="the registry came with 1.27")
def test_pettingzoos_registry_makes_the_aec_and_the_parallel_environment():
    aec = pettingzoo.make("aec", ID, players=3)
    assert isinstance(aec, DurakAECEnv)
    assert aec.rules.players == 3
    assert isinstance(pettingzoo.make("parallel", ID), DurakParallelEnv)


def test_gymnasiums_registry_makes_the_single_and_the_native_vector_environment():
    single, vector = gymnasium.make(ID, players=3), gymnasium.make_vec(ID, 4, players=3)
    assert isinstance(single.unwrapped, DurakEnv)
    assert isinstance(vector, DurakVectorEnv)
    assert vector.single_observation_space == single.observation_space
    assert vector.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.NEXT_STEP
