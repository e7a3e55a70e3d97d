"""`Memory`: the replay buffer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_env import TrainingError, checks
from durak_env.pickling import pickled
from durak_experiments.training.decisions import Decisions, even


@pickled
class Memory:
    """A replay buffer: the newest `size` decisions or, as a `reservoir`, an even sample of all.

    >>> memory, random = Memory(2), np.random.default_rng(0)
    >>> memory.add(Decisions(action=np.array([4, 7, 9])), random)
    >>> sorted(set(memory.sample(100, random).action.tolist()))
    [7, 9]
    """

    _odds: dict[Any, Any] | None = None  # for sampling by priority, until more is added

    def __init__(self, size: int, *, reservoir: bool = False) -> None:
        self._size, self._reservoir = checks.integer("size", size, 1, 10**9), reservoir
        self._columns: dict[str, NDArray[Any]] = {}
        self._added = 0

    def add(self, decisions: Decisions, random: np.random.Generator) -> None:
        """Remember them. They must have the same columns at every call."""
        if self._columns and self._columns.keys() != decisions.columns.keys():
            raise TrainingError(
                f"the memory holds the columns {[*self._columns]}, not {[*decisions.columns]}"
            )
        places = self._added + np.arange(len(decisions))
        if self._reservoir:
            places = np.where(places < self._size, places, random.integers(places + 1))
        else:
            places %= self._size
        kept = np.flatnonzero(places < self._size)
        for name, new in decisions.columns.items():
            if name not in self._columns:
                self._columns[name] = np.zeros((self._size, *new.shape[1:]), new.dtype)
            self._columns[name], new = even(self._columns[name], new)
            self._columns[name][places[kept]] = new[kept]
        self._added, self._odds = self._added + len(decisions), None

    def sample(
        self,
        count: int,
        random: np.random.Generator,
        *,
        newest: int | None = None,
        priority: str | None = None,
        uniform: float = 0.15,
    ) -> Decisions:
        """Decisions drawn with replacement, from all or from the `newest` so many.

        They are drawn evenly or else, but for the share `uniform`, in proportion to the column
        `priority`. They then have a column `weight`, which makes up for that in a mean.
        """
        if not len(self):
            raise TrainingError("the memory is empty; sample it only once len(memory) > 0")
        held, window = Decisions(**self._columns), len(self)
        if newest is not None and not self._reservoir:
            window = min(window, checks.integer("newest", newest, 1, 2**62))
        first = self._added - window if window < len(self) else 0
        if priority is None:
            return held[(first + random.integers(window, size=count)) % self._size]
        self._odds = self._odds or {}
        if (key := (window, priority, uniform)) not in self._odds:
            column = getattr(held, priority).take(np.arange(first, first + window), mode="wrap")
            priorities = column.astype(np.float64) + 1e-9
            odds = uniform + (1 - uniform) * priorities / priorities.mean()
            self._odds[key] = odds, odds.cumsum()
        odds, edges = self._odds[key]
        drawn = edges.searchsorted(random.random(count) * edges[-1])
        return held[(first + drawn) % self._size].having(weight=1 / odds[drawn])

    def state_dict(self) -> dict[str, NDArray[Any]]:
        """What a checkpoint holds of it."""
        filled = {f"column.{name}": column[: len(self)] for name, column in self._columns.items()}
        return filled | {"added": np.array(self._added)}

    def load_state_dict(self, state: dict[str, NDArray[Any]]) -> None:
        self._added, self._columns, self._odds = int(state["added"]), {}, None
        for name in state.keys() - {"added"}:
            column = np.zeros((self._size, *state[name].shape[1:]), state[name].dtype)
            column[: len(self)] = state[name]
            self._columns[name.removeprefix("column.")] = column

    def __len__(self) -> int:
        return min(self._added, self._size)
