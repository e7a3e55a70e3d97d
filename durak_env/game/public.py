"""What everyone at the table can see: the part that a `Game` and a `View` have in common."""

from typing import Any

from durak_env.engine import single
from durak_env.engine.state import FINISHED, NOBODY, TRUNCATED, States
from durak_env.game.notation import SUITS, Card, Move, Suit
from durak_env.game.rules import Rules, bits, numbering


class PublicState:
    """The open facts of a game."""

    _rules: Rules
    _states: States  # the opening, then the present
    _now: States  # the present alone
    _seats: bytearray  # who made each move
    _actions: bytearray

    def _hold(self, rules: Rules, states: States, seats: bytearray, actions: bytearray) -> None:
        self._rules, self._states, self._now = rules, states, states[1:]
        self._seats, self._actions = seats, actions
        self._fields: Any = states[1]

    @property
    def rules(self) -> Rules:
        """The rules that are being played."""
        return self._rules

    @property
    def is_over(self) -> bool:
        """Whether the game has ended, with a durak, in a draw or by truncation."""
        return int(self._fields["phase"]) >= FINISHED

    @property
    def truncated(self) -> bool:
        """Whether the game was cut off after `max_bouts` bouts."""
        return bool(self._fields["phase"] == TRUNCATED)

    @property
    def durak(self) -> int | None:
        """The seat that lost, or None: not yet, a draw, or truncated."""
        durak = int(self._fields["durak"])
        return None if durak == NOBODY else durak

    @property
    def forfeited(self) -> bool:
        """Whether the durak gave up, or lost by an illegal action."""
        return self.durak is not None and self._players_in() > 1

    @property
    def to_play(self) -> int | None:
        """The seat that must move. None once the game is over, as are attacker and defender."""
        return self._role("to_play")

    @property
    def attacker(self) -> int | None:
        """The seat that leads this bout, or that last transferred it."""
        return self._role("attacker")

    @property
    def defender(self) -> int | None:
        """The seat under attack."""
        return self._role("defender")

    def _players_in(self) -> int:
        return int(self._fields["still_in"]).bit_count()

    def _role(self, name: str) -> int | None:
        return None if self.is_over else int(self._fields[name])

    @property
    def trump(self) -> Suit:
        """The trump suit."""
        return SUITS[self._fields["trump"]]

    @property
    def trump_card(self) -> Card | None:
        """The card that named the trump, wherever it is now; None if no card did."""
        card = self._fields["trump_card"]
        return None if card < 0 else self._rules.cards[card]

    @property
    def talon_size(self) -> int:
        """The cards left to draw, the face-up trump included."""
        return self._rules.deck - int(self._fields["drawn"])

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        """How many cards each seat holds."""
        return tuple(hand.bit_count() for hand in self._hands())

    @property
    def known_cards(self) -> tuple[tuple[Card, ...], ...]:
        """For each seat, the cards that everyone knows it to hold."""
        seen = int(self._fields["seen"])
        return tuple(numbering(self._rules).cards_in(hand & seen) for hand in self._hands())

    def _hands(self) -> list[int]:
        return self._fields["hands"][: self._rules.players].tolist()

    @property
    def table(self) -> tuple[tuple[Card, Card | None], ...]:
        """The attacking cards, oldest first, each with the card that beat it or None."""
        cards, fields = self._rules.cards, self._fields
        return tuple(
            (cards[attack], cards[fields["defences"][i]] if i < fields["beaten_count"] else None)
            for i, attack in enumerate(fields["attacks"][: fields["attack_count"]])
        )

    @property
    def taken(self) -> bool:
        """Whether the defender has taken, and the others may still add cards."""
        return bool(self._fields["taken"])

    @property
    def discards(self) -> tuple[Card, ...]:
        """The cards that have left the game."""
        return numbering(self._rules).cards_in(self._fields["discards"])

    @property
    def bouts(self) -> int:
        """How many bouts have ended."""
        return int(self._fields["bouts"])

    @property
    def history(self) -> tuple[tuple[int, Move], ...]:
        """Every move so far, forced ones too, as (seat, move)."""
        moves = numbering(self._rules).moves
        return tuple(zip(self._seats, [moves[action] for action in self._actions], strict=True))

    def _repr_svg_(self) -> str:
        """The picture that Jupyter shows."""
        from durak_env.drawing import to_svg

        return to_svg(self)

    def _legal_moves(self) -> list[Move]:
        n, moves = self._rules.deck, numbering(self._rules).moves
        attacks, defences, transfers, words = single.legal(self._now)
        return [
            moves[a] for a in bits(attacks | defences << n | transfers << 2 * n | words << 3 * n)
        ]
