"""`Lookahead`: the network's favourite moves, tried in the same likely worlds."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from durak_agents.evaluator import CheckedEvaluator
from durak_agents.networks.distinct import distinct_rows
from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.search.budget import Deadline
from durak_agents.search.champion.endgame import is_open
from durak_agents.search.champion.lines import Lines, Numbers
from durak_agents.search.champion.playouts import PlayoutProofs, play_on
from durak_agents.search.champion.versions import TreeSettings, Version
from durak_agents.search.racing import race
from durak_agents.search.solver.bounded import BoundedSolver, duels_among
from durak_env import View


class Lookahead:
    """One search of a view, over at most so many `worlds`, which a new `sampler()` deals."""

    def __init__(
        self,
        version: Version,
        evaluator: CheckedEvaluator,
        view: View,
        sampler: Callable[[], Any],
        worlds: int,
        seconds: float | None,
    ) -> None:
        self._version, self._evaluator, self._view = version, evaluator, view
        self._sampler, self._deadline = functools.cache(sampler), Deadline(seconds)
        self._is_open, self._is_pair = is_open(view), len(view.still_in) == 2
        self._worlds_left = 1 if self._is_open else worlds
        self._patience = version.patience * math.sqrt(math.log(worlds))

        self._is_late_pair = self._is_pair and view.talon_size <= version.late_talon
        few = version.late_cards_of_a_pair if self._is_pair else version.late_cards
        self._is_late = self._is_late_pair or view.talon_size + sum(view.hand_sizes) <= few
        bouts = version.late_bouts if self._is_late else version.early_bouts
        bouts = version.late_pair_bouts if self._is_late_pair else bouts
        self._last_bout = view.bouts + (version.open_bouts if self._is_open else bouts)

    def ranking(self) -> list[int]:
        """The legal actions, best first. Those that fall behind get no more worlds."""
        version, (actions, logits) = self._version, self._evaluator.log_priors(self._view)
        order = np.argsort(-logits, kind="stable")
        actions, logits = actions[order], logits[order].round(9)  # Equal moves stay equal.
        tried, first = len(actions), version.searched_talon
        if not self._is_open:
            margin = version.late_pair_logit_margin if self._is_late_pair else version.logit_margin
            tried = min(int((logits >= logits[0] - margin).sum()), version.contenders)
        if first is None or self._is_late or (self._is_pair and self._view.talon_size <= first):
            trust = version.trust, version.trust_in_noise
            order = race(
                lambda own: self._round(actions[own]), logits[:tried], trust, self._patience
            )
            actions[:tried] = actions[order]
        return actions.tolist()

    def values(self) -> dict[int, float]:
        """The seat's mean reward after each legal action."""
        actions = np.flatnonzero(self._view.action_mask())
        sums, worlds = np.zeros(len(actions)), 0
        while (results := self._round(actions)) is not None:
            sums, worlds = sums + results.astype(np.float64).sum(axis=1), worlds + results.shape[1]
        return dict(zip(actions.tolist(), (sums / worlds).tolist(), strict=True))

    def _round(self, actions: Indices) -> Floats | None:
        """(actions, worlds): what each of `actions` comes to in the next few worlds, if any."""
        if not self._worlds_left:
            return None
        tree, count = self._version.tree, self._version.worlds_in_a_round
        if tree and self._is_late:
            has_few_worlds = self._is_pair and self._view.talon_size <= tree.few_hidden
            count *= tree.few_hidden_rounds if has_few_worlds else 1
            results = self._by_lines(tree, actions, min(self._worlds_left, count))
        else:
            results = self._by_playouts(actions, min(self._worlds_left, count))
        self._worlds_left = 0 if self._deadline.has_passed() else self._worlds_left - len(results.T)
        return results

    def _by_playouts(self, actions: Indices, count: int) -> Floats:
        version, view = self._version, self._view
        worlds = view.sample_positions(count, self._sampler())
        worlds = worlds[np.tile(np.arange(count), len(actions))]
        worlds.step(actions.repeat(count))
        play_on(self._evaluator, worlds, self._last_bout, self._is_open)
        values = self._evaluator.values(worlds)[:, view.seat]
        if view.talon_size <= version.proving_talon and not self._is_open:
            self._proofs.correct(worlds, values, version.proof_nodes, version.proof_weight)
        return values.reshape(len(actions), count)

    def _by_lines(self, tree: TreeSettings, actions: Indices, count: int) -> Floats:
        view = self._view
        sampled = view.sample_positions(count, self._sampler())
        firsts, world_of = distinct_rows(sampled.state())
        roots = sampled[np.tile(firsts, len(actions))]
        roots.step(actions.repeat(len(firsts)))
        weights = np.tile(np.bincount(world_of) / count, len(actions))

        if self._is_open:
            allowed, beta = tree.open_lines / len(actions), tree.open_beta
        else:
            each = (
                tree.short_talon_lines if view.talon_size <= tree.short_talon else tree.pair_lines
            )
            allowed = count * (each if self._is_pair else tree.crowd_lines)
            # The others know the more of the searcher's cards, the fewer are left in the talon.
            doubt = 1 + tree.talon_doubt * max(view.talon_size - 1, 0) + (len(view.still_in) - 2)
            beta = tree.others_beta / doubt
        growth = allowed * weights, self._last_bout, self._is_open, tree.prior_power
        lines = Lines(self._evaluator, view.seat, roots, *growth)
        worth = self._solved(tree, lines, weights, beta)[:, view.seat].reshape(len(actions), -1)
        return worth[:, world_of].astype(np.float32)

    def _solved(self, tree: TreeSettings, lines: Lines, weights: Numbers, beta: float) -> Numbers:
        """The roots' values, once the solver has seen the duels that the play leads to."""
        values, of_worlds = self._evaluator.values(lines.leaves), weights[lines.roots]
        is_unsolved, win = duels_among(lines.leaves), max(self._view.rules.rewards(0))
        for most, nodes in tree.passes:
            if not is_unsolved.any() or self._deadline.has_passed():
                break
            chances = lines.back_up(values, tree.own_beta, beta)[1] + tree.least_chance
            own = values[:, self._view.seat]
            doubt = ((own + 1) * (win - own)).clip(0) + tree.least_doubt
            matters = (of_worlds * chances * doubt * is_unsolved).round(9)
            asked = np.argsort(-matters, kind="stable")[: min(most, is_unsolved.sum())]
            found, leaves = values[asked], lines.leaves[asked]
            is_unsolved[asked] = ~self._solver.correct(leaves, found, nodes, tree.proof_weight)
            values[asked] = found
        return lines.back_up(values, tree.own_beta, beta)[0]

    @functools.cached_property
    def _proofs(self) -> PlayoutProofs:
        return PlayoutProofs(self._view)

    @functools.cached_property
    def _solver(self) -> BoundedSolver:
        assert self._version.tree
        return BoundedSolver(self._version.tree.memo_entries)
