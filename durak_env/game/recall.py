"""`PerfectRecall`: an information state as a tensor, for OpenSpiel and for the flat network."""

import contextlib
import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from durak_env import checks
from durak_env.compiler import compiled, kernel
from durak_env.engine.actions import MOVE_KINDS
from durak_env.engine.bitboards import lowest
from durak_env.engine.tokens import DRAW
from durak_env.errors import RulesError, SettingError
from durak_env.game.length import most_moves
from durak_env.game.notation import ACE, SUITS
from durak_env.game.rules import Rules, resolve_rules
from durak_env.game.token_cache import actions_by_token
from durak_env.pickling import pickled


@pickled
class PerfectRecall:
    """What a seat remembers of a short game, as ones and zeros. With its observation, this is
    OpenSpiel's `information_state_tensor`. Rules whose games are too long raise a `RulesError`.

    A `compact` one holds the same in fewer values: an attack and a defence with one card
    share a column, as they are never both legal, and podkidnoy has none for transfers.

    >>> from durak_env import Positions, preset
    >>> recall, positions = PerfectRecall(preset("tiny")), Positions.deal(preset("tiny"), 3, 0)
    >>> recall.encode(positions.tokens()[0], positions.to_play).shape
    (3, 320)
    """

    max_size = 2**15

    def __init__(self, rules: Rules, *, compact: bool = False) -> None:
        self.rules = rules = resolve_rules(rules)
        columns = np.arange(rules.num_actions)
        if checks.flag("compact", compact):
            columns[rules.deck :] -= rules.deck
            if rules.variant == "podkidnoy":
                columns[2 * rules.deck :] = 0
                columns[-2:] = rules.deck, rules.deck + 1  # take and pass
        self._columns = columns[actions_by_token(rules)]
        self.shapes: dict[str, tuple[int, ...]] = {
            "seat": (rules.players,),
            "lead": (rules.players,),
            "face_up": (rules.deck,),
            "dealt": (rules.deck,),
            "drawn": (rules.deck - rules.players * rules.hand_size, rules.deck),
            "moves": (most_moves(rules), int(columns[-1]) + 1),
        }
        self._ends = tuple(itertools.accumulate(map(math.prod, self.shapes.values())))
        self.size = self._ends[-1]
        if self.size > self.max_size:
            raise RulesError(
                f"games by {rules} are too long for a tensor with perfect recall: it would have "
                f"{self.size:,} values, and may have {self.max_size:,}. Use a preset, or a "
                "smaller deck or max_bouts"
            )
        self._cards = np.full((ACE + 1, len(SUITS) + 1), -1)  # by a token's rank and suit
        for index, card in enumerate(rules.cards):
            self._cards[card.rank, SUITS.index(card.suit) + 1] = index

    @classmethod
    def fits(cls, rules: Rules) -> bool:
        """Whether games by `rules` are short enough."""
        with contextlib.suppress(RulesError):
            return bool(cls(rules))
        return False

    def encode(self, tokens: ArrayLike, seats: ArrayLike = 0) -> NDArray[np.int8]:
        """(games, size), from the whole `tokens` of one seat in each game.

        Without their `seats`, each is taken as seat 0, so that `lead` counts from it.
        """
        tokens, own = np.asarray(tokens), np.asarray(seats)
        if tokens.shape[2:] != (4,) or tokens.dtype.kind != "i":
            raise SettingError(f"give the integers (games, longest, 4) of tokens(), not {tokens!r}")
        if own.shape not in ((), (len(tokens),)) or own.dtype.kind not in "iu":
            raise SettingError(f"give one seat for each of the {len(tokens)} games, not {seats!r}")
        tokens = np.ascontiguousarray(tokens, np.int8)
        out, own = np.zeros((len(tokens), self.size), np.int8), np.full(len(tokens), own, np.int64)
        sizes = self.rules.deck, self.shapes["moves"][1]
        if not _write(tokens, own, self._cards, self._columns, sizes, self._ends, out):
            raise SettingError(
                f"these are not the whole tokens and the seats of games by {self.rules}"
            )
        return out


@kernel
def _write(
    tokens: Any, seats: Any, cards: Any, columns: Any, sizes: Any, ends: Any, out: Any
) -> bool:
    """False if a token or a seat makes no sense. The moves tell who moved and who drew."""
    (deck, move_size), (players, face_up, dealt, drawn, moves, size) = sizes, ends
    for i in range(len(tokens)):
        row, next_draw, next_move, fresh = out[i], drawn, moves, 0
        if not 0 <= seats[i] < players:
            return False
        for k in range(tokens.shape[1]):
            kind, seat = tokens[i, k, 0], tokens[i, k, 1]
            rank, suit = tokens[i, k, 2], tokens[i, k, 3]
            if not (0 <= rank < len(cards) and 0 <= suit < cards.shape[1]):
                return False
            card = cards[rank, suit]
            if (rank and card < 0) or (k == 0 and kind <= DRAW):
                return False
            if k == 0:
                row[seats[i]] = row[players + (seats[i] + seat) % players] = 1
                if card >= 0:
                    row[face_up + card] = 1
            elif kind == DRAW and seat == 0 and card >= 0:
                if next_move == moves:
                    row[dealt + card] = 1
                else:
                    fresh |= 1 << card
            elif 0 < kind <= MOVE_KINDS:
                next_draw, fresh = _write_draw(fresh, deck, row[:moves], next_draw), 0
                if next_move < size:
                    row[next_move + columns[kind - 1, rank, suit]] = 1
                next_move += move_size
            elif kind == 0:
                break
        _write_draw(fresh, deck, row[:moves], next_draw)
    return True


@compiled
def _write_draw(cards: int, deck: int, row: Any, at: int) -> int:
    """Write a draw's cards by index, and return where the next goes. Only a position that was set
    up with a longer talon than any deal's can have more than fit in `row`.
    """
    while cards and at < len(row):
        row[at + lowest(cards)] = 1
        cards, at = cards & cards - 1, at + deck
    return at
