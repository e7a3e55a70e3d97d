import numpy as np
import pytest

from durak_experiments.arena.statistics.intervals import mean_and_interval
from durak_experiments.arena.statistics.ratings import Blame, rate
from durak_experiments.arena.statistics.sequential import Evidence
from tests.experiments.arena.statistics import simulation


def duel(first, second, parts):
    return Blame(np.array([first, second]), np.array([1, 1]), np.array(parts, np.uint8))


@pytest.mark.parametrize(
    ("elos", "players", "style"),
    [
        ((0, -400, 100), 2, "round-robin"),
        ((0, -200, 50, 150), 2, "gauntlet"),
        ((0, -200, 50, 150), 3, "round-robin"),
        ((0, 150), 6, "round-robin"),
    ],
)
def test_rating_intervals_cover_the_truth_95_times_in_100(elos, players, style):
    assert 0.93 <= simulation.rating_coverage(elos, players, 150, 800, style) <= 0.97


@pytest.mark.parametrize("elo", [0, 150, 550])
def test_score_intervals_cover_the_truth_95_times_in_100(elo):
    for coverage in simulation.score_coverage(elo, 300, 2000):
        assert 0.93 <= coverage <= 0.97


def test_a_score_of_76_per_cent_is_200_elo_and_a_draw_is_half_a_win():
    decisive = rate([duel(0, 1, [[4, 0]] * 7600 + [[0, 4]] * 2400)], 2, 0)[0]
    drawn = rate([duel(0, 1, [[4, 0]] * 5200 + [[2, 2]] * 4800)], 2, 0)[0]
    assert decisive == pytest.approx([0, 200], abs=0.5)
    assert drawn == pytest.approx(decisive)


@pytest.mark.parametrize("deals", [1, 50, 100_000])
def test_ratings_are_finite_and_in_order_when_the_stronger_never_loses(deals):
    tables = [duel(*pair, [[4, 0]] * deals) for pair in [(0, 1), (0, 2), (1, 2)]]
    ratings, margins = rate(tables, 3, anchor=1)
    assert ratings[0] < ratings[1] == 0 < ratings[2] < 4000
    assert margins[1] == 0
    assert 100 < margins[2] < 4000


def test_a_perfect_score_still_has_an_interval():
    score, (low, high) = mean_and_interval([0, 0, 0, 0, 50])
    assert score == high == 1
    assert 0.9 < low < 0.95


@pytest.mark.parametrize("setting", [{}, {"players": 4}, {"alike": 0.9}])
def test_the_sequential_test_keeps_its_error_rates(setting):
    # The rates lie just within those asked for, so sampling error needs two standard errors.
    assert simulation.verdicts(0, 1000, 0.05, 0.2, **setting)[0] <= 0.05 + 0.014
    assert 1 - simulation.verdicts(20, 1000, 0.05, 0.2, **setting)[0] <= 0.2 + 0.025


def test_the_sequential_test_does_not_depend_on_how_deals_are_grouped():
    scores = np.random.default_rng(0).choice([0, 0.5, 1], 5000, p=[0.15, 0.6, 0.25])
    whole, singly = Evidence(0.5, 0.53, 0.05, 0.05), Evidence(0.5, 0.53, 0.05, 0.05)
    used = whole.add(scores)
    assert [singly.add(scores[k : k + 1]) for k in range(used)] == [None] * (used - 1) + [1]
    assert singly.ratios == pytest.approx(whole.ratios)
