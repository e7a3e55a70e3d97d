"""Next-step autoreset and step limits, against Gymnasium's own vectoriser and its wrappers."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from durak_env import DurakVectorEnv, Rules, RulesError, SettingError
from tests.env.playing import ONE_CARD_EACH, any_legal, cards_shed, hand_size_feature, moves_in

ID = "durak_env/Durak-v0"
SHORT = Rules(players=3, deck=12, hand_size=3, variant="perevodnoy", max_bouts=5)


def next_step(size=6, **settings):
    return gymnasium.make_vec(ID, size, **{"rules": SHORT} | settings)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(
    "settings",
    [
        {"rules": SHORT},
        {
            "rules": SHORT,
            "max_episode_steps": 3,
            "features": hand_size_feature,
            "reward": cards_shed,
        },
        {"rules": ONE_CARD_EACH, "max_episode_steps": 1},
    ],
    ids=["plain", "limited", "tiny"],
)
def test_the_first_game_is_that_of_gymnasiums_own_vectoriser(mode, settings):
    games = gymnasium.make_vec(ID, 4, autoreset_mode=mode, **settings)
    own = gymnasium.make_vec(ID, 1, "sync", {"autoreset_mode": mode}, **settings)
    assert games.metadata["autoreset_mode"] == games.autoreset_mode == mode
    (_, info), _, rng, ended = games.reset(seed=3), own.reset(seed=3), np.random.default_rng(0), 0
    for _ in range(60):
        actions = any_legal(info["action_mask"], rng)
        (*arrays, info), (*expected, own_info) = games.step(actions), own.step(actions[:1])
        np.testing.assert_equal([array[:1] for array in arrays], expected)
        legal = moves_in(own_info["action_mask"][0], games.rules)
        assert moves_in(info["action_mask"][0], games.rules) == (legal or {"pass"})
        assert info["seat"][0] == own_info["seat"][0]
        assert np.array_equal(
            games.state_layout.split(games.state())["seat"].argmax(1), info["seat"]
        )
        if mode == AutoresetMode.NEXT_STEP:
            assert info["result"][0] == own_info["result"][0]
        ended += arrays[2][0] | arrays[3][0]
    assert ended > 5
    assert DurakVectorEnv.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP


@pytest.mark.parametrize("on_illegal", ["raise", "forfeit"])
def test_the_action_after_the_end_is_ignored_also_by_a_copy(on_illegal):
    games = next_step(rules=Rules(), max_episode_steps=1, on_illegal=on_illegal)
    games.reset(seed=0)
    assert games.step(games.action_masks().argmax(axis=1))[3].all()
    twin, show = pickle.loads(pickle.dumps(games)), np.full(6, games.rules.action("show"))
    step = games.step(show)
    assert not np.any(step[1:4])
    np.testing.assert_equal(twin.step(show), step)


def test_a_reset_forgets_the_games_that_had_ended_and_the_steps_counted():
    games = next_step(rules=Rules(), max_episode_steps=2)
    for steps in (2, 1, 2):
        games.reset(seed=0)
        cut = [games.step(games.action_masks().argmax(axis=1))[3].all() for _ in range(steps)]
        assert cut == [False, True][:steps]


def test_episode_statistics_count_every_move_of_every_game():
    games = wrappers.RecordEpisodeStatistics(next_step(reward=cards_shed))
    _, info = games.reset(seed=0)
    moves, returns, ended = np.zeros(6), np.zeros(6), np.zeros(6, bool)
    for _ in range(60):
        _, rewards, terminated, truncated, info = games.step(info["action_mask"].argmax(axis=1))
        moves, returns, ended = moves + ~ended, returns + rewards, terminated | truncated
        for i in np.flatnonzero(ended):
            assert (info["episode"]["l"][i], info["episode"]["r"][i]) == (moves[i], returns[i])
            moves[i] = returns[i] = 0
    assert games.episode_count > 18


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.NormalizeObservation,
        wrappers.FlattenObservation,
        lambda games: wrappers.RescaleObservation(
            wrappers.DtypeObservation(games, np.float32), np.float32(-1), np.float32(1)
        ),
    ],
)
def test_observation_wrappers_play_through_the_ends_of_games(wrap):
    games, ended = wrap(next_step()), 0
    _, info = games.reset(seed=0)
    for _ in range(30):
        observations, _, terminated, _, info = games.step(info["action_mask"].argmax(axis=1))
        assert observations.shape == games.observation_space.shape
        ended += terminated.sum()
    assert ended


def test_numpy_to_torch_plays_through_the_ends_of_games():
    torch = pytest.importorskip("torch")
    pytest.importorskip("array_api_compat")
    games, ended = wrappers.NumpyToTorch(next_step()), 0
    _, info = games.reset(seed=0)
    for _ in range(30):
        logits = torch.zeros(info["action_mask"].shape).masked_fill(
            info["action_mask"] == 0, -np.inf
        )
        *_, terminated, _, info = games.step(torch.distributions.Categorical(logits=logits).mode)
        ended += terminated.sum()
    assert ended


@pytest.mark.parametrize(
    ("setting", "error", "words"),
    [
        ({"autoreset_mode": AutoresetMode.DISABLED}, SettingError, "SameStep, NextStep"),
        ({"max_episode_steps": 0}, SettingError, "max_episode_steps"),
        ({"players": 99}, RulesError, "players"),
    ],
)
def test_a_failed_constructor_gives_one_error_and_what_it_leaves_can_be_closed(
    setting, error, words
):
    half_built = DurakVectorEnv.__new__(DurakVectorEnv)
    with pytest.raises(error, match=words):
        half_built.__init__(2, **setting)
    half_built.close()  # as Gymnasium before 1.4 does when the object is collected
    assert half_built.closed
