import copy
import pickle
import random

import numpy as np
import pytest

from durak_env import (
    Game,
    IllegalMoveError,
    PositionError,
    ResetNeededError,
    Rules,
    RulesError,
    SettingError,
    env,
)
from tests.env.playing import ONE_CARD_EACH, any_legal, cards_shed, oracle_of, play_on, random_rules


def finish(aec, seed=0, steps=2**31):
    """Play on as a user's loop does; return all that each turn gave."""
    rng, turns = np.random.default_rng(seed), []
    for agent in aec.agent_iter(steps):
        seen, reward, terminated, truncated, info = aec.last()
        turns.append((agent, seen["observation"].tobytes(), reward, terminated, truncated, info))
        aec.step(None if terminated or truncated else any_legal(seen["action_mask"], rng))
    return turns


def started(seed=0, **settings):
    aec = env(**settings)
    aec.reset(seed=seed)
    return aec


def test_a_seed_gives_the_deals_of_game_and_keeps_the_settings():
    rules = Rules(players=3, variant="perevodnoy")
    aec = started(7, rules=rules)
    assert aec.game.to_dict() == Game(rules, 7).to_dict()
    aec.reset(options={"unknown": 1})
    assert aec.game.to_dict() == Game(rules, 7, episode=1).to_dict()
    aec.reset(seed=7)
    assert aec.game.to_dict() == Game(rules, 7).to_dict()
    assert started(7, purpose="evaluation").game.talon == Game(seed=7, purpose="evaluation").talon


@pytest.mark.parametrize("skip_forced", [True, False])
def test_all_seats_end_together_with_the_oracles_result(skip_forced):
    for seed in range(40):
        rules = random_rules(random.Random(seed))
        aec = started(seed, rules=rules, skip_forced=skip_forced)
        turns, oracle = finish(aec, seed), oracle_of(aec.game)
        playing, leaving = turns[: -rules.players], turns[-rules.players :]
        assert {turn[2:5] for turn in playing} == {(0, False, False)}
        assert [turn[0] for turn in leaving] == aec.possible_agents
        assert [turn[2] for turn in leaving] == pytest.approx(oracle.rewards())
        assert all(t[3] is not oracle.truncated and t[4] is oracle.truncated for t in leaving)
        assert (aec.agents, oracle.is_over) == ([], True)
        assert skip_forced or len(playing) == len(oracle.history)


@pytest.mark.parametrize("skip_forced", [True, False])
def test_only_the_seat_to_play_has_a_mask_and_forced_moves_are_made_for_it(skip_forced):
    aec, rng, sizes = started(players=3, skip_forced=skip_forced), np.random.default_rng(0), []
    while not aec.game.is_over:
        masks = {agent: aec.observe(agent)["action_mask"] for agent in aec.agents}
        assert [agent for agent in masks if masks[agent].any()] == [aec.agent_selection]
        mask = masks[aec.agent_selection]
        assert mask.dtype == np.int8
        sizes.append(mask.sum())
        aec.step(any_legal(mask, rng))
    assert min(sizes) == (2 if skip_forced else 1)
    assert not any(aec.observe(agent)["action_mask"].any() for agent in aec.agents)


def test_a_reset_never_finishes_a_game():
    for seed in range(10):
        aec = started(seed, rules=ONE_CARD_EACH)
        assert not any(aec.terminations.values())
        assert len(finish(aec)) == 3
        assert oracle_of(aec.game).is_over
    aec.reset(options={"game": Game.from_position(ONE_CARD_EACH, hands=["AS", "KS"], trump="S")})
    assert aec.last()[0]["action_mask"].sum() == 1
    aec.step(aec.rules.action("attack AS"))
    assert aec.rewards == {"player_0": 1, "player_1": -1}


def test_observations_are_new_arrays():
    aec = started()
    before = copy.deepcopy(aec.last()[0])
    for array in (*aec.last()[0].values(), aec.state()):
        array[:] = 9
    assert all(np.array_equal(aec.last()[0][name], before[name]) for name in before)


@pytest.mark.parametrize(
    "action", [110, 111, 255, -1, 2**70, 1.0, True, "1", None, [1], np.array([1, 2])], ids=repr
)
def test_a_bad_action_raises_and_changes_nothing(action):
    aec = started()
    with pytest.raises(IllegalMoveError, match=r"legal moves: attack|from 0 to 110"):
        aec.step(action)
    assert finish(aec) == finish(started())


@pytest.mark.parametrize("form", [int, np.uint8, np.array, Rules().move])
def test_an_action_is_any_integer_or_a_move(form):
    aec = started(skip_forced=False)
    move = aec.game.legal_moves()[0]
    aec.step(form(aec.rules.action(move)))
    assert aec.game.history[0][1] == move


def test_an_illegal_action_can_forfeit_with_zero_sum_rewards():
    aec = started(players=3, on_illegal="forfeit")
    finish(aec, steps=9)
    mover = aec.agent_selection
    aec.step(aec.rules.action("show"))
    assert aec.rewards == {agent: -1 if agent == mover else 0.5 for agent in aec.agents}
    assert all(aec.terminations.values())
    assert aec.game.forfeited
    assert finish(copy.deepcopy(aec)) == finish(aec)


def test_use_before_reset_or_after_the_end_asks_for_a_reset():
    aec = env(render_mode="ansi")
    for use in (
        lambda: aec.step(0),
        lambda: aec.observe("player_0"),
        aec.last,
        aec.state,
        aec.render,
        aec.view,
        aec.agent_iter,
    ):
        with pytest.raises(ResetNeededError, match="reset"):
            use()
    aec = started(rules=ONE_CARD_EACH)
    finish(aec, steps=1)
    with pytest.raises(ResetNeededError, match="must be None"):
        aec.step(0)
    finish(aec)
    with pytest.raises(ResetNeededError, match="reset"):
        aec.step(None)


@pytest.mark.parametrize("skip_forced", [True, False])
def test_a_reset_can_go_on_from_a_copy_of_a_game(skip_forced):
    game = play_on(Game(seed=1), random.Random(0), 11)
    aec, stored = env(skip_forced=skip_forced), game.to_dict()
    aec.reset(options={"game": game})
    finish(aec)
    assert game.to_dict() == stored
    assert aec.game.rewound(11).to_dict() == stored
    assert oracle_of(aec.game).is_over


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (lambda: {"options": {"game": "7H / 8H"}}, "must be a Game"),
        (lambda: {"options": {"game": Game(Rules(players=3))}}, "rules=game.rules"),
        (lambda: {"options": {"game": play_on(Game(seed=0), random.Random(0))}}, "is over"),
        (lambda: {"seed": -1}, "seed"),
    ],
)
def test_a_refused_reset_keeps_the_game_in_progress(arguments, cause):
    aec = started()
    with pytest.raises((PositionError, SettingError), match=cause):
        aec.reset(**arguments())
    assert finish(aec) == finish(started())


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))]
)
@pytest.mark.parametrize("skip_forced", [True, False])
def test_a_copy_keeps_the_game_in_progress_and_the_deals_to_come(clone, skip_forced):
    aec = started(players=3, history=4, reward=cards_shed, skip_forced=skip_forced)
    finish(aec, steps=25)
    twin = clone(aec)
    assert finish(twin) == finish(aec)
    for either in aec, twin:
        either.reset()
    assert finish(twin) == finish(aec)
    clone(env()).reset()


def test_the_table_is_rendered_as_text(capsys):
    aec = started(render_mode="ansi")
    assert aec.render() == str(aec.game)
    assert capsys.readouterr().out == ""
    assert started(render_mode="human").render() is None
    assert capsys.readouterr().out.count(str(aec.game)) == 2


def test_unknown_names_get_a_suggestion():
    with pytest.raises(RulesError, match="did you mean 'skip_forced'"):
        env(skip_force=False)
    with pytest.raises(SettingError, match="did you mean 'ansi'"):
        env(render_mode="asni")
    for ask in (started().observe, env().action_space, env().observation_space):
        with pytest.raises(SettingError, match="player_0, player_1"):
            ask("player_2")
