"""`Game`: one game of Durak, with all cards open to its holder."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from durak_env import checks
from durak_env.engine import single
from durak_env.engine.randomness import PURPOSES, as_key
from durak_env.engine.state import FORFEIT, States, copy_states
from durak_env.errors import DurakError, IllegalMoveError, PositionError
from durak_env.game import text
from durak_env.game.notation import SUITS, Card, CardsLike, Move, write_cards
from durak_env.game.position import opening_state
from durak_env.game.public import PublicState
from durak_env.game.rules import Rules, blank_states, numbering, resolve_rules
from durak_env.game.view import View

FORMAT_VERSION = 1
MAX_INDEX = 2**63 - 1
_OPENING = ("hands", "talon", "trump", "attacker")


class Game(PublicState):
    """A game as the referee sees it. It never makes a move by itself.

    The deal is a fixed function of `purpose`, `seed`, `slot` and `episode`, so this rebuilds any
    game of a batch or of an evaluation. Without a seed the deal is a fresh random one.

    >>> game = Game.from_position(hands=["7H 9D", "8H 6C"], trump="S")
    >>> game.play("attack 7H")
    >>> game.play("pass")
    >>> game.legal_moves()
    [Move('defend 8H'), Move('take')]
    """

    def __init__(
        self,
        rules: Rules | None = None,
        seed: int | None = None,
        *,
        slot: int = 0,
        episode: int = 0,
        purpose: str = "training",
    ) -> None:
        rules = resolve_rules(rules)
        opening = blank_states(rules)
        single.start_deal(
            opening,
            PURPOSES[checks.choice("purpose", purpose, PURPOSES)],
            as_key(checks.seed(seed)),
            checks.integer("slot", slot, 0, MAX_INDEX),
            checks.integer("episode", episode, 0, MAX_INDEX),
        )
        self._hold(rules, copy_states(opening, 2), bytearray(), bytearray())

    @classmethod
    def from_position(
        cls,
        rules: Rules | None = None,
        *,
        hands: Iterable[CardsLike],
        talon: CardsLike = "",
        trump: str | None = None,
        attacker: int = 0,
    ) -> "Game":
        """A game at the start of a bout other than the first.

        The talon is listed from the top and its last card is the face-up trump. Unlisted cards
        are discarded, and an empty hand is out.
        """
        rules = resolve_rules(rules)
        return cls._of(rules, copy_states(opening_state(rules, hands, talon, trump, attacker), 2))

    @classmethod
    def _of(cls, rules: Rules, states: States, seats: Any = b"", actions: Any = b"") -> "Game":
        game = cls.__new__(cls)
        game._hold(rules, states, bytearray(seats), bytearray(actions))
        return game

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        """Each seat's cards, by suit and rank."""
        return tuple(map(numbering(self._rules).cards_in, self._hands()))

    @property
    def talon(self) -> tuple[Card, ...]:
        """The talon from the top. Its last card is the face-up trump."""
        cards = self._rules.cards
        return tuple(cards[i] for i in self._fields["deck"][self._fields["drawn"] : len(cards)])

    def legal_moves(self) -> list[Move]:
        """The moves of the seat to play, in the order of their actions."""
        return self._legal_moves()

    def play(self, move: Move | str) -> None:
        """Make a move for the seat to play. An illegal one raises and changes nothing."""
        self._play_all((move,))

    def _play_all(self, moves: Iterable[Move | str]) -> None:
        written, seat = numbering(self._rules).actions, self._fields["to_play"]
        for move in moves:
            # Records hold millions of moves, nearly all spelt as `to_dict` spells them.
            if not isinstance(move, str) or (action := written.get(move)) is None:
                action = self._rules.action(move)
            following = single.step(self._now, action, False)
            if following == single.ILLEGAL:
                raise IllegalMoveError(self._refusal(action))
            self._seats.append(seat)
            self._actions.append(action)
            seat = following

    def forfeit(self) -> None:
        """End the game at once, with the seat to play as the durak."""
        if single.step(self._now, FORFEIT, False) == single.ILLEGAL:
            raise IllegalMoveError(f"cannot forfeit: the game is over ({text.status(self)})")

    def _refusal(self, action: int) -> str:
        move, seat = self._rules.move(action), self.to_play
        if seat is None:
            return f"cannot {move}: the game is over ({text.status(self)}); start a new one"
        return text.refusal(self, self.hands[seat], move)

    def _follow(self, choices: Any, skipped: bool, moves: int, over: bool = False) -> None:
        """Play on by `choices` until `moves` moves are made, filling in any `skipped` as forced.

        If the game should then be `over` and is not, it ended by a forfeit.
        """
        seats, actions = np.empty((2, moves - len(self._actions)), np.uint8)
        single.spell_out(self._now, np.array(choices, np.uint8), skipped, seats, actions)
        self._seats += seats.data
        self._actions += actions.data
        if over and not self.is_over:
            self.forfeit()

    def view(self, seat: int | None) -> View:
        """All that `seat` knows now. It does not follow the game, nor lead back to it."""
        return View(self, seat)

    def copy(self) -> "Game":
        """An independent game in the same state, with the same history."""
        return self._of(self._rules, copy_states(self._states), self._seats, self._actions)

    def rewound(self, moves: int = 0) -> "Game":
        """A copy of this game as it stood after its first `moves` moves."""
        moves = checks.integer("moves", moves, 0, len(self._actions))
        game = self._of(self._rules, copy_states(self._states[:1], 2))
        game._follow(self._actions, False, moves)
        return game

    def to_dict(self) -> dict[str, Any]:
        """The rules, the opening and the moves, ready for JSON. `from_dict` reads it back."""
        rules, opening, moves = self._rules, self._states[0], numbering(self._rules).moves
        deck = [rules.cards[index] for index in opening["deck"][: rules.deck].tolist()]
        hands, at = [], int(opening["discards"]).bit_count()
        for hand in opening["hands"][: rules.players].tolist():
            hands.append(write_cards(deck[at : at + hand.bit_count()]))
            at += hand.bit_count()
        return {
            "version": FORMAT_VERSION,
            "rules": rules.to_dict(),
            "dealt": bool(opening["first_bout"]),
            "hands": hands,
            "talon": write_cards(deck[at:]),
            "trump": SUITS[opening["trump"]].value,
            "attacker": int(opening["attacker"]),
            "moves": [str(moves[action]) for action in self._actions],
            "forfeited": self.forfeited,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Game":
        """Replay what `to_dict` wrote, checking every move."""
        _check_stored(stored)
        rules = Rules.from_dict(stored["rules"])
        position = (stored[name] for name in _OPENING)
        dealt = checks.flag("dealt", stored["dealt"], PositionError)
        game = cls._of(rules, copy_states(opening_state(rules, *position, dealt=dealt), 2))
        try:
            game._play_all(stored["moves"])
        except DurakError as error:
            raise type(error)(f"move {len(game._actions) + 1}: {error}") from None
        if checks.flag("forfeited", stored["forfeited"], PositionError):
            game.forfeit()
        return game

    def __copy__(self) -> "Game":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "Game":
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return Game.from_dict, (self.to_dict(),)

    def __str__(self) -> str:
        return text.describe(self, self.hands)

    def __repr__(self) -> str:
        return f"<Game of {self._rules} after {len(self._actions)} moves: {text.status(self)}>"


def _check_stored(stored: Mapping[str, Any]) -> None:
    if not isinstance(stored, Mapping):
        raise PositionError(
            f"a stored game is a table, as to_dict writes it, not {checks.quoted(stored)}"
        )
    if (version := stored.get("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise PositionError(
            f"the stored game has format version {checks.quoted(version)}, and this release "
            f"reads version {FORMAT_VERSION}; if it is newer, upgrade durak-env"
        )
    for name in ("version", "rules", "dealt", *_OPENING, "moves", "forfeited"):
        if name not in stored:
            raise PositionError(f"the stored game has no {name!r}")
    if not isinstance(stored["moves"], list | tuple):
        raise PositionError(
            f"the stored game's moves must be a list, not {checks.quoted(stored['moves'])}"
        )
