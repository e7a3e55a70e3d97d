"""Sets of cards, and what beats what. Card `suit * ranks + rank` is that bit of a set."""

from typing import NamedTuple

from durak_env.compiler import compiled, wide
from durak_env.engine import bitboards, legal, state
from durak_env.engine.state import State
from durak_env.errors import SettingError
from durak_env.pickling import pickled


@pickled
class Deck(NamedTuple):
    """The cards of a game."""

    size: int
    suits: int
    ranks: int  # in each suit
    trump: int  # the suit
    cards: int  # the set of all
    trumps: int  # the set of trumps
    lowest_rank: int  # the set of each suit's lowest card: `<< rank` gives any rank


@compiled
def deck(position: State) -> Deck:
    """The shape of the deck, and the trump."""
    return Deck(
        wide(position.cards),
        wide(position.suits),
        wide(position.ranks),
        wide(position.trump),
        (1 << position.cards) - 1,
        position.trumps,
        position.lowest_rank,
    )


@compiled
def count(cards: int) -> int:
    """How many members a set has."""
    return bitboards.count(cards | 0)  # `| 0` refuses a float, which Numba would round.


@compiled
def lowest(cards: int) -> int:
    """The lowest member of a set, or 64 if it is empty. `cards &= cards - 1` removes it."""
    return bitboards.lowest(cards | 0)


@compiled
def check_card(position: State, card: int) -> None:
    if not 0 <= card | 0 < position.cards:
        raise SettingError("no such card: cards run from 0 to deck(position).size - 1")


@compiled
def suit_of(position: State, card: int) -> int:
    """A card's suit, from 0."""
    check_card(position, card)
    return state.suit_of(position, card)


@compiled
def rank_of(position: State, card: int) -> int:
    """A card's rank, from 0 for the deck's lowest."""
    check_card(position, card)
    return state.rank_of(position, card)


@compiled
def beaters(position: State, card: int) -> int:
    """The cards that beat `card`: the higher ones of its suit and, if it is plain, every trump."""
    check_card(position, card)
    return legal.beaters(position, card)


@compiled
def same_rank(position: State, card: int) -> int:
    """Every card of the rank of `card`, itself included."""
    check_card(position, card)
    return legal.same_rank(position, card)


@compiled
def suit_cards(position: State, suit: int) -> int:
    """Every card of a suit."""
    if not 0 <= suit < position.suits:
        raise SettingError("no such suit: suits run from 0 to deck(position).suits - 1")
    return legal.suit_cards(position, suit)
