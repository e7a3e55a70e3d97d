"""`Game`: one game of Durak, with all cards open to its holder."""

import threading
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from durak_env import checks
from durak_env.engine import single
from durak_env.engine.actions import FORFEIT
from durak_env.engine.knowledge import CLUES, TRAIL
from durak_env.engine.randomness import PURPOSES, as_key
from durak_env.engine.state import States, copy_states, new_states
from durak_env.errors import DurakError, IllegalMoveError, PositionError
from durak_env.game import text
from durak_env.game.log import MoveLog
from durak_env.game.notation import SUITS, Card, CardsLike, Move, write_cards
from durak_env.game.opening import opening_state
from durak_env.game.public import PublicState
from durak_env.game.rules import Rules, bits, blank_states, numbering, resolve_rules
from durak_env.game.view import View
from durak_env.pickling import pickled

FORMAT_VERSION = 2  # A game that needs none of its additions is still written as version 1.
MAX_INDEX = 2**63 - 1
_OPENING = ("hands", "talon", "trump", "attacker")


@pickled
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
        self._hold(rules, opening, MoveLog())

    def _hold(self, rules: Rules, now: States, log: MoveLog) -> None:
        super()._hold(rules, now, log)
        self._lock = threading.RLock()  # so that the state and the log change together
        # From the first view on: a replay that notes what views need, and its number of moves.
        self._trail: tuple[Any, int] | None = None

    @classmethod
    def from_position(
        cls,
        rules: Rules | None = None,
        *,
        hands: Iterable[CardsLike],
        talon: CardsLike = "",
        trump: str | None = None,
        attacker: int = 0,
        known: CardsLike = "",
        still_in: Iterable[int] = (),
    ) -> "Game":
        """A game at the start of a bout other than the first.

        The talon is listed from the top and its last card is the face-up trump. Unlisted cards
        are discarded. Everyone has seen the `known` cards of the hands. An empty hand is out,
        unless `still_in` names its seat as waiting to draw.
        """
        rules = resolve_rules(rules)
        position = hands, talon, trump, attacker
        return cls._of(rules, opening_state(rules, *position, known=known, still_in=still_in))

    @classmethod
    def _of(cls, rules: Rules, now: States, log: MoveLog | None = None) -> "Game":
        game = cls.__new__(cls)
        game._hold(rules, now, log or MoveLog())
        return game

    @classmethod
    def _opening_of(cls, rules: Rules, states: States) -> "Game":
        """The game in an array of one state, as it began."""
        opening = copy_states(states)
        single.go_to_opening(opening)
        return cls._of(rules, opening)

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        """Each seat's cards, by suit and rank."""
        return tuple(map(numbering(self._rules).cards_in, self._hands()))

    @property
    def talon(self) -> tuple[Card, ...]:
        """The talon from the top. Its last card is the face-up trump."""
        cards = self._rules.cards
        return tuple(cards[i] for i in self._fields["deck"][self._fields["drawn"] : len(cards)])

    @property
    def status(self) -> str:
        """Who is to play, or how the game ended, in words."""
        return text.status(self)

    def legal_moves(self) -> list[Move]:
        """The moves of the seat to play, in the order of their actions."""
        return self._legal_moves()

    def play(self, move: Move | str) -> None:
        """Make a move for the seat to play. An illegal one raises and changes nothing."""
        self._play_all((move,))

    def _play_all(self, moves: Iterable[Move | str]) -> None:
        written = numbering(self._rules).actions
        with self._lock:
            seat = int(self._fields["to_play"])
            for move in moves:
                # Records hold millions of moves, nearly all spelt as `to_dict` spells them.
                if not isinstance(move, str) or (action := written.get(move)) is None:
                    action = self._rules.action(move)
                seat = self._play_action(seat, action)

    def _play_action(self, seat: int, action: int) -> int:
        """Make a move of `seat`, which is to play; return the next to play, or `single.OVER`."""
        following = single.step(self._now, action, False)
        if following == single.ILLEGAL:
            raise IllegalMoveError(self._refusal(action))
        self._log.recent.extend((seat, action))
        return following

    def forfeit(self) -> None:
        """End the game at once, with the seat to play as the durak."""
        with self._lock:
            if single.step(self._now, FORFEIT, False) == single.ILLEGAL:
                raise IllegalMoveError(f"cannot forfeit: the game is over ({text.status(self)})")

    def _refusal(self, action: int) -> str:
        return text.refusal(self, self._rules.move(action))

    def _follow(self, choices: Any, skipped: bool, moves: int, over: bool = False) -> int:
        """Play on by `choices` until `moves` moves are made, filling in any `skipped` as forced.

        If the game should then be `over` and is not, it ended by a forfeit. Returns how many of
        the choices that took.
        """
        with self._lock:
            # On a copy, so that a failure cannot part the state from the log.
            now = copy_states(self._now)
            made = np.empty((max(moves - len(self._log), 0), 2), np.uint8)
            used = single.spell_out(now, np.ascontiguousarray(choices, np.uint8), skipped, made)
            self._log.recent += made.tobytes()
            self._now, self._fields = now, now[0]
            if over and not self.is_over:
                self.forfeit()
        return used

    def view(self, seat: int | None) -> View:
        """All that `seat` knows now. It does not follow the game, nor lead back to it."""
        return View(self, seat)

    def _as_seen_by(self, seat: int) -> tuple[States, Any, MoveLog]:
        """The state without its hidden cards, the clues to those, and the moves."""
        with self._lock:
            # It is set aside meanwhile, so that a Ctrl-C cannot leave it out of step.
            (trail, done), self._trail = self._trail or (new_states(1, TRAIL), -1), None
            now, clues = copy_states(self._now), new_states(1, CLUES)
            single.look(now, trail, self._log.since(max(done, 0)), done < 0, seat, clues)
            self._trail = trail, len(self._log)
            self._log.seal()
            return now, clues, self._log.copy()

    def copy(self) -> "Game":
        """An independent game in the same state, with the same history."""
        with self._lock:
            self._log.seal()
            game = self._of(self._rules, copy_states(self._now), self._log.copy())
            game._trail = self._trail and (copy_states(self._trail[0]), self._trail[1])
        return game

    def rewound(self, moves: int = 0) -> "Game":
        """A copy of this game as it stood after its first `moves` moves."""
        with self._lock:
            moves = checks.integer("moves", moves, 0, len(self._log))
            game = self._opening_of(self._rules, self._now)
            if moves:
                game._follow(self._log.since()[:, 1], False, moves)
        return game

    def to_dict(self) -> dict[str, Any]:
        """The rules, the opening and the moves, ready for JSON. `from_dict` reads it back."""
        with self._lock:
            fields, actions = copy_states(self._now)[0], self._log.since()[:, 1].tolist()
        rules, deck = self._rules, numbering(self._rules)
        order = fields["deck"][: rules.deck].tolist()
        hands, first = [], int(fields["first_discards"])
        at, sizes = first, fields["first_sizes"][: rules.players].tolist()
        for size in sizes:
            hands.append(write_cards(deck.cards[index] for index in order[at : at + size]))
            at += size
        stored = {
            "version": 1,
            "rules": rules.to_dict(),
            "dealt": bool(fields["dealt"]),
            "hands": hands,
            "talon": write_cards(deck.cards[index] for index in order[at:]),
            "trump": SUITS[fields["trump"]].value,
            "attacker": int(fields["leader"]),
            "moves": [str(deck.moves[action]) for action in actions],
            "forfeited": bool(fields["forfeited"]),
        }
        if not fields["dealt"]:
            known = deck.cards_in(sum(1 << i for i in order[first:at]) & int(fields["first_seen"]))
            waiting = [seat for seat in bits(int(fields["first_in"])) if not sizes[seat]]
            if known or waiting:
                stored |= {"version": 2, "known": write_cards(known), "still_in": waiting}
        return stored

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Game":
        """Replay what `to_dict` wrote, checking every move."""
        _check_stored(stored)
        rules = Rules.from_dict(stored["rules"])
        position = (stored[name] for name in _OPENING)
        dealt = checks.flag("dealt", stored["dealt"], PositionError)
        added = {name: stored[name] for name in ("known", "still_in") if name in stored}
        game = cls._of(rules, opening_state(rules, *position, dealt=dealt, **added))
        try:
            game._play_all(stored["moves"])
        except DurakError as error:
            raise type(error)(f"move {game.moves_made + 1}: {error}") from None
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
        return f"<Game of {self._rules} after {self.moves_made} moves: {text.status(self)}>"


View._new_game = Game._of


def _check_stored(stored: Mapping[str, Any]) -> None:
    if not isinstance(stored, Mapping):
        raise PositionError(
            f"a stored game is a table, as to_dict writes it, not {checks.quoted(stored)}"
        )
    if (version := stored.get("version", FORMAT_VERSION)) not in (1, FORMAT_VERSION):
        raise PositionError(checks.unreadable_version("the stored game", version, FORMAT_VERSION))
    for name in ("version", "rules", "dealt", *_OPENING, "moves", "forfeited"):
        if name not in stored:
            raise PositionError(f"the stored game has no {name!r}")
    if not isinstance(stored["moves"], list | tuple):
        raise PositionError(
            f"the stored game's moves must be a list, not {checks.quoted(stored['moves'])}"
        )
