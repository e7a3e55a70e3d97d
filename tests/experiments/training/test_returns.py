import numpy as np
import pytest

from durak_experiments.training.selfplay.returns import last_own_estimates, seat_returns


@pytest.mark.parametrize(("gamma", "lam"), [(1, 1), (1, 0), (0.9, 0.7)])
def test_each_seat_gets_the_lambda_return_of_its_own_trajectory(gamma, lam):
    random, steps, players = np.random.default_rng(0), 30, np.array([2, 3, 6, 8])
    values = random.normal(size=(steps + 1, 4, 8)).astype(np.float32)
    movers = random.integers(players, size=(steps + 1, 4))
    rewards = random.normal(size=(steps, 4, 8)).astype(np.float32)
    ended = random.random((steps, 4)) < 0.1

    def expected(game, step, seat):
        total = 0.0
        for now in range(step, steps):
            total += rewards[now, game, seat]
            if ended[now, game]:
                return total
            if movers[now + 1, game] == seat:
                own = values[now + 1, game, 0]
                later = own if now + 1 == steps else expected(game, now + 1, seat)
                return total + gamma * (lam * later + (1 - lam) * own)
        return total + values[steps, game, (seat - movers[steps, game]) % players[game]]

    found = seat_returns(values, movers, rewards, ended, players, gamma, lam)
    for game, step in np.ndindex(4, steps):
        seats = (movers[step, game] + np.arange(players[game])) % players[game]
        wanted = [expected(game, step, seat) for seat in seats]
        assert found[step, game, : players[game]] == pytest.approx(wanted, abs=1e-4)


def test_without_a_critic_each_seat_ends_a_rollout_on_its_own_last_estimate():
    values = np.array([[0.1, 0.1], [0.2, 0.2], [0.3, 0.3]], np.float32)
    movers = np.array([[0, 0], [1, 1], [2, 2]])
    ended = np.array([[False, True], [False, False]])
    found = last_own_estimates(values, movers, ended, np.array([3, 3]))
    assert np.allclose(found[:, :3], [[0.3, 0.1, 0.2], [0.3, 0.0, 0.2]])
