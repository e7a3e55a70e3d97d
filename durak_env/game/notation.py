"""Suits, cards and moves, and their notation both ways."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from durak_env import checks
from durak_env.errors import NotationError
from durak_env.pickling import pickled

ACE = 14
CARD_KINDS = ("attack", "defend", "transfer")
WORD_KINDS = ("show", "take", "pass")
KINDS = CARD_KINDS + WORD_KINDS

_RANK_NAMES = {rank: str(rank) for rank in range(2, 11)} | dict(enumerate("JQKA", 11))
_RANKS = {name: rank for rank, letter in _RANK_NAMES.items() for name in (letter, str(rank))}
# Latin T is the ten; the Cyrillic letters are valet, dama, korol and tuz.
_RANKS["T"] = 10
_RANKS |= dict(zip("\u0412\u0414\u041a\u0422", range(11, 15), strict=True))
_SUITS = dict(zip("SHDC♠♥♦♣♤♡♢♧", "SHDC" * 3, strict=True))
_INVISIBLE = dict.fromkeys(map(ord, "\ufe0e\ufe0f\ufeff\u200b"))


def _clean(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise NotationError(f"{what} must be given as text, not {checks.quoted(text)}")
    return unicodedata.normalize("NFKC", text).translate(_INVISIBLE).strip().upper()


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


@pickled
class Suit(StrEnum):
    """A suit. It equals its letter: `Suit.SPADES == "S"`."""

    SPADES = "S"
    HEARTS = "H"
    DIAMONDS = "D"
    CLUBS = "C"

    @classmethod
    def parse(cls, text: str) -> "Suit":
        """Read a letter, a symbol or a name: `s`, `♠` or `spades`."""
        name = _clean(text, "a suit")
        if name in _SUITS:
            return cls(_SUITS[name])
        if name in cls.__members__:
            return cls[name]
        raise NotationError(f"{checks.quoted(text)} is not a suit; write S, H, D or C")

    @property
    def symbol(self) -> str:
        """One of ♠♥♦♣."""
        return "♠♥♦♣"[SUITS.index(self)]

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Suit, (self.value,)


SUITS = tuple(Suit)


class _Notated:
    """Equal to its own notation, as a `Suit` is, so that `"QS" in view.hand` is no trap."""

    __slots__ = ("_text",)
    _text: str

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"{type(self).__name__}('{self._text}')"

    def __eq__(self, other: object) -> bool:
        return self._text == str(other) if isinstance(other, _Notated | str) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._text)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).parse, (self._text,)  # type: ignore[attr-defined]


@pickled
@dataclass(frozen=True, repr=False, eq=False)
class Card(_Notated):
    """A card. `rank` runs from 2 to 14, the ace. It equals its notation as `str` writes it.

    >>> Card.parse("t♥")
    Card('10H')
    """

    rank: int
    suit: Suit

    def __post_init__(self) -> None:
        object.__setattr__(self, "rank", checks.integer("rank", self.rank, 2, ACE, NotationError))
        object.__setattr__(self, "suit", Suit.parse(self.suit))
        object.__setattr__(self, "_text", _RANK_NAMES[self.rank] + self.suit)

    @classmethod
    def parse(cls, text: str) -> "Card":
        """Read one card, such as `6S`, `10h`, `14C`, `♠10` or `Д♦`."""
        if isinstance(text, str) and text in _CARDS:
            return _CARDS[text]
        name = _clean(text, "a card")
        rank, suit = (name[1:], name[0]) if name[:1] in _SUITS else (name[:-1], name[-1:])
        if rank not in _RANKS or suit not in _SUITS:
            raise NotationError(
                f"{checks.quoted(text)} is not a card; write a rank (2-10, J, Q, K, A) "
                "and then a suit (S, H, D, C), as in 10H"
            )
        return _CARDS[_RANK_NAMES[_RANKS[rank]] + _SUITS[suit]]

    @staticmethod
    def parse_all(cards: "CardsLike") -> tuple["Card", ...]:
        """Read cards from text with commas or spaces between them, or from a list."""
        return parse_cards(cards)

    def __lt__(self, other: "Card") -> bool:
        """Cards sort as their indices do: by suit, then by rank."""
        if not isinstance(other, Card):
            return NotImplemented
        return (SUITS.index(self.suit), self.rank) < (SUITS.index(other.suit), other.rank)


CardsLike = str | Iterable[Card | str]

# One object for each card, since a dictionary finds that very object without calling `__eq__`.
_CARDS = {name + suit: Card(rank, suit) for suit in SUITS for rank, name in _RANK_NAMES.items()}


def parse_cards(cards: CardsLike) -> tuple[Card, ...]:
    """Read cards from text with commas or spaces between them, or from a list."""
    if isinstance(cards, str):
        cards = _words(_clean(cards, "cards"))
    elif not isinstance(cards, Iterable) or isinstance(cards, Mapping | bytes):
        raise NotationError(
            f"cards must be text such as '7H 9D' or a list, not {checks.quoted(cards)}"
        )
    return tuple(card if isinstance(card, Card) else Card.parse(card) for card in cards)


def write_cards(cards: Iterable[Card]) -> str:
    return " ".join(map(str, cards))


@pickled
@dataclass(frozen=True, repr=False, eq=False)
class Move(_Notated):
    """A move: `attack`, `defend` or `transfer` with a card, or `show`, `take` or `pass`.

    >>> move = Move.parse("Defend q♠")
    >>> move.kind, move.card, str(move)
    ('defend', Card('QS'), 'defend QS')
    """

    kind: str
    card: Card | None = None

    def __post_init__(self) -> None:
        kind = checks.choice("kind of move", self.kind, KINDS, NotationError)
        object.__setattr__(self, "kind", kind)
        if kind in WORD_KINDS:
            if self.card is not None:
                raise NotationError(f"{kind!r} takes no card; write just {kind!r}")
        elif self.card is None:
            raise NotationError(f"{kind!r} needs a card, as in '{kind} 7S'")
        elif not isinstance(self.card, Card):
            object.__setattr__(self, "card", Card.parse(self.card))
        object.__setattr__(self, "_text", f"{kind} {self.card}" if self.card else kind)

    @classmethod
    def parse(cls, text: str) -> "Move":
        """Read one move, such as `attack 7S` or `take`."""
        words = _words(_clean(text, "a move"))
        if not 1 <= len(words) <= 2:
            raise NotationError(
                f"{checks.quoted(text)} is not one move; a move lays at most one card, "
                "as in 'attack 7S', 'defend 8S', 'transfer 7H', 'show', 'take' or 'pass'"
            )
        return cls(words[0].lower(), Card.parse(words[1]) if words[1:] else None)
