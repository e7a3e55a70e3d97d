import copy
import pickle

import numpy as np
import pytest

from durak_env import IllegalMoveError, ResetNeededError, Rules, SettingError, env, parallel_env
from tests.env.playing import any_legal, cards_shed, hand_size_feature, moves_in

SHORT = Rules(players=3, deck=12, hand_size=3)


def started(**settings):
    table = parallel_env(SHORT, **settings)
    return table, table.reset(seed=1)[0]


def lowest(observations):
    return {agent: seen["action_mask"].argmax() for agent, seen in observations.items()}


@pytest.mark.parametrize(
    "settings", [{}, {"max_bouts": 2}, {"features": hand_size_feature, "reward": cards_shed}]
)
def test_it_plays_the_aec_environments_game_and_offers_waiting_seats_a_pass(settings):
    (table, observations), rng = started(**settings), np.random.default_rng(0)
    aec = env(SHORT, skip_forced=False, **settings)
    aec.reset(seed=1)
    while table.agents:
        for agent, seen in observations.items():
            assert table.observation_space(agent).contains(seen)
            assert np.array_equal(seen["observation"], aec.observe(agent)["observation"])
            legal = set(map(str, table.view(agent).legal_moves()))
            assert moves_in(seen["action_mask"], SHORT) == (legal or {"pass"})
        assert np.array_equal(table.state(), aec.state())
        actions = {
            agent: any_legal(seen["action_mask"], rng) for agent, seen in observations.items()
        }
        aec.step(actions[aec.agent_selection])
        observations, *given, _ = table.step(actions)
        assert given == [aec.rewards, aec.terminations, aec.truncations]
    assert table.game.is_over
    assert all(moves_in(seen["action_mask"], SHORT) == {"pass"} for seen in observations.values())


def test_the_actions_of_waiting_seats_are_ignored_even_where_a_bad_one_forfeits():
    table, observations = started(on_illegal="forfeit")
    mover, show = f"player_{table.game.to_play}", SHORT.action("show")
    table.step(dict.fromkeys(table.agents, show) | {mover: lowest(observations)[mover]})
    assert (len(table.game.history), table.game.is_over) == (1, False)
    mover = f"player_{table.game.to_play}"
    assert table.step(dict.fromkeys(table.agents, show))[1][mover] == -1
    with pytest.raises(ResetNeededError, match="reset"):
        table.step({})


def test_a_bad_step_is_named_and_changes_nothing():
    with pytest.raises(ResetNeededError, match="reset"):
        parallel_env().step({})
    table, _ = started()
    mover = f"player_{table.game.to_play}"
    for actions, words in [({}, mover), ([0, 0, 0], "a dict"), ({mover: 36}, "illegal")]:
        with pytest.raises(IllegalMoveError, match=words):
            table.step(actions)
    assert not table.game.history


def test_skipping_forced_moves_is_refused():
    with pytest.raises(SettingError, match="who had no choice"):
        parallel_env(skip_forced=True)


@pytest.mark.parametrize("clone", [copy.copy, lambda table: pickle.loads(pickle.dumps(table))])
def test_a_copy_goes_on_as_the_original_would(clone):
    table, observations = started()
    observations = table.step(lowest(observations))[0]
    twin = clone(table)
    while table.agents:
        step = table.step(lowest(observations))
        np.testing.assert_equal(twin.step(lowest(observations)), step)
        observations = step[0]
    np.testing.assert_equal(twin.reset(), table.reset())
