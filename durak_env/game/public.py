"""What everyone at the table can see: the part that a `Game` and a `View` have in common."""

from typing import Any

from durak_env.engine import single
from durak_env.engine.actions import ATTACK, DEFEND, SHOW, TRANSFER
from durak_env.engine.state import FINISHED, NOBODY, TRUNCATED, States, copy_states
from durak_env.game.log import MoveLog
from durak_env.game.notation import SUITS, Card, Move, Suit
from durak_env.game.rules import Rules, bits, numbering


class PublicState:
    """The open facts of a game."""

    def _hold(self, rules: Rules, now: States, log: MoveLog) -> None:
        self._rules, self._now, self._log = rules, now, log
        self._fields: Any = now[0]

    def to_core(self) -> States:
        """A copy without the history, in an array of one, for `durak_env.core`.

        In a view's, the hidden cards are stand-ins in a fixed order. Ask it only what the seat
        could know, and search in sampled worlds.
        """
        return copy_states(self._now)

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
        return bool(self._fields["forfeited"])

    @property
    def losers(self) -> tuple[int, ...]:
        """The durak and any partners; empty if nobody has lost."""
        return () if self.durak is None else self._rules.team(self.durak)

    @property
    def rewards(self) -> tuple[float, ...]:
        """Each seat's reward; all 0 while nobody has lost."""
        return self._rules.rewards(self.durak)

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

    @property
    def still_in(self) -> tuple[int, ...]:
        """The seats that are not out."""
        return tuple(bits(int(self._fields["still_in"])))

    def _role(self, name: str) -> int | None:
        fields = self._fields
        return None if int(fields["phase"]) >= FINISHED else int(fields[name])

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
    def limit(self) -> int:
        """How many attacking cards this bout may hold."""
        return int(self._fields["limit"])

    @property
    def volley_open(self) -> bool:
        """Whether the thrower has laid a card, so that a pass now ends its volley."""
        return bool(self._fields["volley_open"])

    @property
    def discards(self) -> tuple[Card, ...]:
        """The cards that have left the game."""
        return numbering(self._rules).cards_in(self._fields["discards"])

    @property
    def bouts(self) -> int:
        """How many bouts have ended."""
        return int(self._fields["bouts"])

    @property
    def moves_made(self) -> int:
        """`len(history)`, without listing it."""
        return len(self._log)

    @property
    def history(self) -> tuple[tuple[int, Move], ...]:
        """Every move so far, forced ones too, as (seat, move)."""
        moves, (seats, actions) = numbering(self._rules).moves, self._log.since().T.tolist()
        return tuple(zip(seats, [moves[action] for action in actions], strict=True))

    def _legal_moves(self) -> list[Move]:
        moves = numbering(self._rules).moves
        return [moves[action] for action in self._legal_actions()]

    def _legal_actions(self) -> list[int]:
        attacks, defences, transfers, words = single.legal(self._now)
        first = numbering(self._rules).first_actions
        legal = attacks << first[ATTACK] | defences << first[DEFEND] | transfers << first[TRANSFER]
        return bits(legal | (words >> SHOW << first[SHOW]))
