import copy
import pickle
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import vector as wrappers

from durak_env import DurakEnv, DurakVectorEnv, Game, IllegalMoveError, ResetNeededError, Rules
from tests.env.playing import ONE_CARD_EACH, any_legal, cards_shed, hand_size_feature

ID = "durak_env/Durak-v0"
SHORT = Rules(players=3, deck=12, hand_size=3, variant="perevodnoy", max_bouts=5)


class Moody:
    def reset(self, seed):
        self.rng = random.Random(seed)

    def act(self, view):
        return self.rng.choice(view.legal_moves())


def started(size, **settings):
    games = DurakVectorEnv(size, autoreset_mode="SameStep", **{"rules": SHORT} | settings)
    games.reset(seed=3)
    return games


def run(games, steps, first=None):
    """What the `first` games give when each plays its lowest legal action."""
    given = []
    for _ in range(steps):
        *arrays, info = games.step(games.action_masks().argmax(axis=1))
        given.append([array[:first].tolist() for array in (*arrays, info["seat"])])
    return given


@pytest.mark.parametrize(
    "settings",
    [
        {"rules": SHORT},
        {"rules": SHORT, "opponents": [Moody(), "greedy", "random"], "skip_forced": False},
        {"rules": SHORT, "history": 2, "features": hand_size_feature, "reward": cards_shed},
        {"rules": ONE_CARD_EACH},
    ],
    ids=["plain", "pool", "research", "tiny"],
)
def test_the_first_game_is_the_single_environment_restarting_in_the_same_step(settings):
    games, gym = (
        DurakVectorEnv(4, autoreset_mode="SameStep", **settings),
        DurakEnv(**copy.deepcopy(settings)),
    )
    rng = np.random.default_rng(0)
    (observations, infos), (observation, info) = games.reset(seed=3), gym.reset(seed=3)
    episodes = 0
    while episodes < 15:
        assert games.observation_space.contains(observations)
        assert np.array_equal(observations[0], observation)
        assert np.array_equal(infos["action_mask"][0], info["action_mask"])
        assert infos["seat"][0] == info["seat"]
        assert infos["action_mask"].any(axis=1).all()
        actions = any_legal(infos["action_mask"], rng)
        observations, *results, infos = games.step(actions)
        observation, *result, info = gym.step(actions[0])
        assert [values[0] for values in results] == result
        ended = results[1] | results[2]
        assert np.array_equal(infos.get("_final_obs", [False] * 4), ended)
        if ended[0]:
            assert np.array_equal(infos["final_obs"][0], observation)
            assert [infos["final_info"][name][0] for name in ("seat", "result")] == [
                info["seat"],
                info["result"],
            ]
            observation, info = gym.reset()
            episodes += 1


@pytest.mark.parametrize("opponents", ["random", Moody(), ["greedy", Moody(), "random"]])
def test_a_game_does_not_depend_on_the_number_of_games(opponents):
    few, many = started(3, opponents=opponents), started(11, opponents=copy.deepcopy(opponents))
    assert many.game(9).rewound().hands == Game(SHORT, 3, slot=9).hands
    assert run(few, 40) == run(many, 40, first=3)


def test_environments_that_were_given_one_stateful_opponent_do_not_disturb_each_other():
    # As with a training and an evaluation environment.
    opponent = Moody()
    first, second = started(3, opponents=opponent), started(3, opponents=opponent)
    alone = run(started(3, opponents=Moody()), 20)
    assert run(first, 20) == run(second, 20) == alone


def test_seats_are_spread_evenly_over_the_games():
    _, info = DurakVectorEnv(3000, players=3).reset(seed=0)
    assert np.bincount(info["seat"]) == pytest.approx([1000] * 3, abs=110)


@pytest.mark.parametrize("bad", [SHORT.action("show"), SHORT.num_actions, -1, 0.5])
def test_one_bad_action_names_its_game_and_steps_none(bad):
    games = started(4)
    actions = games.action_masks().argmax(axis=1).tolist()
    with pytest.raises(IllegalMoveError, match="game 2"):
        games.step([*actions[:2], bad, actions[3]])
    assert run(games, 10) == run(started(4), 10)


def test_an_illegal_action_can_forfeit_its_own_game_alone():
    games = started(3, rules=Rules(), on_illegal="forfeit")
    actions = games.action_masks().argmax(axis=1)
    actions[1] = games.rules.action("show")
    _, rewards, terminated, _, _ = games.step(actions)
    assert (rewards.tolist(), terminated.tolist()) == ([0, -1, 0], [False, True, False])


def test_a_step_before_reset_asks_for_one():
    with pytest.raises(ResetNeededError, match="reset"):
        DurakVectorEnv(2).step([0, 0])


def test_every_game_can_start_from_one_position_and_then_goes_on_to_deals():
    game = Game.from_position(hands=["7H 7D", "6C 6D"], trump="S")
    games = DurakVectorEnv(3, opponents="greedy", autoreset_mode="SameStep")
    observations, _ = games.reset(seed=0, options={"game": game})
    assert (observations == game.view(0).observation()).all()
    assert run(games, 2)[-1][1] == [1, 1, 1]
    assert games.game(2).rewound().hands == Game(seed=0, slot=2, episode=1).hands


@pytest.mark.parametrize(
    "clone",
    [copy.copy, copy.deepcopy, lambda games: pickle.loads(pickle.dumps(games))],
    ids=["copy", "deepcopy", "pickle"],
)
def test_a_copy_goes_on_as_the_original_would(clone):
    games = started(6, opponents=["random", Moody()], reward=cards_shed)
    run(games, 9)
    assert run(clone(games), 20) == run(games, 20)


@pytest.mark.skipif(
    tuple(map(int, gymnasium.__version__.split(".")[:2])) < (1, 4),
    reason="before 1.4 the wrapper counts right only under next-step autoreset",
)
def test_gymnasiums_vector_wrappers_record_whole_episodes():
    games = gymnasium.make_vec(ID, 8, rules=SHORT, autoreset_mode="SameStep")
    games = wrappers.DictInfoToList(wrappers.RecordEpisodeStatistics(games))
    _, infos = games.reset(seed=0)
    lengths, episodes = np.zeros(8), 0
    for _ in range(40):
        actions = np.array([info["action_mask"].argmax() for info in infos])
        _, rewards, terminated, truncated, infos = games.step(actions)
        lengths += 1
        for i in np.flatnonzero(terminated | truncated):
            assert (infos[i]["episode"]["r"], infos[i]["episode"]["l"]) == (rewards[i], lengths[i])
            assert infos[i]["final_info"]["result"] == rewards[i]
            lengths[i], episodes = 0, episodes + 1
    assert episodes > 8


def test_the_action_space_samples_from_the_masks():
    games = started(4)
    masks = games.action_masks()
    assert masks[range(4), games.action_space.sample(tuple(masks))].all()


def test_gymnasiums_own_vectoriser_carries_the_masks():
    games = gymnasium.make_vec(ID, 3, vectorization_mode="sync", rules=SHORT, opponents="greedy")
    _, info = games.reset(seed=0)
    ended = 0
    for _ in range(30):
        *_, terminated, truncated, info = games.step(info["action_mask"].argmax(axis=1))
        ended += (terminated | truncated).sum()
    assert ended >= 3


@pytest.mark.parametrize("rules", [SHORT, ONE_CARD_EACH], ids=["short", "tiny"])
def test_the_state_is_the_learners_observation_and_the_hidden_cards(rules):
    games = DurakVectorEnv(8, rules=rules)
    with pytest.raises(ResetNeededError, match="reset"):
        games.state()
    observations, info = games.reset(seed=3)
    for _ in range(10):
        states = games.state()
        assert np.array_equal(states[:, : games.layout.size], observations)
        for i, seat in enumerate(info["seat"]):
            game, state = games.game(i), games.state_layout.decode(states[i])
            assert (state["seat"], state["talon_order"]) == (seat, game.talon)
            assert state["other_hands"] == game.hands[seat + 1 :] + game.hands[:seat]
        observations, *_, info = games.step(info["action_mask"].argmax(axis=1))
