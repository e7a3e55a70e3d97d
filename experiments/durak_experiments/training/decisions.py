"""`Decisions`: named arrays with a row for each decision, and the sums that run along them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from durak_env import SettingError, checks
from durak_env.compiler import kernel
from durak_env.pickling import pickled

_SEEN = ("observation", "action_mask", "tokens", "token_lengths", "table")


@pickled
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

    @staticmethod
    def join(parts: Sequence["Decisions"]) -> "Decisions":
        """The rows of one part after another. Narrower columns are padded with zeros."""
        if len(parts) == 1:
            return parts[0]
        if not parts or any(part.columns.keys() != parts[0].columns.keys() for part in parts):
            raise SettingError("join needs one or more Decisions, all with the same columns")
        columns = {name: [part.columns[name] for part in parts] for name in parts[0].columns}
        return Decisions(**{name: np.concatenate(even(*own)) for name, own in columns.items()})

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
        if isinstance(rows, np.ndarray) and rows.dtype.kind == "i":  # `take` is much quicker.
            return Decisions(**{name: own.take(rows, 0) for name, own in self.columns.items()})
        return Decisions(**{name: column[rows] for name, column in self.columns.items()})

    def __getattr__(self, name: str) -> NDArray[Any]:
        columns = vars(self).get("columns", {})
        if name not in columns:
            raise AttributeError(checks.unknown("column", name, columns))
        return columns[name]


def even(*columns: NDArray[Any]) -> list[NDArray[Any]]:
    """The columns, padded to one width. Tokens differ in it, and so do the arrays of two tables."""
    widest = max(column.shape[1:2] for column in columns)
    return [
        column
        if column.shape[1:2] == widest
        else np.pad(
            column, [(0, 0), (0, widest[0] - column.shape[1])] + [(0, 0)] * (column.ndim - 2)
        )
        for column in columns
    ]


def next_rows(*keys: ArrayLike) -> NDArray[np.int64]:
    """For each row, the next one that has the same value of every key, or -1.

    >>> next_rows([7, 8, 7, 7]).tolist()
    [2, -1, 3, -1]
    """
    stacked = np.array(keys)
    order = np.lexsort(stacked)
    earlier, later = order[:-1], order[1:]
    is_same = (stacked[:, earlier] == stacked[:, later]).all(axis=0)
    links = np.full(len(order), -1)
    links[earlier[is_same]] = later[is_same]
    return links


def summed_back(terms: ArrayLike, factors: ArrayLike, links: ArrayLike) -> NDArray[np.float32]:
    """`sums[i] = terms[i] + factors[i] * sums[links[i]]`, where a link is a later row, or -1.

    Returns, advantages and traces all have this form. A term may be a row, with a number for each
    seat.

    >>> summed_back([0, 0, 1], 0.5, links=[2, -1, -1]).tolist()
    [0.5, 0.0, 1.0]
    """
    sums, later = np.array(terms, np.float32, order="C"), np.ascontiguousarray(links, np.int64)
    is_later = (later > np.arange(len(later))) & (later < len(later))
    if sums.shape[:1] != later.shape or not (is_later | (later == -1)).all():
        raise SettingError("each term needs a link to a later row, or -1; sum before taking rows")
    if sums.size:
        rows = sums.reshape(len(sums), -1)
        _sum_back(rows, np.full_like(sums, factors).reshape(rows.shape), later)
    return sums


@kernel
def _sum_back(sums: Any, factors: Any, links: Any) -> None:
    for i in range(len(sums) - 1, -1, -1):
        for j in range(sums.shape[1] if links[i] >= 0 else 0):
            sums[i, j] += factors[i, j] * sums[links[i], j]
