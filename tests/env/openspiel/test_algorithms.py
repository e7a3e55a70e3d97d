"""OpenSpiel's algorithms on our game, and players crossing over in both directions."""

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import (
    cfr,
    evaluate_bots,
    exploitability,
    external_sampling_mccfr,
    ismcts,
    mcts,
    outcome_sampling_mccfr,
)

import durak_agents
from durak_agents.openspiel import AgentBot, AgentPolicy, BotAgent, PolicyAgent
from durak_env import AgentError, Game, Rules
from durak_env.game.presets import PRESETS
from durak_env.openspiel import load_game, state_of
from durak_experiments import evaluate

TINY = load_game(PRESETS["tiny"])


@pytest.fixture(scope="module")
def solved():
    solver = cfr.CFRPlusSolver(TINY)
    for _ in range(60):
        solver.evaluate_and_update_policy()
    return solver.average_policy()


@pytest.fixture
def seeded_numpy():
    """OpenSpiel's MCCFR draws from NumPy's global generator."""
    before = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    yield
    np.random.set_state(before)  # noqa: NPY002


def make_ismcts(game, seat, seed):
    random = np.random.RandomState(seed)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, random), 1.0, 12, -1, random)
    bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, random.random))
    return bot


def test_cfr_plus_solves_the_smallest_preset(solved):
    assert exploitability.nash_conv(TINY, solved) < 0.001
    assert exploitability.exploitability(TINY, solved) < 0.0005


def test_cfr_in_cpp_converges_and_its_policy_is_an_agent():
    solver = pyspiel.CFRSolver(TINY)
    for _ in range(20):
        solver.evaluate_and_update_policy()
    assert pyspiel.nash_conv(TINY, solver.average_policy()) < 0.1
    agent = PolicyAgent(solver.average_policy())
    assert evaluate(agent, "random", TINY.rules, games=400, seed=0).score > 0.53


@pytest.mark.parametrize(
    ("solver", "iterations"),
    [
        (external_sampling_mccfr.ExternalSamplingSolver, 200),
        (outcome_sampling_mccfr.OutcomeSamplingSolver, 400),
    ],
)
def test_mccfr_moves_towards_equilibrium(solver, iterations, seeded_numpy):
    solver = solver(TINY)
    for _ in range(iterations):
        solver.iteration()
    uniform = exploitability.nash_conv(TINY, policy.UniformRandomPolicy(TINY))
    assert exploitability.nash_conv(TINY, solver.average_policy()) < uniform / 3


def test_ismcts_with_its_own_resampler_moves_in_the_full_game():
    state = state_of(Game(Rules(players=3), seed=2))
    random = np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(state.get_game(), mcts.RandomRolloutEvaluator(1, random), 1.0, 10)
    assert bot.step(state) in state.legal_actions()


def test_ismcts_beats_random_in_our_arena():
    assert (
        evaluate(BotAgent(make_ismcts), "random", PRESETS["small"], games=60, seed=0).score > 0.55
    )


def test_a_bot_that_reads_the_hidden_cards_is_shown_the_same_whatever_they_are():
    seen = []

    class Peeker:
        def step(self, state):
            seen.append(str(state))
            return state.legal_actions()[0]

    game = Game(seed=4)
    other = game.view(game.to_play).sample_game(1)
    for world in (game, other):
        agent = BotAgent(lambda *unused: Peeker())
        agent.reset(0)
        agent.act(world.view(world.to_play))
    assert game.hands != other.hands
    assert seen[0] == seen[1]


def test_a_cfr_policy_plays_in_our_arena_but_only_by_its_rules(solved):
    agent = PolicyAgent(solved)
    assert evaluate(agent, agent, TINY.rules, games=100, seed=0).score == pytest.approx(
        0.5, abs=0.1
    )
    with pytest.raises(AgentError, match=r"the policy is for Rules\(deck=4"):
        evaluate(agent, "random", games=2)


def test_our_agent_as_a_bot_makes_its_own_moves_in_both_of_openspiels_loops():
    game, greedy = load_game(Rules(deck=24)), durak_agents.load("greedy")
    bots = [AgentBot(game, "greedy"), pyspiel.make_uniform_random_bot(1, 0)]
    state = game.new_initial_state()
    pyspiel.evaluate_bots(state, bots, 0)
    second = game.new_initial_state()
    evaluate_bots.evaluate_bots(
        second, [bots[0], AgentBot(game, "random", 0)], np.random.RandomState(0)
    )
    for played in (state.to_game(), second.to_game()):
        assert played.is_over
        for number, (seat, move) in enumerate(played.history):
            assert seat == 1 or move == greedy.act(played.rewound(number).view(0))


def test_our_random_agent_is_openspiels_uniform_policy():
    ours = AgentPolicy(TINY, "random").to_tabular().action_probability_array
    assert ours == pytest.approx(policy.TabularPolicy(TINY).action_probability_array)


def test_the_wrong_kind_of_thing_is_refused():
    with pytest.raises(AgentError, match="load_game"):
        AgentBot(pyspiel.load_game("kuhn_poker"), "greedy")
    with pytest.raises(AgentError, match="give a function"):
        BotAgent(pyspiel.make_uniform_random_bot(0, 0))
    with pytest.raises(AgentError, match="no OpenSpiel policy"):
        PolicyAgent("cfr")
