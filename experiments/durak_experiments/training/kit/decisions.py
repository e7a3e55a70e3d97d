"""`Decisions`: named arrays with a row for each decision."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from durak_env import SettingError, checks
from durak_env.compiler import kernel

_SEEN = ("observation", "action_mask", "tokens", "token_lengths")


class Decisions:
    """NumPy arrays of equal length, read as attributes. Indexing takes some rows of them all.

    >>> played = Decisions(action=np.array([4, 7, 9]), seat=np.array([0, 1, 0]))
    >>> played[played.seat == 0].action
    array([4, 9])
    """

    def __init__(self, **columns: ArrayLike) -> None:
        self.columns = {name: np.asarray(column) for name, column in columns.items()}
        shapes = {name: column.shape[:1] for name, column in self.columns.items()}
        if len(set(shapes.values())) != 1 or () in shapes.values():
            raise SettingError(f"the columns of Decisions must be of one length, not {shapes}")

    def having(self, **columns: ArrayLike) -> "Decisions":
        """These decisions with more columns, or with some replaced."""
        return Decisions(**self.columns | columns)

    def seen(self) -> "Decisions":
        """Only what the policy reads, which is far less to remember."""
        return Decisions(**{name: self.columns[name] for name in _SEEN if name in self.columns})

    def batches(self, size: int, random: np.random.Generator) -> Iterator["Decisions"]:
        """Every row once, shuffled, in even parts of about `size`."""
        if len(self):
            for rows in np.array_split(random.permutation(len(self)), max(1, len(self) // size)):
                yield self[rows]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, rows: Any) -> "Decisions":
        return Decisions(**{name: column[rows] for name, column in self.columns.items()})

    def __getattr__(self, name: str) -> NDArray[Any]:
        columns = vars(self).get("columns", {})
        if name not in columns:
            raise AttributeError(checks.unknown("column", name, columns))
        return columns[name]


def joined(parts: Sequence[Decisions]) -> Decisions:
    columns = {name: [part.columns[name] for part in parts] for name in parts[0].columns}
    if "tokens" in columns:
        longest = max(tokens.shape[1] for tokens in columns["tokens"])
        columns["tokens"] = [padded(tokens, longest) for tokens in columns["tokens"]]
    return Decisions(**{name: np.concatenate(arrays) for name, arrays in columns.items()})


def padded(tokens: NDArray[Any], length: int) -> NDArray[Any]:
    spare = length - tokens.shape[1]
    return np.pad(tokens, [(0, 0), (0, spare), (0, 0)]) if spare > 0 else tokens


def deal_numbers(first_states: NDArray[np.int8]) -> NDArray[np.int64]:
    """A hash of each game's first state, which is the same whenever the deal is."""
    factors = np.random.PCG64(0).random_raw(first_states.shape[1])
    return (first_states.astype(np.uint64) @ factors >> 16).astype(np.int64)


def summed_back(terms: ArrayLike, factors: ArrayLike, links: ArrayLike) -> NDArray[np.float32]:
    """`sums[i] = terms[i] + factors[i] * sums[links[i]]`, where a link is a later row, or -1.

    Returns, advantages and traces all have this form.

    >>> summed_back([0, 0, 1], 0.5, links=[2, -1, -1]).tolist()
    [0.5, 0.0, 1.0]
    """
    sums, later = np.array(terms, np.float32), np.ascontiguousarray(links, np.int64)
    is_later = (later > np.arange(len(later))) & (later < len(later))
    if sums.shape != later.shape or not (is_later | (later == -1)).all():
        raise SettingError("each term needs a link to a later row, or -1; sum before taking rows")
    _sum_back(sums, np.full_like(sums, factors), later)
    return sums


@kernel
def _sum_back(sums: Any, factors: Any, links: Any) -> None:
    for i in range(len(sums) - 1, -1, -1):
        if links[i] >= 0:
            sums[i] += factors[i] * sums[links[i]]
