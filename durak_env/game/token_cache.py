"""`TokenCache`: the histories of many games, kept up to date only if somebody asks for them."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_env import checks
from durak_env.engine import many
from durak_env.engine.actions import MOVE_KINDS
from durak_env.engine.knowledge import CLUES, TRAIL
from durak_env.engine.state import States, new_states
from durak_env.engine.tokens import MARKS
from durak_env.errors import SettingError
from durak_env.game.actions import Indices
from durak_env.game.notation import ACE, KINDS, SUITS
from durak_env.game.rules import Rules, numbering

Tokens = tuple[NDArray[np.int8], Indices]  # (games, longest, 4), and each game's length

_MAX_TOKENS = 2**30


class TokenCache:
    """It replays only the moves that were made since it was last asked about a game."""

    def __init__(self, size: int) -> None:
        self._trails = np.zeros(size, TRAIL)
        self._tokens = np.zeros((size, 0), np.int32)
        self._marks = np.zeros(size, MARKS)

    def forget(self, which: Indices) -> None:
        """These games have been replaced."""
        self._marks["is_begun"][which] = False

    def tokens(
        self,
        games: tuple[States, Any, Any],
        which: Indices,
        seats: Indices,
        last: int | None,
        trails: bool,
    ) -> Tokens:
        """The `games` are states, logs and `given`. `trails` prepares for `clues` too."""
        while (longest := many.cache_tokens_each(games, self._arrays(), which, trails)) < 0:
            width = (int(games[0]["moves"].max()) + 64) * 3 // 2
            if width * len(self._tokens) > _MAX_TOKENS:
                raise SettingError(
                    f"the histories would take over {_MAX_TOKENS:,} tokens; use fewer games at once"
                )
            room = np.zeros((len(self._tokens), width - self._tokens.shape[1]), np.int32)
            self._tokens = np.hstack([self._tokens, room])  # For one game, `pad` is much slower.
        rows = np.empty((len(which), width_of(longest, last), 4), np.int8)
        lengths = np.empty(len(which), np.int64)
        many.tokens_each(self._arrays(), which, seats, _packed(rows), lengths)
        return rows, lengths

    def clues(self, which: Indices, seats: Indices) -> Any:
        """What each of the `seats` knows of the deal, after `tokens` with `trails`."""
        clues = new_states(len(which), CLUES)
        many.clues_each(self._trails, which, seats, clues)
        return clues

    def _arrays(self) -> tuple[Any, Any, Any]:
        return self._trails, self._tokens, self._marks


def _packed(tokens: NDArray[np.int8]) -> NDArray[np.int32]:
    return tokens.view(np.int32).reshape(tokens.shape[:2])


def width_of(longest: int, last: int | None) -> int:
    return longest if last is None else min(longest, checks.integer("last", last, 1, _MAX_TOKENS))


def newest(history: Tokens, last: int | None) -> Tokens:
    """A copy of the `last` tokens of each game, or of all."""
    tokens, lengths = history
    width = width_of(tokens.shape[1], last)
    if width == tokens.shape[1]:
        return tokens.copy(), lengths.copy()
    places = np.maximum(lengths - width, 0)[:, None] + np.arange(width)
    kept = np.take_along_axis(_packed(tokens), places, axis=1)
    return kept.view(np.int8).reshape(len(tokens), width, 4), np.minimum(lengths, width)


def actions_in(rules: Rules, tokens: NDArray[np.int8]) -> NDArray[np.uint8]:
    """The moves among one game's tokens."""
    kinds, _, ranks, suits = tokens[(tokens[:, 0] >= 1) & (tokens[:, 0] <= MOVE_KINDS)].T
    return actions_by_token(rules)[kinds - 1, ranks, suits]


@functools.lru_cache(maxsize=32)
def actions_by_token(rules: Rules) -> NDArray[np.uint8]:
    actions = np.zeros((MOVE_KINDS, ACE + 1, len(SUITS) + 1), np.uint8)
    for action, move in enumerate(numbering(rules).moves):
        card = (move.card.rank, SUITS.index(move.card.suit) + 1) if move.card else (0, 0)
        actions[KINDS.index(move.kind), *card] = action
    return actions
