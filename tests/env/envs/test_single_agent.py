import copy
import pickle
import random

import gymnasium
import numpy as np
import pytest

from durak_env import (
    AgentError,
    DurakEnv,
    DurakError,
    Game,
    IllegalMoveError,
    ResetNeededError,
    Rules,
)
from tests.env.oracle_observation import expected_observation, plain
from tests.env.playing import (
    ONE_CARD_EACH,
    any_legal,
    cards_shed,
    moves_in,
    oracle_of,
    play_on,
    random_rules,
)


def finish(gym, seed=0, steps=10**6):
    """Play on at random; return all that each step gave."""
    rng, given = np.random.default_rng(seed), []
    for _ in range(steps):
        observation, reward, *flags, info = gym.step(any_legal(gym.action_masks(), rng))
        given.append((observation.tobytes(), reward, *flags, info["seat"], info["result"]))
        if any(flags):
            break
    return given


def started(seed=0, **settings):
    gym = DurakEnv(**settings)
    gym.reset(seed=seed)
    return gym


class Recorder:
    """Plays its first legal move, and notes where it sat."""

    def __init__(self):
        self.seats = set()

    def act(self, view):
        self.seats.add(view.seat)
        return str(view.legal_moves()[0])


class Loyal:
    """Has a random stream of its own, and insists on staying in one seat for a whole game."""

    def reset(self, seed):
        self.rng, self.seat = random.Random(seed), None

    def act(self, view):
        assert self.seat in (None, view.seat)
        self.seat = view.seat
        return self.rng.choice(view.legal_moves())


@pytest.mark.parametrize("skip_forced", [True, False])
def test_the_learner_sees_and_scores_what_the_oracle_says(skip_forced):
    rng = np.random.default_rng(0)
    for seed in range(40):
        rules = random_rules(random.Random(seed))
        gym = DurakEnv(rules=rules, history=2, skip_forced=skip_forced, opponents="greedy")
        observation, info = gym.reset(seed=seed)
        assert gym.game.rewound().to_dict() == Game(rules, seed).to_dict()
        seat, flags = info["seat"], ()
        while not any(flags):
            view = gym.view()
            assert np.array_equal(observation, view.observation(2))
            assert np.array_equal(info["action_mask"], gym.action_masks())
            assert moves_in(info["action_mask"], rules) == (
                set(plain(view.legal_moves())) or {"pass"}
            )
            observation, reward, *flags, info = gym.step(any_legal(info["action_mask"], rng))
            assert any(flags) or reward == 0
        oracle = oracle_of(gym.game)
        assert flags == [not oracle.truncated, oracle.truncated]
        assert reward == info["result"] == pytest.approx(oracle.rewards()[seat])
        assert plain(gym.layout.decode(observation)) == expected_observation(oracle, seat, 2)


def test_the_seat_follows_from_the_seed_and_moves_on_with_each_game():
    gym = DurakEnv(players=3)
    firsts = [gym.reset(seed=seed)[1]["seat"] for seed in range(30)]
    assert set(firsts) == {0, 1, 2}
    assert [gym.reset(seed=seed)[1]["seat"] for seed in range(30)] == firsts
    assert [gym.reset()[1]["seat"] for _ in range(4)] == [(firsts[-1] + k) % 3 for k in range(1, 5)]


def test_a_game_that_outgrows_its_log_keeps_its_whole_history():
    gym = DurakEnv(opponents="greedy", players=8, deck=52, skip_forced=False)
    longest = 0
    for seed in range(5):
        observation, _ = gym.reset(seed=seed)
        over = False
        while not over:
            observation, _, terminated, truncated, _ = gym.step(gym.action_masks().nonzero()[0][-1])
            over = terminated or truncated
        game = Game.from_dict(gym.game.to_dict())
        assert game.is_over and np.array_equal(game.view(gym.seat).observation(), observation)
        longest = max(longest, gym._batch.slots.lengths[0])
    assert longest > 128


def test_a_pinned_seat_stays():
    gym = started(players=3, seat=2)
    assert {gym.reset()[1]["seat"] for _ in range(10)} == {2}


@pytest.mark.parametrize(
    "rules", [ONE_CARD_EACH, Rules(players=4, deck=4, suits=1, hand_size=1)], ids=str
)
@pytest.mark.parametrize("skip_forced", [True, False])
def test_a_reset_never_finishes_a_game_and_its_result_is_still_paid(rules, skip_forced):
    gym = started(rules=rules, skip_forced=skip_forced)
    for episode in range(1, 40):
        _, info = gym.reset()
        assert info["action_mask"].any()
        twin, steps = copy.deepcopy(gym), finish(gym)
        assert finish(twin) == steps
        assert gym.game.rewound().hands == Game(rules, 0, episode=episode).hands
        assert steps[-1][1] == pytest.approx(oracle_of(gym.game).rewards()[info["seat"]])


def test_a_list_of_opponents_sits_clockwise_from_the_learner():
    for seed in range(6):
        opponents = [Recorder(), Recorder()]
        gym = started(seed, players=3, opponents=opponents)
        finish(gym)
        assert [o.seats for o in opponents] == [{(gym.seat + 1) % 3}, {(gym.seat + 2) % 3}]


def test_a_longer_list_is_a_pool_that_all_play_from():
    pool = [Recorder(), Recorder(), Recorder()]
    gym = started(opponents=[*pool, "greedy"], seat=0)
    for _ in range(20):
        gym.reset()
        finish(gym, steps=5)
    assert [opponent.seats for opponent in pool] == [{1}] * 3


@pytest.mark.parametrize(
    "opponents", ["random", Loyal(), [Loyal()] * 3, ("greedy", Loyal(), "random")]
)
def test_a_seed_repeats_the_opponents_play_whatever_came_before(opponents):
    gym = started(5, players=4, opponents=opponents)
    first = finish(gym)
    gym.reset(seed=6)
    assert finish(gym) != first
    gym.reset(seed=5)
    assert finish(gym) == first


def test_an_opponent_may_decline_the_rules():
    class TwoHanded(Recorder):
        def check(self, rules):
            if rules.players != 2:
                raise AgentError("two players only")

    assert finish(started(opponents=TwoHanded()))
    with pytest.raises(AgentError, match="two players only"):
        DurakEnv(players=3, opponents=TwoHanded())


class Cheat:
    def __init__(self, answer):
        self.answer = answer

    def act(self, view):
        return self.answer


class BatchCheat(Cheat):
    def act_batch(self, views):
        return self.answer


@pytest.mark.parametrize(
    "opponent",
    [
        Cheat("show"),
        Cheat(None),
        Cheat(3),
        Cheat("fold"),
        BatchCheat([108]),
        BatchCheat([999]),
        BatchCheat([]),
        BatchCheat(None),
    ],
)
@pytest.mark.parametrize("on_illegal", ["raise", "forfeit"])
def test_an_opponent_that_gives_no_legal_move_is_named(opponent, on_illegal):
    gym = DurakEnv(opponents=opponent, seat=1, first_attacker=0, on_illegal=on_illegal)
    with pytest.raises(AgentError, match=type(opponent).__name__):
        gym.reset(seed=0)
    with pytest.raises(ResetNeededError):
        gym.step(0)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"opponents": "gredy"}, "did you mean 'greedy'"),
        ({"opponents": []}, "number of opponents"),
        ({"opponents": Recorder}, "pass an instance"),
        ({"opponents": [None]}, "not an agent"),
        ({"opponent": "greedy"}, "did you mean 'opponents'"),
        ({"seat": 2}, "seat"),
        ({"seat": -1}, "seat"),
        ({"rules": "perevodnoy"}, "Rules object"),
        ({"size": 4}, "unknown option 'size'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_setting_is_refused_at_once(settings, cause):
    with pytest.raises(DurakError, match=cause):
        DurakEnv(**settings)


@pytest.mark.parametrize("action", [108, 111, -1, 1.0, True, None, np.array([1, 2])], ids=repr)
def test_a_bad_action_raises_and_changes_nothing(action):
    gym = started()
    with pytest.raises(IllegalMoveError, match=r"legal moves|from 0 to 110"):
        gym.step(action)
    assert finish(gym) == finish(started())


@pytest.mark.parametrize("rules", [Rules(players=3), ONE_CARD_EACH], ids=str)
def test_an_illegal_action_can_forfeit(rules):
    for seed in range(8):
        gym = started(seed, rules=rules, on_illegal="forfeit")
        assert gym.step(rules.action("show"))[1:4] == (-1, True, False)
        assert gym.game.durak == gym.seat == copy.deepcopy(gym).game.durak
        gym.reset()
        assert gym.game.rewound().hands == Game(rules, seed, episode=1).hands


def test_use_before_reset_or_after_the_end_asks_for_a_reset():
    gym = DurakEnv(render_mode="ansi")
    for use in (lambda: gym.step(0), gym.action_masks, gym.view, gym.render):
        with pytest.raises(ResetNeededError, match="reset"):
            use()
    gym.reset(seed=0)
    finish(gym)
    with pytest.raises(ResetNeededError, match="reset"):
        gym.step(0)


@pytest.mark.parametrize("seat", [None, 0, 1, 2])
def test_a_reset_can_go_on_from_a_copy_of_a_game(seat):
    game = play_on(Game(Rules(players=3), 1), random.Random(0), 11)
    gym, stored = DurakEnv(players=3, seat=seat), game.to_dict()
    _, info = gym.reset(seed=0, options={"game": game})
    assert info["seat"] == (game.to_play if seat is None else seat)
    finish(gym, steps=3)
    assert finish(pickle.loads(pickle.dumps(gym))) == finish(gym)
    assert game.to_dict() == gym.game.rewound(11).to_dict() == stored
    assert oracle_of(gym.game).is_over


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))]
)
def test_a_copy_keeps_the_game_in_progress_and_the_deals_to_come(clone):
    gym = started(players=3, opponents=["random", Loyal()], reward=cards_shed)
    finish(gym, steps=6)
    twin = clone(gym)
    assert finish(twin) == finish(gym)
    for either in gym, twin:
        either.reset()
    assert finish(twin) == finish(gym)


def test_the_arrays_are_the_callers_to_keep():
    gym = DurakEnv()
    observation, info = gym.reset(seed=0)
    observation[:] = info["action_mask"][:] = gym.action_masks()[:] = 0
    assert finish(gym) == finish(started())
    assert not observation.any()


def test_rendering_shows_only_what_the_learner_sees():
    gym = started(render_mode="ansi", seat=0, first_attacker=0)
    own, hidden = ([str(card) in gym.render() for card in hand] for hand in gym.game.hands)
    assert (own, hidden) == ([True] * 6, [False] * 6)


def test_masks_and_episode_statistics_pass_through_gymnasiums_wrappers():
    gym = gymnasium.make("durak_env/Durak-v0", opponents="greedy")
    gym = gymnasium.wrappers.RecordEpisodeStatistics(
        gymnasium.wrappers.FrameStackObservation(gym, 2)
    )
    gym.reset(seed=0)
    masks, terminated = gym.get_wrapper_attr("action_masks"), False
    while not terminated:
        _, reward, terminated, _, info = gym.step(gym.action_space.sample(masks()))
    assert info["episode"]["r"] == reward
