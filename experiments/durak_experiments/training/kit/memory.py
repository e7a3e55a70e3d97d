"""`Memory`: decisions kept to learn from again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_env import TrainingError, checks
from durak_experiments.training.kit.decisions import Decisions, padded


class Memory:
    """The newest `size` decisions or, as a `reservoir`, an even sample of all that it was given."""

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
            if name.endswith("tokens"):
                self._columns[name] = padded(self._columns[name], new.shape[1])
                new = padded(new, self._columns[name].shape[1])
            self._columns[name][places[kept]] = new[kept]
        self._added += len(decisions)

    def sample(self, count: int, random: np.random.Generator) -> Decisions:
        """Decisions drawn evenly, with replacement."""
        if not len(self):
            raise TrainingError("the memory is empty; sample it only once len(memory) > 0")
        return Decisions(**self._columns)[random.integers(len(self), size=count)]

    def state_dict(self) -> dict[str, NDArray[Any]]:
        """What a checkpoint holds of it."""
        filled = {f"column.{name}": column[: len(self)] for name, column in self._columns.items()}
        return filled | {"added": np.array(self._added)}

    def load_state_dict(self, state: dict[str, NDArray[Any]]) -> None:
        self._added, self._columns = int(state["added"]), {}
        for name in state.keys() - {"added"}:
            column = np.zeros((self._size, *state[name].shape[1:]), state[name].dtype)
            column[: len(self)] = state[name]
            self._columns[name.removeprefix("column.")] = column

    def __len__(self) -> int:
        return min(self._added, self._size)
