"""`LateLookahead`: the search of `champion-v3`, which spends most of its time late in the game."""

import functools

import numpy as np

from durak_agents.networks.distinct import distinct_rows
from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.search.champion.lines import Lines, Numbers
from durak_agents.search.champion.lookahead import Lookahead
from durak_agents.search.champion.playouts import Playouts
from durak_agents.search.solver.bounded import BoundedSolver, duels_among
from durak_env import View

# With two players, the search begins at the first talon, and turns to the solver at the second.
_SEARCHED_TALON, _LATE_TALON = 18, 8
_LATE_CARDS = 26  # in play, with more players
_FEW_HIDDEN = 3  # With so short a talon, all the worlds are met in one round.
_OWN_PULL, _PROOF_SHARE = 8.0, 0.9
# The solver looks at the leaves that matter most, in passes of so many leaves and nodes for each.
_PASSES = (96, 500), (24, 2500), (4, 10_000)


class LateLookahead(Lookahead):
    """Late, it has `Lines` that end in solved duels, in place of one playout for each world."""

    _trust_in_noise = 0.75

    def __init__(
        self, playouts: Playouts, view: View, key: int, worlds: int, seconds: float | None
    ) -> None:
        super().__init__(playouts, view, key, worlds, seconds)
        self._is_pair = len(view.still_in) == 2
        if self._is_pair:
            self._is_late = view.talon_size <= _LATE_TALON
        else:
            self._is_late = view.talon_size + sum(view.hand_sizes) <= _LATE_CARDS
        # The nearer the end, the more often a move that the network dislikes is the best.
        self._logit_margin = 7.5 if self._is_late and self._is_pair else 4.5

    def ranking(self) -> list[int]:
        if not (self._is_late or (self._is_pair and self._view.talon_size <= _SEARCHED_TALON)):
            self._worlds_left = 0
        return super().ranking()

    def _horizon(self) -> int:
        """Before the late game, one bout shows little that is new, and three add mostly noise."""
        if not self._is_late or self._is_open:
            return 2
        return 6 if self._is_pair else 3

    @functools.cached_property
    def _solver(self) -> BoundedSolver:
        return BoundedSolver(2**17)

    def _round(self, actions: Indices) -> Floats:
        if not self._is_late:
            return super()._round(actions)
        view = self._view
        has_few_worlds = self._is_pair and view.talon_size <= _FEW_HIDDEN
        count = min(self._worlds_left, self._worlds_in_a_round * (4 if has_few_worlds else 1))
        sampled = view.sample_positions(count, self._sampler)
        firsts, world_of = distinct_rows(sampled.state())
        roots = sampled[np.tile(firsts, len(actions))]
        roots.step(actions.repeat(len(firsts)))
        weights = np.tile(np.bincount(world_of) / count, len(actions))

        # The others know the more of the searcher's cards, the fewer are left in the talon.
        pull = 6 / (1 + max(view.talon_size - 1, 0) / 2 + (len(view.still_in) - 2))
        if self._is_open:  # No win is proved, so the hope is that the other player errs.
            lines, pull = 120 / len(actions), 2.0
        else:
            lines = count * (2 if not self._is_pair else 4 if view.talon_size <= 5 else 1)
        last_bout = view.bouts + self._horizon()
        tree = Lines(self._playouts, view.seat, roots, lines * weights, last_bout, self._is_open)
        worth = self._solved(tree, weights, pull)[:, view.seat].reshape(len(actions), -1)
        self._spend(count)
        return worth[:, world_of].astype(np.float32)

    def _solved(self, tree: Lines, weights: Numbers, pull: float) -> Numbers:
        """The roots' values, once the solver has seen the duels that the play leads to."""
        values, of_worlds = self._playouts.values(tree.leaves), weights[tree.roots]
        is_unsolved, win = duels_among(tree.leaves), max(self._view.rules.rewards(0))
        for most, nodes in _PASSES:
            if not is_unsolved.any() or self._deadline.has_passed():
                break
            chances = tree.back_up(values, _OWN_PULL, pull)[1]
            own = values[:, self._view.seat]
            doubt = ((own + 1) * (win - own)).clip(0) + 0.1
            matters = (of_worlds * (chances + 0.02) * doubt * is_unsolved).round(9)
            asked = np.argsort(-matters, kind="stable")[: min(most, is_unsolved.sum())]
            found = values[asked]
            is_unsolved[asked] = ~self._solver.correct(
                tree.leaves[asked], found, nodes, _PROOF_SHARE
            )
            values[asked] = found
        return tree.back_up(values, _OWN_PULL, pull)[0]
