"""`Belief`: deals in which the opponent would have made the moves that it did make.

It is sequential Monte Carlo with tempering. Decks are dealt evenly, and the likelihood of the moves
is brought in by stages. Each stage resamples the decks, and varies them by Metropolis swaps.
"""

from collections.abc import Callable

import numpy as np

from durak_agents.inference.constraints import DealConstraints, Floats, Indices
from durak_env import Player, Positions, View

# A deck's *fit* is a pair: the log likelihood of the moves that it explains, and how many *misses*
# it has, which are moves that the opponent would never make in it. Its log weight is the dot
# product of that with one of these.
_EVEN = np.zeros(2)
_LENIENT = np.array([1, np.log(0.02)])
_STRICT = np.array([1, -100.0])

_SWAPS = 4  # offered to each deck at each stage
_SURVIVORS = 1 / 3  # A stage leaves an effective sample of at least this share of the decks.
_FEWEST_SURVIVORS = 1 / 8  # the same, when decks from earlier in the game are brought up to date
_PATIENCE = 8  # further stages in which to look for a deck without a miss


class Belief:
    """One seat's belief during one game, as `size` decks. A miss counts as 2% likely.

    `chances(worlds, actions)` says how likely `player` is to choose each action in its world.
    Given `latest`, only so many of its moves count.
    """

    def __init__(
        self,
        player: Player,
        chances: Callable[[Positions, Indices], Floats],
        size: int,
        random: np.random.Generator,
        latest: int | None = None,
    ) -> None:
        self._chances, self._size, self._random, self._latest = chances, size, random, latest
        self._recalls = not player.batched or bool(getattr(player.agent, "needs_history", True))
        self._decks: Indices = np.zeros((0, player.rules.deck), np.int64)
        self._fits: Floats = np.zeros((0, 2))
        # The `DealConstraints.questions` so far, sorted, and their chances. The last is a sentinel.
        self._asked, self._answers = np.array([2**63 - 1]), np.ones(1)

    def observe(self, view: View) -> None:
        """Take in the game so far. After the first time, this is a quicker and rougher update."""
        self._constraints = constraints = DealConstraints(view)
        self._moves = constraints.their_moves[-(self._latest or 0) :]
        decks = constraints.repaired(self._decks, self._random)
        if len(kept := np.flatnonzero(constraints.lead_chances(decks))):
            kept = np.resize(kept, self._size)
            before, self._decks = self._fits[kept], decks[kept]
            self._fits = self._fits_of(self._decks)
            gains = np.minimum((self._fits - before) @ _LENIENT, 0)
            self._resample(gains * _bearable(gains, _FEWEST_SURVIVORS))
            self._vary(_LENIENT)
        else:
            even = view.sample_positions(self._size, self._random.integers(2**63))
            self._decks = even.decks.astype(np.int64)
            self._fits = self._fits_of(self._decks)
            self._temper(_EVEN, _LENIENT)

    def rule_out_misses(self) -> int | None:
        """Keep to decks without a miss. If none is found, return the move that most decks miss."""
        for _ in range(_PATIENCE):
            if not self._fits[:, 1].all():
                self._temper(_LENIENT, _STRICT)
                return None
            self._vary(_LENIENT)
        return int(self._moves[(self._likelihoods(self._decks) == 0).sum(axis=0).argmax()])

    def worlds(self, count: int) -> Positions:
        """Games that fit the latest view, each with a talon shuffled for itself."""
        rows = np.resize(self._random.permutation(self._size), count)
        decks, numbers = np.unique(self._decks, axis=0, return_inverse=True)
        worlds = self._constraints.worlds(decks)[numbers.ravel()[rows]]
        if (face_down := int(worlds.talon_size[0]) - 1) > 1:
            depths = np.broadcast_to(np.arange(face_down), (count, face_down))
            worlds.reorder_talon(self._random.permuted(depths, axis=1))
        return worlds

    def _temper(self, powers: Floats, goal: Floats) -> None:
        share = 0.0
        while share < 1:
            gains = self._fits @ (goal - powers)
            share = _bearable(gains, _SURVIVORS)
            powers = powers + share * (goal - powers)
            self._resample(share * gains)
            self._vary(powers)

    def _resample(self, log_weights: Floats) -> None:
        """Systematic resampling: each deck is kept about as often as its weight says."""
        ends = np.exp(log_weights - log_weights.max()).cumsum()
        marks = (np.arange(self._size) + 1 - self._random.random()) / self._size
        kept = np.searchsorted(ends, marks * ends[-1])
        self._decks, self._fits = self._decks[kept], self._fits[kept]

    def _vary(self, powers: Floats) -> None:
        constraints, decks, fits = self._constraints, self._decks, self._fits
        leads = constraints.lead_chances(decks)
        for _ in range(_SWAPS):
            offered, ratios = constraints.swapped(decks, self._random)
            new_leads = constraints.lead_chances(offered)
            rows = np.flatnonzero(new_leads)
            new = self._fits_of(offered[rows])
            gains = np.log((ratios * new_leads / leads)[rows]) + (new - fits[rows]) @ powers
            is_taken = self._random.random(len(rows)) < np.exp(np.minimum(gains, 0))
            rows = rows[is_taken]
            decks[rows], fits[rows], leads[rows] = offered[rows], new[is_taken], new_leads[rows]

    def _fits_of(self, decks: Indices) -> Floats:
        chances = self._likelihoods(decks)
        is_miss = chances == 0
        return np.stack([np.log(chances + is_miss).sum(axis=1), is_miss.sum(axis=1)], axis=1)

    def _likelihoods(self, decks: Indices) -> Floats:
        """(decks, moves): each move's chance. The opponent is asked each question only once."""
        moves = self._moves
        questions, places, numbers = np.unique(
            self._constraints.questions(decks, moves, self._recalls).ravel(),
            return_index=True,
            return_inverse=True,
        )
        at = self._asked.searchsorted(questions)
        answers = self._answers[at]
        if (new := self._asked[at] != questions).any():
            rows, columns = np.divmod(places[new], len(moves))
            answers[new] = self._ask(decks[rows], moves[columns])
            self._asked = np.insert(self._asked, at[new], questions[new])
            self._answers = np.insert(self._answers, at[new], answers[new])
        return answers[numbers].reshape(len(decks), len(moves))

    def _ask(self, decks: Indices, moves: Indices) -> Floats:
        """The chance of the move with each of the numbers `moves`, in the deck beside it."""
        worlds = self._constraints.replayed(decks, moves)
        chances = np.ones(len(decks))  # A move that was stepped over was forced in that deck.
        if (asked := worlds.moves_made == moves).any():
            chances[asked] = self._chances(worlds[asked], self._constraints.actions[moves[asked]])
        return chances


def _bearable(log_weights: Floats, survivors: float) -> float:
    """The share of `log_weights` that leaves so large a share of the sample effective."""
    share, lags = 1.0, log_weights - log_weights.max()
    while (weights := np.exp(share * lags)).mean() ** 2 < survivors * (weights**2).mean():
        share *= 0.8
    return share
