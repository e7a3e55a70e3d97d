"""Each update rule, on a case whose answer is known."""

import numpy as np
import pytest
import torch

from durak_experiments.algorithms import (
    Decisions,
    dmc,
    epsilon_greedy,
    escher,
    mmd,
    nfsp,
    psro,
    rnad,
    selfplay,
)

# Rock, paper, scissors, in which rock wins double. Its equilibrium is 1/4, 1/2, 1/4.
BIASED = np.array([[0.0, -1, 2], [1, 0, -1], [-2, 1, 0]])
EQUILIBRIUM = [0.25, 0.5, 0.25]


def minimise(loss, start):
    values = torch.tensor(start, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([values], max_iter=200, line_search_fn="strong_wolfe")

    def closure():
        optimiser.zero_grad()
        (found := loss(values)).backward()
        return found

    optimiser.step(closure)
    return values.detach()


def mirror_step(old, q_values, magnet, kl):
    """Every action is sampled once, and weighed by how often `old` would play it."""
    old, actions = torch.tensor(old), torch.arange(3)
    advantages = 3 * old * torch.tensor(q_values)

    def loss(logits):
        logs = logits.log_softmax(0).expand(3, 3)
        return mmd.mirror_loss(logs, old.expand(3, 3), actions, advantages, magnet, kl, 1e9)

    return minimise(loss, old.log().tolist()).softmax(0).numpy()


def test_a_mirror_step_has_the_papers_closed_form():
    old, q_values, alpha, eta = np.array([0.6, 0.3, 0.1]), np.array([0.2, -0.1, 0.7]), 0.3, 2.0
    expected = (old * np.exp(eta * q_values)) ** (1 / (1 + alpha * eta))
    found = mirror_step(old, q_values, alpha, 1 / eta)
    assert found == pytest.approx(expected / expected.sum(), abs=1e-4)


def test_mirror_steps_end_at_the_quantal_response_equilibrium():
    policy = np.array([0.8, 0.1, 0.1])
    for _ in range(50):
        policy = mirror_step(policy, BIASED @ policy, 1.0, 3.0)
    response = np.exp(BIASED @ policy)
    assert policy == pytest.approx(response / response.sum(), abs=2e-3)


def test_neurd_with_moving_anchors_ends_at_the_nash_equilibrium():
    logits, legal = torch.tensor([[2.0, 0, 0]], requires_grad=True), torch.ones(1, 3, dtype=bool)
    for _ in range(12):
        anchor = logits.detach().log_softmax(1)
        for _ in range(60):
            logs = logits.detach().log_softmax(1)
            q_values = logs.exp() @ torch.tensor(BIASED.T).float() - 0.5 * (logs - anchor)
            rnad.neurd_loss(logits, legal, q_values, 10, 100).backward()
            logits = (logits - 0.3 * logits.grad).detach().requires_grad_()
    assert logits.softmax(1)[0].tolist() == pytest.approx(EQUILIBRIUM, abs=5e-3)


def test_neurd_moves_no_logit_past_the_threshold_and_no_illegal_one():
    logits = torch.tensor([[3.0, -3, 0, -1e9]], requires_grad=True)
    legal, q_values = torch.tensor([[True, True, True, False]]), torch.tensor([[1.0, -1, 0, 9]])
    rnad.neurd_loss(logits, legal, q_values, 2, 100).backward()
    force = -float((logits.detach().softmax(1) * q_values).sum())  # on the third alone
    assert logits.grad[0].tolist() == pytest.approx([force / 3, force / 3, -2 * force / 3, 0])


def test_a_seat_pays_for_its_own_straying_and_is_paid_for_the_others():
    policy = np.array([[0.5, 0.5], [0.25, 0.75], [0.5, 0.5]])
    played = Decisions(seat=[0, 0, 1], next=[1, 2, -1], action=[0, 1, 0], reward=[0, -1, 1])
    strayed, critic = np.array([[1.0, 1], [2, 2], [4, 4]]), np.array([0.3, 0.2, 0.1])
    targets, q_values = rnad.regularised_values(
        played.having(chances=policy), policy, strayed, critic, eta=0.1, gae_lambda=1
    )
    assert targets == pytest.approx([-1 + 0.4 - 0.2 - 0.1, -1 + 0.4 - 0.2, 1 - 0.4])
    assert q_values[1] == pytest.approx([0.2 - 0.2, 0.2 - 0.2 + (-0.6 - 0.2) / 0.75])


def test_q_learning_ends_at_the_values_of_best_play():
    """From position 0, action 0 ends with 0.2, and 1 leads to a choice of -1 or 0.5."""
    where, actions = torch.tensor([0, 0, 1, 1]), torch.tensor([0, 1, 0, 1])
    rewards, goes_on = torch.tensor([0.2, 0, -1, 0.5]), torch.tensor([False, True, False, False])
    table = torch.zeros(2, 2)
    for _ in range(2):
        later = table[[1, 1, 1, 1]]
        table = minimise(
            lambda q, later=later: nfsp.q_learning_loss(q[where], later, actions, rewards, goes_on),
            table.tolist(),
        )
    assert table.ravel().tolist() == pytest.approx([0.2, 0.5, -1, 0.5], abs=1e-4)


@pytest.mark.parametrize(("lam", "target"), [(0, 0.3), (1, 1), (0.5, 0.15 + 0.25 * 0.6 + 0.25)])
def test_a_lambda_return_runs_from_one_step_to_the_whole_game(lam, target):
    played = Decisions(reward=[0, -1, 0, 1], following=[2, -1, 3, -1])
    best = np.array([9, 9, 0.3, 0.6])
    terms = nfsp.lambda_terms(played, best, lam)
    targets = terms["earned"] + terms["weight"] * best[played.following]
    assert targets[[0, 1, 3]] == pytest.approx([target, -1, 1])


def test_regret_matching_takes_the_best_action_if_none_is_regretted():
    regrets = torch.tensor([[3.0, -5, 1, -1e9], [-2, -1, -1e9, -3]])
    assert escher.regret_matching(regrets).tolist() == [[0.75, 0, 0.25, 0], [0, 1, 0, 0]]


def test_the_average_of_regret_matching_ends_at_the_nash_equilibrium():
    regrets, total = torch.tensor([[1.0, 0, 0]]), torch.zeros(3)
    for time in range(1, 2001):
        policy = escher.regret_matching(regrets)[0]
        q_values = torch.tensor(BIASED).float() @ policy
        regrets += time * (q_values - policy @ q_values)
        total += time * policy
    assert (total / total.sum()).tolist() == pytest.approx(EQUILIBRIUM, abs=0.02)


@pytest.mark.parametrize(("seat", "sign"), [(0, 1), (1, -1)])
def test_retrace_corrects_the_critic_as_far_as_the_policy_would_have_moved_so(seat, sign):
    """The critic expects 0.2 of the first move, and the decision after it is worth 0.6."""
    played = Decisions(
        game=[0, 1, 0, 1],
        seat=[0, 0, seat, seat],
        action=[0, 1, 0, 0],
        policy=[[0.25, 0.75], [1, 0], [1, 0], [1, 0]],
        chances=np.full((4, 2), 0.5),
        q_values=[[0.2, 0.6], [0.5, 0.2], [0.6, 0], [0.6, 0]],
        value=[0.5, 0.5, 0.6, 0.6],
    )
    expected = [0.5 + 0.9 * 0.5 * (sign * 0.6 - 0.2), 0.5, 0.6, 0.6]
    assert escher.retrace(played, 0.9) == pytest.approx(expected)


def test_monte_carlo_ends_at_each_actions_mean_return():
    actions, returns = torch.tensor([0, 0, 0, 0, 1]), torch.tensor([1.0, 1, 1, -1, -1])
    found = minimise(lambda q: dmc.regression(q.expand(5, 3), actions, returns), [0.0, 0, 7])
    assert found.tolist() == pytest.approx([0.5, -1, 7], abs=1e-4)


def test_the_mixture_is_the_equilibrium_of_the_payoffs():
    assert psro.equilibrium(BIASED) == pytest.approx(EQUILIBRIUM)
    assert psro.equilibrium(np.array([[0, -0.1], [0.1, 0]])) == pytest.approx([0, 1])
    assert psro.equilibrium(np.zeros((1, 1))) == pytest.approx([1])


def test_exploring_is_spread_over_the_legal_actions():
    chances = epsilon_greedy(torch.tensor([[-3.0, -1e9, -2.0]]), 0.2)
    assert chances[0].tolist() == pytest.approx([0.1, 0, 0.9])


@pytest.mark.parametrize(("gamma", "lam"), [(1, 1), (1, 0), (0.9, 0.7)])
@pytest.mark.parametrize("players", [2, 5])
def test_each_seat_gets_the_lambda_return_of_its_own_trajectory(gamma, lam, players):
    random, steps, slots = np.random.default_rng(0), 30, 3
    values = random.normal(size=(steps + 1, slots, players)).astype(np.float32)
    movers = random.integers(players, size=(steps + 1, slots))
    rewards = random.normal(size=(steps, slots, players)).astype(np.float32)
    ended = random.random((steps, slots)) < 0.1

    def expected(step, slot, seat):
        total = 0.0
        for now in range(step, steps):
            total += rewards[now, slot, seat]
            if ended[now, slot]:
                return total
            if movers[now + 1, slot] == seat:
                own = values[now + 1, slot, seat]
                later = own if now + 1 == steps else expected(now + 1, slot, seat)
                return total + gamma * (lam * later + (1 - lam) * own)
        return total + values[steps, slot, seat]

    games = np.vstack([np.zeros(slots, int), ended.cumsum(0)]) * slots + np.arange(slots)
    rows = Decisions(game=games.ravel(), seat=movers.ravel(), values=values.reshape(-1, players))
    played = rows[:-slots].having(rewards=rewards.reshape(-1, players))
    found = selfplay.lambda_returns(played, rows[-slots:], gamma, lam).reshape(rewards.shape)
    for place in np.ndindex(found.shape):
        assert found[place] == pytest.approx(expected(*place), abs=1e-4)
