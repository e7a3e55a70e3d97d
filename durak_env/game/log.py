"""`MoveLog`: a game's moves, which can be copied in a time that does not grow with them."""

import numpy as np
from numpy.typing import NDArray

_SEALED_BYTES = 1024


class MoveLog:
    """Two bytes a move: the seat and the action. Copies share the older part, which is frozen."""

    __slots__ = ("_sealed", "_sealed_moves", "recent")

    def __init__(self) -> None:
        self._sealed: tuple[bytes, ...] = ()
        self._sealed_moves = 0
        self.recent = bytearray()  # New moves are appended here.

    def seal(self) -> None:
        """Freeze the recent moves if they are many. Only the log's one writer may call this."""
        if len(self.recent) > _SEALED_BYTES:
            self._sealed += (bytes(self.recent),)
            self._sealed_moves, self.recent = len(self), bytearray()

    def copy(self) -> "MoveLog":
        twin = MoveLog()
        twin._sealed, twin._sealed_moves = self._sealed, self._sealed_moves
        twin.recent = self.recent.copy()
        return twin

    def since(self, first: int = 0) -> NDArray[np.uint8]:
        """(moves, 2), from move number `first` on."""
        if first >= self._sealed_moves:
            moves = self.recent[2 * (first - self._sealed_moves) :]
        else:
            moves = bytearray().join((*self._sealed, self.recent))[2 * first :]
        return np.frombuffer(moves, np.uint8).reshape(-1, 2)

    def __len__(self) -> int:
        return self._sealed_moves + len(self.recent) // 2
