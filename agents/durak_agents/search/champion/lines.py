"""`Lines`: a tree of likely play in each of some worlds, grown for all of them at once.

The searcher must choose alike in worlds that look alike to it, so it gains nothing from cards that
it could not see. The others lean from the network's policy to the moves that serve them.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_agents.evaluator import CheckedEvaluator
from durak_agents.networks.distinct import distinct_rows
from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.networks.observed import legal_moves
from durak_agents.search.champion.playouts import going
from durak_env import Positions
from durak_env.compiler import kernel

Numbers = NDArray[np.float64]


class _Nodes(NamedTuple):
    """The roots, and then a level after another. Each node is told by the move that led to it."""

    parents: Indices
    movers: Indices
    priors: Numbers  # among the moves that are followed
    choices: Indices  # Moves with the same number are one choice, made in several worlds.
    reach: Numbers  # how likely the parent is
    roots: Indices


class Lines:
    """Grows from `roots`, which it takes over, until `last_bout` or, if it may not go
    `through_duels`, a duel. A root with an `allowance` of n gets about n lines, and at least one,
    which go to the moves by their priors to this `power`.
    """

    def __init__(
        self,
        evaluator: CheckedEvaluator,
        seat: int,
        roots: Positions,
        allowance: Numbers,
        last_bout: int,
        through_duels: bool,
        power: float,
    ) -> None:
        positions, reach, own = roots, allowance, np.arange(len(roots))
        levels = [_Nodes(own, own, reach, own, reach, own)]
        self._edges, leaves, leaf_nodes = [0, len(roots)], [], []
        while True:
            is_inner = going(evaluator, positions, last_bout, through_duels)
            if not is_inner.all():
                leaves.append(positions[~is_inner])
                leaf_nodes.append(self._edges[-2] + np.flatnonzero(~is_inner))
                if not is_inner.any():
                    break
                positions, reach = positions[is_inner], reach[is_inner]
            rows, actions, priors, choices = _followed(evaluator, seat, positions, reach, power)
            parents, first = np.flatnonzero(is_inner)[rows], self._edges[-1]
            levels.append(
                _Nodes(
                    self._edges[-2] + parents,
                    positions.to_play[rows],
                    _shares(priors, rows),
                    first + choices,
                    reach[rows],
                    levels[-1].roots[parents],
                )
            )
            self._edges.append(first + len(rows))
            reach = reach[rows] * _shares(priors**power, rows)
            positions = positions[rows] if len(rows) > len(positions) else positions
            positions.step(actions)
        self._nodes = _Nodes._make(map(np.concatenate, zip(*levels, strict=True)))
        self.leaves, self._leaf_nodes = Positions.of(leaves), np.concatenate(leaf_nodes)
        self.roots = self._nodes.roots[self._leaf_nodes]  # of each leaf

    def back_up(self, values: Floats, own_beta: float, beta: float) -> tuple[Numbers, Numbers]:
        """From every seat's `values` in the leaves: those in the roots, and each leaf's chance.

        A move's odds are its prior times e to the power of its gain times an inverse temperature:
        `own_beta` for a choice that the searcher makes in many worlds, and otherwise `beta`.
        """
        worth, chances = np.zeros((self._edges[-1], values.shape[1])), np.ones(self._edges[-1])
        worth[self._leaf_nodes] = values
        sums = np.zeros((5, len(worth)))
        _back_up(*self._nodes[:5], np.array(self._edges), own_beta, beta, sums, worth, chances)
        return worth[: self._edges[1]], chances[self._leaf_nodes]


def _followed(
    evaluator: CheckedEvaluator, seat: int, positions: Positions, reach: Numbers, power: float
) -> tuple[Indices, Indices, Numbers, Indices]:
    """The moves that get a line: each one's position, action and prior, and its choice."""
    masks = positions.action_mask()
    rows, actions = legal_moves(masks)
    priors = evaluator.priors(positions, np.bincount(rows) > 1)[rows, actions] + 1e-12
    alike = np.arange(len(positions))
    if (is_own := positions.to_play == seat).any():
        firsts, sets = distinct_rows(positions.observation()[is_own])
        alike[is_own] = alike[is_own][firsts][sets]
    mean_reach = np.bincount(alike, reach)[alike] / np.bincount(alike)[alike]
    is_followed = _shares(priors**power, rows) * mean_reach[rows] >= 1
    is_followed[np.lexsort((-priors, rows))[rows.searchsorted(np.arange(len(positions)))]] = True
    rows, actions, priors = rows[is_followed], actions[is_followed], priors[is_followed]
    choices = np.unique(alike[rows] * masks.shape[1] + actions, return_inverse=True)[1]
    return rows, actions, priors, choices


def _shares(odds: Numbers, rows: Indices) -> Numbers:
    return odds / np.bincount(rows, odds)[rows]


@kernel
def _back_up(
    parents: Any,
    movers: Any,
    priors: Any,
    choices: Any,
    reach: Any,
    edges: Any,
    own_beta: float,
    beta: float,
    sums: Any,
    worth: Any,
    chances: Any,
) -> None:
    means, odds, gains, weights, worlds = sums[0], sums[1], sums[2], sums[3], sums[4]
    for level in range(len(edges) - 2, 0, -1):
        first, stop = edges[level], edges[level + 1]
        for n in range(first, stop):
            means[parents[n]] += priors[n] * worth[n, movers[n]]
        for n in range(first, stop):
            gains[choices[n]] += reach[n] * (worth[n, movers[n]] - means[parents[n]])
            weights[choices[n]] += reach[n]
            worlds[choices[n]] += 1
        for n in range(first, stop):
            # A choice that is made in one world alone has, in effect, seen the cards.
            sure_beta = own_beta + (beta - own_beta) / worlds[choices[n]]
            chances[n] = priors[n] * math.exp(sure_beta * gains[choices[n]] / weights[choices[n]])
            odds[parents[n]] += chances[n]
        for n in range(first, stop):
            chances[n] /= odds[parents[n]]
            for seat in range(worth.shape[1]):
                worth[parents[n], seat] += chances[n] * worth[n, seat]
    for n in range(edges[1], edges[-1]):
        chances[n] *= chances[parents[n]]
