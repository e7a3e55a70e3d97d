"""`Lookahead`: the network's favourite moves, tried in the same likely worlds."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.search.budget import Deadline
from durak_agents.search.champion.duels import QuickProofs
from durak_agents.search.champion.endgame import is_open
from durak_agents.search.champion.playouts import Playouts
from durak_env import View

_CONTENDERS = 4
_TRUST = 0.004  # A logit is worth this much reward, and more while the playouts are few and noisy.
_PROVING_TALON = 4  # Earlier, proofs add little to what the critic says.


class Lookahead:
    """One search of a view, over at most so many `worlds`, which are a function of `key`."""

    _logit_margin = 6.0  # A move that the network likes this much less than its best is not tried.
    _trust_in_noise = 2.0
    _worlds_in_a_round = 24

    def __init__(
        self, playouts: Playouts, view: View, key: int, worlds: int, seconds: float | None
    ) -> None:
        self._playouts, self._view, self._key = playouts, view, key
        self._deadline = Deadline(seconds)
        self._is_open = is_open(view)
        self._worlds_left = 1 if self._is_open else worlds
        # The standard errors by which a move may trail: 1.4 at 72 worlds, and at most 3.
        self._patience = 0.7 * math.sqrt(math.log(worlds))

    def ranking(self) -> list[int]:
        """The legal actions, best first. Those that fall behind get no more worlds."""
        actions, logits = self._playouts.logits(self._view)
        order = np.argsort(-logits, kind="stable")
        actions, logits = actions[order], logits[order].round(9)  # Equal moves stay equal.
        ranked = left = np.arange(len(actions))
        if not self._is_open:
            left = np.flatnonzero(logits >= logits[0] - self._logit_margin)[:_CONTENDERS]
        tally = _Tally(len(left))
        while len(left) > 1 and self._worlds_left:
            tally.add(left, self._round(actions[left]))
            scores, error = tally.scores(left, logits[left], self._trust_in_noise)
            order = np.argsort(-scores, kind="stable")
            ranked = np.concatenate([left[order], ranked[len(left) :]])
            left = left[order][scores[order] >= scores.max() - self._patience * error]
        return actions[ranked].tolist()

    def values(self) -> dict[int, float]:
        """The seat's mean reward after each legal action."""
        actions = np.flatnonzero(self._view.action_mask())
        tally = _Tally(len(actions))
        while self._worlds_left:
            tally.add(np.arange(len(actions)), self._round(actions))
        return dict(zip(actions.tolist(), (tally.sums / tally.worlds).tolist(), strict=True))

    @functools.cached_property
    def _sampler(self) -> Any:
        return self._playouts.sampler(self._view, self._key)

    @functools.cached_property
    def _proofs(self) -> QuickProofs:
        return QuickProofs(self._view)

    def _horizon(self) -> int:
        """How many bouts a playout may last. The nearer the end, the more the critic overlooks."""
        view = self._view
        if self._is_open:
            return 12
        if view.talon_size <= 10 and len(view.still_in) == 2:
            return 6
        return 3 if view.talon_size + sum(view.hand_sizes) <= 24 else 1

    def _round(self, actions: Indices) -> Floats:
        """(actions, worlds): what each of `actions` comes to in the next few worlds."""
        view, count = self._view, min(self._worlds_left, self._worlds_in_a_round)
        worlds = view.sample_positions(count, self._sampler)[
            np.tile(np.arange(count), len(actions))
        ]
        self._playouts.play(
            worlds, actions.repeat(count), view.bouts + self._horizon(), self._is_open
        )
        values = self._playouts.values(worlds)[:, view.seat]
        if view.talon_size <= _PROVING_TALON and not self._is_open:
            self._proofs.correct(worlds, values)
        self._spend(count)
        return values.reshape(len(actions), count)

    def _spend(self, worlds: int) -> None:
        self._worlds_left = 0 if self._deadline.has_passed() else self._worlds_left - worlds


class _Tally:
    """Sums and products of the moves' results, from which their differences' errors follow."""

    def __init__(self, moves: int) -> None:
        self.worlds = 0
        self.sums, self._products = np.zeros(moves), np.zeros((moves, moves))

    def add(self, moves: Indices, results: Floats) -> None:
        exact = results.astype(np.float64)  # so that a move does not hang on how BLAS rounds
        self.worlds += exact.shape[1]
        self.sums[moves] += exact.sum(axis=1)
        self._products[np.ix_(moves, moves)] += exact @ exact.T

    def scores(
        self, moves: Indices, logits: Any, trust_in_noise: float
    ) -> tuple[NDArray[np.float64], float]:
        """Each move's mean plus a bonus from the policy's logit, and a difference's error."""
        means = self.sums[moves] / self.worlds
        spread = self._products[np.ix_(moves, moves)] / self.worlds - np.outer(means, means)
        differences = 2 * (np.trace(spread) - spread.sum() / len(moves)) / (len(moves) - 1)
        noise = max(differences, 0.0) / max(self.worlds - 1, 1)
        return means + (_TRUST + trust_in_noise * noise) * logits, noise**0.5
