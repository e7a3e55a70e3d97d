"""Users' own features and shaped rewards, in every environment."""

import itertools

import numpy as np
import pytest
from gymnasium.wrappers import RescaleObservation

from durak_env import DurakEnv, DurakVectorEnv, Game, GameBatch, Layout, Rules, SettingError, env
from tests.env.playing import any_legal, cards_shed, hand_size_feature

RULES = Rules(players=3, deck=16, hand_size=3)
LAYOUT = Layout(RULES)


def aec_seat(**settings):
    aec, rng = env(RULES, **settings), np.random.default_rng(0)
    aec.reset(seed=0)
    for agent in aec.agent_iter():
        seen, reward, over, _, _ = aec.last()
        assert aec.observation_space(agent).contains(seen)
        if agent == "player_1":
            yield seen["observation"], reward
        aec.step(None if over else any_legal(seen["action_mask"], rng))


def batch_seat(**settings):
    batch, rng = GameBatch(RULES, 4, 0, **settings), np.random.default_rng(0)
    out = batch.reset()
    while not out.terminated[2]:
        if out.to_play[2] == 1:
            yield out.observation[2], out.rewards[2, 1]
        else:
            assert out.rewards[2, 1] == 0
        out = batch.step(any_legal(out.action_mask, rng))
    yield batch.final_observations()[out.terminated[:2].sum(), 1], out.rewards[2, 1]


def single_seat(**settings):
    gym, rng = DurakEnv(rules=RULES, **settings), np.random.default_rng(0)
    observation, over = gym.reset(seed=0)[0], False
    yield observation, 0
    while not over:
        observation, reward, over, _, _ = gym.step(any_legal(gym.action_masks(), rng))
        assert gym.observation_space.contains(observation)
        yield observation, reward


def vector_seat(**settings):
    games, rng = (
        DurakVectorEnv(4, rules=RULES, autoreset_mode="SameStep", **settings),
        np.random.default_rng(0),
    )
    observations, over = games.reset(seed=0)[0], [False] * 4
    yield observations[2], 0
    while not over[2]:
        observations, rewards, over, _, info = games.step(any_legal(games.action_masks(), rng))
        yield info["final_obs"][2] if over[2] else observations[2], rewards[2]


def bounded(*bounds):
    def talon(fields):
        return fields["talon_size"]

    talon.bounds = bounds
    return talon


# Each gives what one seat sees and earns, at each of its decisions and at the end of a game.
everywhere = pytest.mark.parametrize("seat", [aec_seat, batch_seat, single_seat, vector_seat])


@everywhere
def test_features_follow_the_plain_observation(seat):
    steps = list(zip(seat(), seat(features=hand_size_feature), strict=True))
    assert len(steps) > 2
    for (plain, _), (extended, _) in steps:
        fields = LAYOUT.decode(plain)
        assert (plain.dtype, extended.dtype) == (np.int8, np.float32)
        assert extended.tolist() == [*plain, len(fields["hand"]) / 2, -fields["talon_size"]]


@everywhere
def test_a_shaped_reward_spans_one_decision_of_a_seat_to_its_next(seat):
    observations, results = zip(*seat(), strict=True)
    sizes = np.array([len(LAYOUT.decode(observation)["hand"]) for observation in observations])
    shed = -np.diff(sizes, prepend=sizes[0])
    assert shed.any()
    assert [reward for _, reward in seat(reward=cards_shed)] == (results + shed).tolist()


def test_the_true_result_is_reported_beside_a_shaped_reward():
    gym = DurakEnv(reward=lambda before, after, results: results + 100, on_illegal="forfeit")
    gym.reset(seed=0)
    _, reward, _, _, info = gym.step(gym.rules.action("show"))
    assert (reward, info["result"]) == (99, -1)


def test_shaping_does_not_reach_across_the_restart_of_a_game():
    def cards_discarded(before, after, results):
        return after["discards"].sum(axis=1) - before["discards"].sum(axis=1)

    batch = GameBatch(RULES, 16, 0, reward=cards_discarded)
    games = DurakVectorEnv(16, rules=RULES, reward=cards_discarded)
    out, _ = batch.reset(), games.reset(seed=0)
    for _ in range(100):
        out = batch.step(out.action_mask.argmax(axis=1))
        assert out.rewards.min() >= -1
        assert games.step(games.action_masks().argmax(axis=1))[1].min() >= 0
    assert batch.episodes.sum() >= 16


@everywhere
@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"features": "mine.py:f"}, "must be a function"),
        ({"features": lambda fields: None}, "returned None"),
        ({"features": lambda fields: fields["hand"].T}, "one row for each"),
        ({"features": lambda fields: np.stack([fields["room"]] * 3)}, "one row for each"),
        ({"features": lambda fields: np.stack([fields["room"]] * 2)}, "one row for each"),
        ({"features": bounded(0, 3)}, "7 in column 0, outside its bounds of 0 to 3"),
        ({"features": bounded(9, 0)}, r"must be \(low, high\)"),
        ({"features": bounded([0, 0], 9)}, "each of its 1 columns"),
        ({"features": lambda fields: fields["hand"].sum()}, "one row for each"),
        ({"features": lambda fields: fields["room"] * np.nan}, "NaN"),
        ({"features": lambda fields: fields}, "array of numbers"),
        ({"features": lambda fields: fields["hand"][:, : fields["talon_size"][0] + 1]}, "columns"),
        ({"reward": 1.0}, "must be a function"),
        ({"reward": lambda before, after, results: results[:, None]}, "one number for each"),
        ({"reward": lambda before, after, results: results + np.inf}, "infinity"),
    ],
)
def test_a_faulty_function_is_named(seat, setting, cause):
    with pytest.raises(SettingError, match=f"{next(iter(setting))}.*{cause}"):
        list(seat(**setting))


@everywhere
def test_a_function_cannot_write_into_the_observation(seat):
    with pytest.raises(ValueError, match="read-only"):
        list(seat(features=lambda fields: fields["hand"].fill(0)))


@everywhere
def test_arithmetic_on_the_fields_does_not_wrap(seat):
    steps = list(
        seat(
            features=lambda fields: fields["talon_size"] * 100,
            reward=lambda before, after, result: before["talon_size"] * 60 + after["room"] ** 5,
        )
    )
    fields = [LAYOUT.decode(observation) for observation, _ in steps]
    assert fields[0]["talon_size"] * 60 > 127
    assert [seen[-1] for seen, _ in steps] == [now["talon_size"] * 100 for now in fields]
    assert [reward for _, reward in steps[1:]] == [
        before["talon_size"] * 60 + after["room"] ** 5
        for before, after in itertools.pairwise(fields)
    ]


def test_features_that_mix_the_games_of_a_batch_are_warned_of_and_noisy_ones_are_not():
    def shuffled(fields):
        return np.stack([fields["talon_size"], fields["room"]]).reshape(-1, 2)

    with pytest.raises(SettingError, match="mixes games"):
        GameBatch(features=shuffled)
    rng = np.random.default_rng(0)
    GameBatch(features=lambda fields: rng.random(len(fields["room"])))


def test_features_are_rescaled_by_their_declared_bounds_and_refused_without_any():
    gym = RescaleObservation(DurakEnv(features=bounded(0, 32)), np.float32(0), np.float32(1))
    assert gym.reset(seed=0, options={"game": Game(seed=0)})[0][-1] == 24 / 32
    unbounded = DurakEnv(features=lambda fields: fields["talon_size"])
    assert unbounded.observation_space.high[-1] == np.inf
    with pytest.raises((ValueError, AssertionError)):  # Which one depends on Gymnasium's release.
        RescaleObservation(unbounded, np.float32(0), np.float32(1))
