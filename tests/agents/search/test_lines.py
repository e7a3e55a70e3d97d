"""The late search's tree, and the bounded solves at its leaves."""

import numpy as np
import pytest

from durak_agents import load, solve
from durak_agents.evaluator import CheckedEvaluator
from durak_agents.search.champion.lines import Lines
from durak_agents.search.solver.bounded import BoundedSolver
from durak_env import Game, Positions, Rules


class Even:
    def priors(self, views):
        return views.action_mask()

    def values(self, positions):
        return np.zeros((len(positions), positions.rules.players))


def test_the_searcher_cannot_choose_by_cards_that_it_does_not_see():
    # The defender holds one of two cards, and each of them beats another lead.
    worlds = [
        Game.from_position(hands=["7H 7C", hand], talon=f"{hidden} 6S")
        for hand, hidden in [("8H", "8C"), ("8C", "8H")]
    ]

    def worth(seat):
        tree = Lines(
            CheckedEvaluator(Even()), seat, Positions.of(worlds), np.full(2, 1e3), 1, False, 0.5
        )
        was_taken = [len(tree.leaves.game(k).discards) == 31 for k in range(len(tree.leaves))]
        values = np.outer(was_taken, [1, -1]).astype(np.float32)
        roots, chances = tree.back_up(values, own_beta=60, beta=60)
        assert np.bincount(tree.roots, chances) == pytest.approx([1, 1])
        assert np.bincount(tree.roots, chances * values[:, 0]) == pytest.approx(roots[:, 0])
        return roots[:, 0].mean()

    assert worth(seat=0) == pytest.approx(0.5, abs=0.01)
    assert worth(seat=1) == pytest.approx(1, abs=0.01)  # The other seat is feared to know.


@pytest.mark.parametrize("rules", [Rules(), Rules(3, "perevodnoy")], ids=str)
def test_a_bounded_solve_says_what_the_solver_says_or_nothing(rules):
    games, expert = [], load("expert")
    for seed in range(60):
        game = Game(rules, seed)
        while game.talon_size or len(game.still_in) > 2:
            game.play(expert.act(game.view(game.to_play)))
        games.append(game)
    games.append(Game(rules, 0))
    values = np.full((len(games), rules.players), 0.125, np.float32)
    is_proved = BoundedSolver(2**14).correct(Positions.of(games), values, nodes=3000, share=1.0)
    assert is_proved.sum() > 20 and (values[~is_proved] == 0.125).all() and not is_proved[-1]
    for k in np.flatnonzero(is_proved):
        assert np.sign(values[k, games[k].to_play]) == solve(games[k]).value
