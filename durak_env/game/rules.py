"""`Rules`: the options of a game, and the numbering of cards and actions that follows."""

import dataclasses
import functools
import inspect
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from durak_env import checks
from durak_env.engine import single
from durak_env.engine.actions import PASS, plain_action_of
from durak_env.engine.state import MAX_CARDS, MAX_PLAYERS, NOBODY, RANK_SCALE_BITS, STATE, States
from durak_env.errors import IllegalMoveError, NotationError, PositionError, RulesError
from durak_env.game import wording
from durak_env.game.notation import (
    ACE,
    CARD_KINDS,
    KINDS,
    SUITS,
    Card,
    Move,
    Suit,
    parse_cards,
)
from durak_env.pickling import pickled

# In the order of the engine's constants.
_CHOICES = {
    "variant": ("podkidnoy", "perevodnoy"),
    "five_card_limit": ("never", "first_bout", "first_discard"),
    "throwers": ("all", "neighbours", "attacker", "none"),
}
_FLAGS = ("throw_after_take", "first_bout_transfer", "show_trump", "draws", "teams")
_MAX_RANKS = 13
_MAX_COUNT = 2**31 - 1


@pickled
@dataclass(frozen=True, repr=False)
class Rules:
    """The options of a game. The defaults are two-player podkidnoy with 36 cards.

    >>> rules = Rules(players=3, variant="perevodnoy")
    >>> rules.action("defend 7S"), rules.move(110)
    (37, Move('pass'))
    """

    players: int = 2
    variant: Literal["podkidnoy", "perevodnoy"] = "podkidnoy"
    deck: int = 36  # the top deck / suits ranks
    suits: int = 4  # the first of S, H, D, C
    hand_size: int = 6
    max_attacks: int | None = 6  # None: only the defender's hand limits a bout
    five_card_limit: Literal["never", "first_bout", "first_discard"] = "never"
    throwers: Literal["all", "neighbours", "attacker", "none"] = "all"
    throw_after_take: bool = True
    first_bout_transfer: bool = True  # perevodnoy only
    show_trump: bool = False  # perevodnoy only
    draws: bool = True  # False: the last defender is the durak
    first_attacker: int | None = None  # None: the holder of the lowest trump
    trump: str | None = None  # None: as dealt
    max_bouts: int = 500  # then the game is truncated
    teams: bool = False  # even seats against odd seats

    wording_version: ClassVar[int] = wording.VERSION  # of `describe`, here and in a `View`

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            self._keep(name, checks.choice(name, getattr(self, name), choices, RulesError))
        for name in _FLAGS:
            self._keep(name, checks.flag(name, getattr(self, name), RulesError))
        self._keep_integer("players", 2, MAX_PLAYERS)
        self._keep_integer("suits", 1, len(SUITS))
        self._keep_integer("deck", 2, MAX_CARDS)
        self._keep_integer("hand_size", 1, MAX_CARDS // 2)
        self._keep_integer("max_bouts", 1, _MAX_COUNT)
        if self.max_attacks is not None:
            self._keep_integer("max_attacks", 1, _MAX_COUNT)
        if self.first_attacker is not None:
            self._keep_integer("first_attacker", 0, self.players - 1)
        if self.deck % self.suits or self.ranks > _MAX_RANKS:
            raise RulesError(
                f"deck={self.deck} does not make {self.suits} equal suits of at most "
                f"{_MAX_RANKS} ranks; use a multiple of suits up to {self.suits * _MAX_RANKS}"
            )
        if self.players * self.hand_size > self.deck:
            raise RulesError(
                f"a deck of {self.deck} cannot deal {self.hand_size} cards to {self.players} "
                "players; use fewer players, a smaller hand_size or a larger deck"
            )
        if self.teams and (self.players % 2 or self.players < 4):
            raise RulesError(
                f"teams need 4, 6 or 8 players, not {self.players}; "
                "set players to one of those, or play without teams"
            )
        if self.trump is not None:
            try:
                self._keep("trump", Suit.parse(self.trump).value)
            except NotationError as error:
                raise RulesError(f"trump: {error}") from None
            if self.trump not in SUITS[: self.suits]:
                raise RulesError(
                    f"trump {self.trump} is not in a deck of the suits "
                    + ", ".join(SUITS[: self.suits])
                )

    def _keep(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _keep_integer(self, name: str, low: int, high: int) -> None:
        self._keep(name, checks.integer(name, getattr(self, name), low, high, RulesError))

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Rules":
        """Rules from their fields by name. Those left out keep their defaults."""
        if not isinstance(fields, Mapping):
            raise RulesError(f"rules must be a table of options, not {checks.quoted(fields)}")
        return resolve_rules(None, fields)

    def to_dict(self) -> dict[str, Any]:
        """Every field, ready for JSON; but `teams` only if it is true."""
        fields = {name: getattr(self, name) for name in _NAMES}
        return fields if self.teams else {k: v for k, v in fields.items() if k != "teams"}

    @classmethod
    def of(cls, rules: "Rules | None" = None, /, **changes: Any) -> "Rules":
        """`rules`, or else the defaults, with any fields changed. All else is refused."""
        return resolve_rules(rules, changes)

    def describe(self) -> str:
        """These rules in plain English, enough to play by."""
        return wording.of_rules(self)

    def team(self, seat: int) -> tuple[int, ...]:
        """The seats that share the result of `seat`: itself, and any partners."""
        return self._endings[checks.integer("seat", seat, 0, self.players - 1)][0]

    def rewards(self, durak: int | None) -> tuple[float, ...]:
        """Each seat's reward if this seat is the durak; all 0 for None.

        >>> Rules(players=3).rewards(0), Rules(players=4, teams=True).rewards(1)
        ((-1.0, 0.5, 0.5), (1.0, -1.0, 1.0, -1.0))
        """
        if durak is None:
            return (0.0,) * self.players
        return self._endings[checks.integer("durak", durak, 0, self.players - 1)][1]

    @functools.cached_property
    def _endings(self) -> list[tuple[tuple[int, ...], tuple[float, ...]]]:
        """For each durak, the losers and the rewards, as the engine has them."""
        states, rewards, endings = blank_states(self), np.empty(self.players), []
        for seat in range(self.players):
            states["durak"] = seat
            losers = single.outcome(states, rewards)
            endings.append((tuple(bits(losers)), tuple(rewards.tolist())))
        return endings

    @property
    def ranks(self) -> int:
        """How many cards each suit has."""
        return self.deck // self.suits

    @functools.cached_property
    def num_actions(self) -> int:
        """Attack, defend and transfer by card, then show, take and pass."""
        return plain_action_of(self.deck, PASS, 0) + 1

    @property
    def cards(self) -> tuple[Card, ...]:
        """The deck in the order of the cards' indices."""
        return numbering(self).cards

    def check_cards(self, cards: Iterable[Card]) -> None:
        """Refuse a card that is not in the deck, or is listed twice."""
        indices = numbering(self).indices
        for card, times in Counter(cards).items():
            if card not in indices:
                raise PositionError(
                    f"{card} is not in this {self.deck}-card deck, which runs from "
                    f"{self.cards[0]} to {self.cards[-1]}; remove it or change deck and suits"
                )
            if times > 1:
                raise PositionError(f"{card} is listed {times} times; list each card once")

    def move(self, action: int) -> Move:
        """The move that an action stands for."""
        moves = numbering(self).moves
        return moves[checks.integer("an action", action, 0, len(moves) - 1, IllegalMoveError)]

    def action(self, move: Move | str) -> int:
        """The action that stands for a move or its notation."""
        if not isinstance(move, Move | str):
            raise IllegalMoveError(
                f"{checks.quoted(move)} is not a move; give a Move or its notation, such as "
                "'attack 7S' (rules.move(action) turns an action into a Move)"
            )
        actions, move = numbering(self).actions, str(move)
        if move not in actions:
            move = str(Move.parse(move))
        if move not in actions:
            raise IllegalMoveError(f"cannot {move}: that card is not in this {self.deck}-card deck")
        return actions[move]

    def __repr__(self) -> str:
        changed = (
            f"{field.name}={getattr(self, field.name)!r}"
            for field in dataclasses.fields(self)
            if getattr(self, field.name) != field.default
        )
        return f"Rules({', '.join(changed)})"

    def __hash__(self) -> int:
        return self._hash

    @functools.cached_property
    def _hash(self) -> int:
        return hash(dataclasses.astuple(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Rules.from_dict, (self.to_dict(),)

    @functools.cached_property
    def _blank(self) -> bytes:
        state = np.zeros(1, STATE)
        for name in ("players", "suits", "ranks", "hand_size", "max_bouts", *_FLAGS):
            state[name] = getattr(self, name)
        for name in ("five_card_limit", "throwers"):
            state[name] = _CHOICES[name].index(getattr(self, name))
        state["cards"], state["per_rank"] = self.deck, -(-(2**RANK_SCALE_BITS) // self.ranks)
        state["transfers"] = self.variant == "perevodnoy"
        state["max_attacks"] = min(self.max_attacks or MAX_CARDS, MAX_CARDS)
        state["first_attacker"] = NOBODY if self.first_attacker is None else self.first_attacker
        state["fixed_trump"] = -1 if self.trump is None else SUITS.index(Suit(self.trump))
        state["lowest_rank"] = sum(1 << suit * self.ranks for suit in range(self.suits))
        return state.tobytes()


def blank_states(rules: Rules, size: int = 1) -> States:
    """Engine states that hold `rules` and no game yet."""
    return np.frombuffer(bytearray(rules._blank) * size, STATE)


def resolve_rules(
    rules: Rules | None, fields: Mapping[str, Any] | None = None, beside: type | None = None
) -> Rules:
    """The rules that a caller means by `rules`, changed by any `fields`.

    `beside` is the class whose own arguments were given along with the fields.
    """
    if rules is not None and not isinstance(rules, Rules):
        raise RulesError(
            f"rules must be a Rules object, such as Rules(players=3), not {checks.quoted(rules)}"
        )
    rules = rules or _DEFAULT
    if not fields:
        return rules
    names = list(_NAMES)
    for name in fields.keys() - names:
        own = inspect.signature(beside).parameters.values() if beside else ()
        names += [argument.name for argument in own if argument.kind is argument.KEYWORD_ONLY]
        raise RulesError(checks.unknown("option", name, names))
    return Rules(**{**rules.to_dict(), **fields})


def require_same_rules(each: Iterable[Rules]) -> Rules:
    """The one set of rules that some games share."""
    first, *others = each
    for i, rules in enumerate(others, 1):
        if rules is not first and rules != first:
            raise PositionError(
                f"number {i} is played by {rules} and the first by {first}; "
                "keep those with other rules apart"
            )
    return first


class Numbering:
    """The cards and moves of one deck, by index and back."""

    def __init__(self, deck: int, suits: int) -> None:
        ranks = range(ACE + 1 - deck // suits, ACE + 1)
        self.cards = parse_cards(str(Card(rank, suit)) for suit in SUITS[:suits] for rank in ranks)
        by_action = {
            plain_action_of(deck, kind, index): Move(word, card if word in CARD_KINDS else None)
            for kind, word in enumerate(KINDS)
            for index, card in enumerate(self.cards)
        }
        self.moves = tuple(by_action[action] for action in range(len(by_action)))
        self.first_actions = [plain_action_of(deck, kind, 0) for kind in range(len(KINDS))]
        self.indices = {card: index for index, card in enumerate(self.cards)}
        self.actions = {str(move): action for action, move in enumerate(self.moves)}

    def cards_in(self, bitboard: int) -> tuple[Card, ...]:
        return tuple(self.cards[index] for index in bits(int(bitboard)))


def numbering(rules: Rules) -> Numbering:
    return _numbering(rules.deck, rules.suits)


def bits(number: int) -> list[int]:
    """The places of the set bits, lowest first."""
    places = []
    while number:
        places.append((number & -number).bit_length() - 1)
        number &= number - 1
    return places


_numbering = functools.cache(Numbering)
_NAMES = tuple(field.name for field in dataclasses.fields(Rules))
_DEFAULT = Rules()
