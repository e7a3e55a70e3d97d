import copy
import pickle
import random

import numpy as np
import pytest

from durak_env import (
    BatchStep,
    Game,
    GameBatch,
    IllegalMoveError,
    ResetNeededError,
    Rules,
    SettingError,
)
from tests.env.oracle_observation import expected_observation, expected_state, plain
from tests.env.playing import (
    ONE_CARD_EACH,
    any_legal,
    cards_shed,
    hand_size_feature,
    moves_in,
    oracle_of,
    random_rules,
)

SHORT = Rules(players=3, deck=12, hand_size=3, variant="perevodnoy", max_bouts=6)


def by_observation(out):
    """Legal actions that depend on each game alone, and not on its place in the batch."""
    counts = out.action_mask.cumsum(axis=1)
    chosen = (out.observation @ np.arange(out.observation.shape[1])).astype(int) % counts[:, -1]
    return (counts > chosen[:, None]).argmax(axis=1)


def run(batch, out, steps):
    outs = [out]
    for _ in range(steps):
        outs.append(batch.step(by_observation(outs[-1])))
    return outs


def assert_equal(outs, others, games=slice(None)):
    for out, other in zip(outs, others, strict=True):
        for array, same in zip(out, other, strict=True):
            assert np.array_equal(array[games], same[games])


def skip(oracle):
    while len(oracle.legal_moves()) == 1:
        oracle.play(*oracle.legal_moves())


def opened(game, skip_forced):
    """The oracle after the forced opening moves, unless they are the whole game."""
    oracle = oracle_of(game)
    if skip_forced:
        skip(oracle)
    return oracle_of(game) if oracle.is_over else oracle


@pytest.mark.parametrize("skip_forced", [True, False])
def test_a_batch_plays_and_restarts_its_games_as_the_oracle_does(skip_forced):
    endings, rng = set(), np.random.default_rng(0)
    for seed in range(25):
        rules = random_rules(random.Random(seed)) if seed else ONE_CARD_EACH
        batch = GameBatch(rules, 2, seed, history=3, skip_forced=skip_forced, purpose="validation")
        out, episodes = batch.reset(), [0, 0]
        oracles = [
            opened(Game(rules, seed, slot=i, purpose="validation"), skip_forced) for i in range(2)
        ]
        for _ in range(60):
            actions = any_legal(out.action_mask, rng)
            out = batch.step(actions)
            finals = iter(batch.final_observations())
            for i, oracle in enumerate(oracles):
                oracle.play(str(rules.move(actions[i])))
                if skip_forced:
                    skip(oracle)
                assert out.rewards[i].tolist() == pytest.approx(oracle.rewards())
                assert out.truncated[i] == oracle.truncated
                assert out.terminated[i] == (oracle.is_over and not oracle.truncated)
                if oracle.is_over:
                    endings.add((oracle.truncated, oracle.durak is None))
                    assert plain(batch.final_game(i).history) == plain(oracle.history)
                    for seat, seen in enumerate(next(finals)):
                        assert plain(batch.layout.decode(seen)) == expected_observation(
                            oracle, seat, 3
                        )
                    episodes[i] += 1
                    deal = Game(rules, seed, slot=i, episode=episodes[i], purpose="validation")
                    oracle = oracles[i] = opened(deal, skip_forced)
                assert out.to_play[i] == oracle.to_play
                assert moves_in(out.action_mask[i], rules) == oracle.legal_moves()
                seen = plain(batch.layout.decode(out.observation[i]))
                assert seen == expected_observation(oracle, oracle.to_play, 3)
            assert next(finals, None) is None
        assert batch.episodes.tolist() == episodes
        for i, oracle in enumerate(oracles):
            assert plain(batch.game(i).history) == plain(oracle.history)
            state = plain(batch.state_layout.decode(batch.state()[i]))
            assert state == expected_state(oracle, oracle.to_play)
    assert len(endings) == 3


@pytest.mark.parametrize(("size", "threads"), [(5, 1), (64, 1), (64, 2), (7, 3), (5, 8)])
def test_a_game_does_not_depend_on_the_size_of_its_batch_or_the_threads(size, threads):
    alone, crowded = GameBatch(SHORT, 5, 1), GameBatch(SHORT, size, 1, threads=threads)
    assert_equal(run(alone, alone.reset(), 80), run(crowded, crowded.reset(), 80), slice(5))
    assert alone.episodes.min() >= 2


def test_a_reset_deals_the_next_episode_and_a_seeded_one_the_first():
    batch = GameBatch(size=3, seed=4)
    first = batch.reset()
    assert [array.dtype for array in first] == [np.int8, np.int8, np.int64, np.float32, bool, bool]
    assert not any(array.any() for array in first[3:])
    batch.reset()
    assert batch.game(2).talon == Game(seed=4, slot=2, episode=1).talon
    assert_equal([batch.reset(seed=4)], [first])


def test_an_unseeded_batch_tells_its_seed():
    batch = GameBatch(size=2)
    batch.reset()
    assert batch.game(1).talon == Game(seed=batch.seed, slot=1).talon
    assert batch.seed != GameBatch(size=2).seed


@pytest.mark.parametrize("features", [None, hand_size_feature])
def test_steps_return_new_arrays_or_fill_the_callers(features):
    fresh, filling = (GameBatch(SHORT, 9, 0, features=features) for _ in range(2))
    outs = run(fresh, fresh.reset(), 40)
    assert not any(np.shares_memory(a, b) for a, b in zip(*outs[-2:], strict=True))
    buffers = BatchStep(*(np.full_like(array, 7) for array in outs[0]))
    assert filling.reset(out=buffers) is buffers
    for out in outs:
        assert_equal([buffers], [out])
        actions = by_observation(buffers)
        for array in buffers:
            array[:] = 7
        assert filling.step(actions, out=buffers) is buffers


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "spoil",
    [
        lambda a: a[:-1],
        lambda a: a.astype(np.int16),
        np.asfortranarray,
        np.ndarray.tolist,
        read_only,
    ],
    ids=["short", "dtype", "strides", "list", "read-only"],
)
def test_an_unfit_buffer_is_refused_before_any_game_moves(spoil):
    batch = GameBatch(size=4, seed=0)
    out, before = batch.reset(), batch.state()
    with pytest.raises(SettingError, match=r"out\.observation"):
        batch.step(by_observation(out), out=out._replace(observation=spoil(out.observation)))
    assert np.array_equal(batch.state(), before)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda a: [*a[:2], 110, a[3]], "game 2: action 110 is illegal.*must lead"),
        (lambda a: [*a[:3], 111], "game 3: action 111 is out of range"),
        (lambda a: np.array([a[0], -1, *a[2:]]), "game 1: action -1 is out of range"),
        (lambda a: np.array([*a[:3], 2**64 - 1], np.uint64), "game 3"),
        (lambda a: [*a[:3], 2**70], "game 3"),
        (lambda a: [*a[:3], 1.5], "game 3: an action is an integer"),
        (lambda a: [*a[:3], True], "game 3: an action is an integer"),
        (lambda a: [*a[:3], None], "game 3: an action is an integer"),
        (lambda a: [*a[:3], "pass"], "game 3: an action is an integer"),
        (lambda a: np.array(a, float), "an action is an integer"),
        (lambda a: [*a[:3], [1, 2]], "array of integers"),
        (lambda a: a[:3], "each of 4 games"),
        (lambda a: np.array(a)[:, None], "each of 4 games"),
        (lambda a: None, "each of 4 games"),
    ],
)
def test_one_bad_action_names_its_game_and_steps_none(spoil, message):
    batch, untouched = GameBatch(size=4, seed=0, threads=2), GameBatch(size=4, seed=0)
    out = batch.reset()
    with pytest.raises(IllegalMoveError, match=message):
        batch.step(spoil(by_observation(out).tolist()))
    assert_equal(run(batch, out, 3), run(untouched, untouched.reset(), 3))


@pytest.mark.parametrize(
    "form", [list, tuple, np.uint8, np.int32, read_only, lambda a: a.repeat(2)[::2]]
)
def test_actions_may_be_any_integers(form):
    batch, usual = GameBatch(size=4, seed=0), GameBatch(size=4, seed=0)
    out = batch.step(form(by_observation(batch.reset())))
    assert_equal([out], run(usual, usual.reset(), 1)[1:])


@pytest.mark.parametrize("deck", [24, 36, 52])
def test_every_action_outside_the_latest_mask_is_refused(deck):
    batch = GameBatch(Rules(deck=deck, variant="perevodnoy"), 1, 0)
    out, far = batch.reset(), [-(2**63), -64, -1, 2**63 - 1]
    for step in range(12):
        legal = np.flatnonzero(out.action_mask[0]).tolist()
        out.action_mask[:] = 1  # The caller's arrays are not trusted.
        for action in {*range(3 * deck + 70), *far} - {*legal}:
            with pytest.raises(IllegalMoveError):
                batch.step(np.array([action]))
        out = batch.reset() if step == 8 else batch.step(np.array(legal[:1]), out=out)


def test_an_illegal_action_can_forfeit_its_own_game_alone():
    batch = GameBatch(Rules(players=3), 3, 0, on_illegal="forfeit")
    before = run(batch, batch.reset(), 5)[-1]
    actions, mover, history = by_observation(before), before.to_play[1], batch.game(1).history
    actions[1] = batch.rules.action("show")
    out = batch.step(actions)
    assert out.terminated.tolist() == [False, True, False]
    assert out.rewards[1].tolist() == [-1 if seat == mover else 0.5 for seat in range(3)]
    final = batch.final_game(1)
    assert (final.durak, final.forfeited, final.history) == (mover, True, history)
    assert np.array_equal(batch.final_observations()[0, 2], final.view(2).observation())
    with pytest.raises(SettingError, match="did not end"):
        batch.final_game(0)
    with pytest.raises(IllegalMoveError, match="out of range"):
        batch.step([0, 0, 255])


@pytest.mark.parametrize("threads", [1, 2])
def test_long_games_keep_their_whole_history(threads):
    batch = GameBatch(Rules(players=4, deck=52, max_attacks=1), 4, 0, threads=threads)
    out, rng, longest = batch.reset(), np.random.default_rng(0), 0
    chosen = [[] for _ in range(len(batch))]
    for _ in range(1500):
        # Nearly always taking keeps the cards in play, for far more moves than a log starts with.
        taking = (out.action_mask[:, -2] == 1) & (rng.random(len(batch)) < 0.7)
        actions = np.where(taking, batch.rules.action("take"), any_legal(out.action_mask, rng))
        out = batch.step(actions)
        for i, action in enumerate(actions):
            chosen[i].append(str(batch.rules.move(action)))
        for i in np.flatnonzero(out.terminated | out.truncated):
            final = batch.final_game(i)
            oracle = opened(final.rewound(), True)
            for move in chosen[i]:
                oracle.play(move)
                skip(oracle)
            assert (plain(final.history), final.is_over) == (plain(oracle.history), True)
            longest, chosen[i] = max(longest, len(chosen[i])), []
    assert longest > 300
    assert np.array_equal(copy.deepcopy(batch).state(), batch.state())


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda b: pickle.loads(pickle.dumps(b))]
)
@pytest.mark.parametrize("skip_forced", [True, False])
def test_a_copy_goes_on_as_the_batch_would(clone, skip_forced):
    batch = GameBatch(
        SHORT, 64, 0, threads=2, history=2, reward=cards_shed, skip_forced=skip_forced
    )
    out = run(batch, batch.reset(), 45)[-1]
    twin = clone(batch)
    assert len(batch.final_observations())
    assert np.array_equal(twin.final_observations(), batch.final_observations())
    assert_equal(run(twin, out, 30), run(batch, out, 30))


def test_a_new_batch_can_be_copied_but_not_used_before_reset():
    batch = GameBatch(size=2, seed=0)
    for use in (
        lambda: batch.step([0, 0]),
        batch.state,
        lambda: batch.game(0),
        batch.final_observations,
    ):
        with pytest.raises(ResetNeededError, match="reset"):
            use()
    assert_equal([copy.deepcopy(batch).reset()], [batch.reset()])


@pytest.mark.parametrize(
    "setting",
    [
        {"size": 0},
        {"size": 10**9},
        {"size": 2.0},
        {"seed": -1},
        {"threads": 0},
        {"history": 33},
        {"skip_forced": "no"},
        {"on_illegal": "ignore"},
        {"purpose": "test"},
    ],
    ids=str,
)
def test_a_bad_setting_is_refused(setting):
    with pytest.raises(SettingError, match=next(iter(setting)).replace("size", "number of games")):
        GameBatch(**setting)


@pytest.mark.parametrize("index", [-1, 2, 0.0])
def test_only_an_index_of_the_batch_has_a_game(index):
    batch = GameBatch(size=2)
    batch.reset()
    with pytest.raises(SettingError, match="0 to 1"):
        batch.game(index)
