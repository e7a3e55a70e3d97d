"""`Memory`: the latest lessons of one table, drawn the more often the more they have to teach."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.inputs.encoder import Floats

POLICY, CRITIC = range(2)  # the columns of `interest`
_EVEN_SHARE = 0.15  # of the draws ignore the interest, which keeps the weights bounded
_LEAST_WINDOW = 2**13


class Lessons(NamedTuple):
    """One row for each decision that was studied."""

    state: NDArray[np.int8]
    action_mask: NDArray[np.int8]
    gains: NDArray[np.float16]  # by action, scaled for the loss; NaN if it was not tried
    is_open: NDArray[np.bool_]  # whether the mover can name every card
    taught: NDArray[np.float16]  # by action: the teacher's policy
    teaching: Floats  # the teacher's weight
    values: Floats  # the critic's target, clockwise from the mover
    interest: Floats  # (decisions, 2): about how large a gradient the policy and the critic get


class Memory:
    """A ring of at most `size` lessons. Only the newest third of all that it got are drawn.

    A network learns a short memory's rare mistakes by heart, and a long one's labels are stale.
    """

    def __init__(self, size: int) -> None:
        self._size, self.added = size, 0
        self._ring: Any = None

    def add(self, lessons: Lessons) -> None:
        if self._ring is None:
            self._ring = Lessons._make(
                np.zeros((self._size, *a.shape[1:]), a.dtype) for a in lessons
            )
        count = min(len(lessons.state), self._size)
        for ring, new in zip(self._ring, lessons, strict=True):
            ring[(self.added + np.arange(count)) % self._size] = np.asarray(new)[:count]
        self.added += count
        window = min(max(self.added // 3, _LEAST_WINDOW), self.added, self._size)
        self._rows = np.arange(self.added - window, self.added) % self._size
        interest = self._ring.interest.take(self._rows, 0).T.astype(np.float64, order="C") + 1e-9
        self._odds = _EVEN_SHARE + (1 - _EVEN_SHARE) * interest / interest.mean(1, keepdims=True)
        self._edges = self._odds.cumsum(axis=1)

    def draw(self, learner: int, count: int, random: np.random.Generator) -> tuple[Lessons, Floats]:
        """Lessons for the POLICY or the CRITIC, and the weights that make up for their odds."""
        edges = self._edges[learner]
        drawn = edges.searchsorted(random.random(count) * edges[-1])
        lessons = Lessons(*(ring.take(self._rows[drawn], 0) for ring in self._ring))
        return lessons, (1 / self._odds[learner, drawn]).astype(np.float32)
