"""`Layout`: the names of the parts of an observation."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from durak_env import checks
from durak_env.engine import fields
from durak_env.engine.fields import FLAGS, SEAT_SETS
from durak_env.engine.state import MAX_HISTORY
from durak_env.errors import SettingError
from durak_env.game.notation import CARD_KINDS, KINDS, SUITS, Card, Move
from durak_env.game.rules import Rules, resolve_rules
from durak_env.pickling import pickled

CARD_SETS = (*fields.OWN_AND_TABLE, "known", "other_hands")
_COUNTS = ("hand_sizes", "talon_size", "room", "talon_order")


@pickled
class Layout:
    """Where each named field lies in a flat observation. Seats count from the observer.

    With `state=True` it describes `state()` instead: an observation and then the hidden cards.

    >>> from durak_env import Game
    >>> game = Game.from_position(hands=["7H 9D", "7S 8C"], talon="KD 6S")
    >>> layout, observation = Layout(game.rules), game.view(0).observation()
    >>> observation[layout["hand_sizes"]].tolist()
    [2, 2]
    >>> layout.decode(observation)["hand"]
    (Card('7H'), Card('9D'))
    """

    version = 1
    max_history = MAX_HISTORY

    def __init__(
        self, rules: Rules | None = None, history: int = 0, *, state: bool = False
    ) -> None:
        self.rules = resolve_rules(rules)
        self.history = checks.integer("history", history, 0, 0 if state else MAX_HISTORY)
        sizes = fields.plain_dimensions(
            self.rules.deck, self.rules.suits, self.rules.players, self.history
        )
        size_of = dict(zip(fields.DIMENSIONS, sizes, strict=True))
        listed = fields.PRESENT | (fields.HISTORY if history else fields.HIDDEN if state else {})
        self.shapes = {name: tuple(size_of[d] for d in shape) for name, shape in listed.items()}

        self.size = 0
        self._slices = {}
        for name, shape in self.shapes.items():
            self._slices[name] = slice(self.size, self.size + math.prod(shape))
            self.size += math.prod(shape)

    def __getitem__(self, name: str) -> slice:
        """The slice of the flat array that holds a field."""
        return self._slices[checks.choice("field", name, self._slices)]

    def __iter__(self) -> Any:
        return iter(self.shapes)

    def __repr__(self) -> str:
        return f"<Layout v{self.version} of {self.size} values: {', '.join(self.shapes)}>"

    @property
    def high(self) -> NDArray[np.int8]:
        """The largest value of each entry. The smallest is 0."""
        high = np.ones(self.size, np.int8)
        for name in self.shapes.keys() & _COUNTS:
            high[self[name]] = self.rules.deck
        return high

    def split(self, observation: ArrayLike) -> dict[str, NDArray[Any]]:
        """Every field by name, in its own shape, for one observation or a batch. No copies."""
        array = np.asarray(observation)
        if array.ndim == 0 or array.shape[-1] < self.size:
            raise SettingError(
                f"expected observations of {self.size} values, not the shape {array.shape}; "
                "make the Layout with the environment's rules and history"
            )
        return {
            name: array[..., where].reshape(array.shape[:-1] + self.shapes[name])
            for name, where in self._slices.items()
        }

    def decode(self, observation: ArrayLike) -> dict[str, Any]:
        """One observation as cards, seats, numbers and moves, for people to read."""
        if np.ndim(observation) != 1:
            raise SettingError("decode reads one flat observation; use split for a batch")
        parts = self.split(observation)
        decoded = {
            name: self._decode_field(name, values)
            for name, values in parts.items()
            if not name.startswith("history")
        }
        if self.history:
            rows = zip(*(parts[f"history_{x}"] for x in ("seat", "kind", "card")), strict=True)
            decoded["history"] = tuple(self._decode_move(*row) for row in rows if row[0].any())
        return decoded

    def _decode_field(self, name: str, values: NDArray[Any]) -> Any:
        if name in CARD_SETS:
            return self._cards(values) if values.ndim == 1 else tuple(map(self._cards, values))
        if name in SEAT_SETS:
            return tuple(np.flatnonzero(values).tolist())
        if name in FLAGS:
            return bool(values)
        if name == "trump":
            return SUITS[values.argmax()]
        if name == "seat":
            return int(values.argmax())
        if name == "talon_order":
            return tuple(self.rules.cards[card] for card in values.argsort() if values[card])
        return tuple(values.astype(int).tolist()) if values.ndim else int(values)

    def _cards(self, plane: NDArray[Any]) -> tuple[Card, ...]:
        return tuple(self.rules.cards[card] for card in np.flatnonzero(plane))

    def _decode_move(self, seat: Any, kind: Any, card: Any) -> tuple[int, Move]:
        word = KINDS[kind.argmax()]
        return int(seat.argmax()), Move(word, self._cards(card)[0] if word in CARD_KINDS else None)


def observation_size(rules: Rules, history: int, state: bool = False) -> int:
    """`Layout(rules, history, state=state).size`, quickly."""
    history = checks.integer("history", history, 0, MAX_HISTORY)
    return _size(rules.players, rules.deck, rules.suits, history, state)


@functools.cache
def _size(players: int, deck: int, suits: int, history: int, state: bool) -> int:
    return Layout(Rules(players, deck=deck, suits=suits, hand_size=1), history, state=state).size
