import copy
import functools
import pickle

import gymnasium
import numpy as np
import pytest

import durak_env
from durak_env import (
    DurakVectorEnv,
    Game,
    IllegalMoveError,
    PositionError,
    ResetNeededError,
    Rules,
    SettingError,
)
from tests.env.playing import any_legal, cards_shed, hand_size_feature

vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
maskable = pytest.importorskip("sb3_contrib.common.maskable.utils")

SHORT = Rules(players=3, deck=12, hand_size=3, max_bouts=4)


def started(**settings):
    games = durak_env.DurakVecEnv(5, seed=2, rules=SHORT, **settings)
    games.reset()
    return games


def run(games, steps):
    return [
        [array.tolist() for array in games.step(games.action_masks().argmax(axis=1))[:3]]
        for _ in range(steps)
    ]


@pytest.mark.parametrize("settings", [{}, {"features": hand_size_feature, "reward": cards_shed}])
def test_it_plays_the_vector_environments_games_in_sb3s_terms(settings):
    games = durak_env.DurakVecEnv(5, seed=2, rules=SHORT, **settings)
    same, rng, cut_off = (
        DurakVectorEnv(5, rules=SHORT, autoreset_mode="SameStep", **settings),
        np.random.default_rng(0),
        set(),
    )
    assert np.array_equal(games.reset(), same.reset(seed=2)[0])
    for _ in range(60):
        actions = any_legal(maskable.get_action_masks(games), rng)
        observations, rewards, dones, infos = games.step(actions)
        *expected, terminated, truncated, info = same.step(actions)
        assert np.array_equal(observations, expected[0])
        assert np.array_equal(rewards, expected[1])
        assert dones.tolist() == (terminated | truncated).tolist() == list(map(bool, infos))
        for i in np.flatnonzero(dones):
            assert np.array_equal(infos[i]["terminal_observation"], info["final_obs"][i])
            assert infos[i]["TimeLimit.truncated"] == truncated[i]
            assert infos[i]["result"] == info["final_info"]["result"][i]
            cut_off.add(infos[i]["TimeLimit.truncated"])
    assert cut_off == {True, False}


def test_a_seed_and_options_serve_one_reset():
    games = started()
    games.reset()
    assert games.game(1).rewound().hands == Game(SHORT, 2, slot=1, episode=1).hands
    given = Game(SHORT, 99)
    games.set_options({"game": given})
    games.reset()
    assert games.game(4).rewound().hands == given.hands
    games.seed(2)
    games.reset()
    assert run(games, 10) == run(started(), 10)


def test_masks_and_episodes_pass_through_sb3s_wrappers():
    games = vec_env.VecMonitor(started(opponents="greedy", features=hand_size_feature))
    games = vec_env.VecCheckNan(vec_env.VecFrameStack(vec_env.VecNormalize(games), 2))
    games.reset()
    assert maskable.is_masking_supported(games)
    assert not games.has_attr("no_such_thing")
    ended = []
    for _ in range(30):
        observations, _, _, infos = games.step(maskable.get_action_masks(games).argmax(axis=1))
        ended += [info for info in infos if "episode" in info]
    assert len(ended) > 5
    assert all(info["episode"]["r"] == info["result"] for info in ended)
    assert all(info["terminal_observation"].shape == observations[0].shape for info in ended)


def test_masks_can_be_asked_of_some_games():
    games = started()
    assert np.array_equal(
        games.env_method("action_masks", indices=[3, 1]), games.action_masks()[[3, 1]]
    )


def test_a_bad_action_or_order_of_calls_is_named_and_changes_nothing():
    with pytest.raises(ResetNeededError, match="reset"):
        durak_env.DurakVecEnv(2).step(np.zeros(2, int))
    games = started()
    with pytest.raises(IllegalMoveError, match="game 0"):
        games.step(np.full(5, SHORT.action("show")))
    with pytest.raises(ResetNeededError, match="step_async"):
        games.step_wait()
    assert run(games, 10) == run(started(), 10)


@pytest.mark.parametrize(
    "clone",
    [copy.copy, copy.deepcopy, lambda games: pickle.loads(pickle.dumps(games))],
    ids=["copy", "deepcopy", "pickle"],
)
def test_a_copy_goes_on_as_the_original_would(clone):
    games = started()
    run(games, 7)
    assert run(clone(games), 20) == run(games, 20)


def test_each_environment_starts_from_its_own_options():
    games = started()
    given = [Game(SHORT, seed) for seed in (10, 11, 12, 13)]
    assert len({game.to_play for game in given}) > 1
    games.set_options([{}, *({"game": game} for game in given)])
    observations = games.reset()
    assert games.game(0).rewound().hands == Game(SHORT, 2, episode=1).hands
    for i, game in enumerate(given, start=1):
        assert np.array_equal(observations[i], game.view(game.to_play).observation())
        assert games.reset_infos[i]["seat"] == game.to_play
    games.set_options([{"game": given[0]}] * 2)
    with pytest.raises(PositionError, match="2 games for 5 environments"):
        games.reset()


def test_reset_infos_are_those_of_sb3s_own_vectoriser_also_after_a_game_has_ended():
    games, own = started(), vec_env.DummyVecEnv([lambda: durak_env.DurakEnv(rules=SHORT)])
    own.seed(2)
    own.reset()
    seats = set()
    for _ in range(30):
        np.testing.assert_equal(games.reset_infos[0], own.reset_infos[0])
        seats.add(games.reset_infos[0]["seat"])
        actions = games.action_masks().argmax(axis=1)
        games.step(actions)
        own.step(actions[:1])
    assert seats == {0, 1, 2}


def test_a_step_limit_truncates_and_another_autoreset_mode_is_refused():
    games = durak_env.DurakVecEnv(2, max_episode_steps=1)
    games.reset()
    infos = games.step(games.action_masks().argmax(axis=1))[3]
    assert [info["TimeLimit.truncated"] for info in infos] == [True, True]
    with pytest.raises(SettingError, match="leave out autoreset_mode"):
        durak_env.DurakVecEnv(2, autoreset_mode="NextStep")


def test_copies_of_a_new_unseeded_batch_deal_their_own_games():
    new = durak_env.DurakVecEnv(2)
    assert len({copy.deepcopy(new).reset().tobytes() for _ in range(4)}) == 4
    new.seed(5)
    assert len({copy.deepcopy(new).reset().tobytes() for _ in range(4)}) == 1


def test_a_worker_that_has_not_imported_the_package_finds_the_long_id():
    make = functools.partial(gymnasium.make, "durak_env:durak_env/Durak-v0")
    games = vec_env.SubprocVecEnv([make], start_method="spawn")
    try:
        games.seed(4)
        assert np.array_equal(games.reset()[0], make().reset(seed=4)[0])
    finally:
        games.close()
