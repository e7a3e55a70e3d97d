"""`PolicyAgent` takes OpenSpiel's neural solvers as they are."""

from types import SimpleNamespace

import numpy as np
import pytest
from open_spiel.python.algorithms import exploitability as their_measure
from open_spiel.python.policy import tabular_policy_from_callable

from durak_agents.openspiel import PolicyAgent
from durak_env import AgentError
from durak_experiments import evaluate, exploitability
from tests.env.openspiel import test_algorithms

TINY, seeded_numpy = test_algorithms.TINY, test_algorithms.seeded_numpy


def deep_cfr():
    from open_spiel.python.pytorch.deep_cfr import DeepCFRSolver

    # Without batch sizes, it also learns from the part of its memory that it never wrote.
    sizes = {"batch_size_advantage": 2, "batch_size_strategy": 2, "memory_capacity": 99}
    solver = DeepCFRSolver(TINY, (8,), (8,), num_iterations=2, num_traversals=2, **sizes)
    solver.solve()
    return solver


def escher():
    from open_spiel.python.pytorch import deep_cfr, escher

    deep_cfr.set_seed(0)
    config, training = escher.Config(), escher.TrainConfig(TINY)
    for name in vars(config):
        if name.endswith(("traversals", "batch_size", "batch_steps", "capacity")):
            setattr(config, name, 99 if name.endswith("capacity") else 2)
    training.iterations = training.games_vs_random = 1
    escher.train(training, solver := escher.Agent(TINY, config))
    return solver


@pytest.mark.parametrize("trained", [deep_cfr, escher])
def test_a_solver_plays_and_is_as_exploitable_as_openspiel_finds(trained, seeded_numpy):
    pytest.importorskip("tree", reason="OpenSpiel's solvers in torch need dm-tree")
    solver = trained()

    def legal_shares(state):
        given, legal = solver.action_probabilities(state), state.legal_actions()
        return {a: float(given[a]) / sum(float(given[b]) for b in legal) for a in legal}

    theirs = their_measure.nash_conv(TINY, tabular_policy_from_callable(TINY, legal_shares))
    assert exploitability(PolicyAgent(solver), "tiny").nash_conv == pytest.approx(theirs, abs=1e-6)
    assert evaluate(PolicyAgent(solver), "random", TINY.rules, games=4).games == 4


def answering(answer):
    return PolicyAgent(SimpleNamespace(action_probabilities=lambda state: answer))


def test_an_array_over_all_actions_counts_for_the_legal_ones():
    size = TINY.num_distinct_actions()
    even = exploitability(answering(np.full(size, 1 / size, np.float32)), "tiny")
    assert even.nash_conv == pytest.approx(exploitability("random", "tiny").nash_conv)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (np.ones(3) / 3, "one for each action"),
        (None, "must give a dict"),
        (np.zeros(TINY.num_distinct_actions()), "sum to 0"),
        (np.ones(TINY.num_distinct_actions()), "sum to 2"),
        (np.full(TINY.num_distinct_actions(), np.nan), "nan"),
        (dict.fromkeys(range(TINY.num_distinct_actions()), 0.01), "illegal move"),
    ],
)
def test_an_answer_that_is_no_policy_is_refused(answer, words):
    with pytest.raises(AgentError, match=words):
        exploitability(answering(answer), "tiny")
