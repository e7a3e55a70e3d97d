"""Checking a position that a user gives, and turning it into an engine state."""

from collections.abc import Iterable, Mapping, Sequence

from durak_env import checks
from durak_env.engine import single
from durak_env.engine.bitboards import NO_CARD
from durak_env.engine.state import States
from durak_env.errors import PositionError
from durak_env.game.notation import SUITS, Card, CardsLike, Suit, parse_cards
from durak_env.game.rules import Rules, blank_states, numbering

Hands = Sequence[Sequence[Card]]


def opening_state(
    rules: Rules,
    hands: Iterable[CardsLike],
    talon: CardsLike,
    trump: str | None,
    attacker: int,
    *,
    dealt: bool = False,
    known: CardsLike = "",
    still_in: Iterable[int] = (),
) -> States:
    """The state at the start of a bout; if `dealt`, of the first, with cards in dealt order."""
    if isinstance(hands, str | Mapping) or not isinstance(hands, Iterable):
        raise PositionError(
            f"hands must be a list with one hand for each seat, not {checks.quoted(hands)}"
        )
    held = [parse_cards(hand) for hand in hands]
    stock = parse_cards(talon)
    listed = [card for cards in (*held, stock) for card in cards]
    rules.check_cards(listed)
    seats = _seats_in(rules, held, still_in, bool(stock))
    attacker = _check_seats(rules, held, seats, attacker)
    shown = parse_cards(known)
    for card in set(shown).difference(*held):
        raise PositionError(f"{card} is known, but in no hand; list it in its holder's hand too")
    face_up = listed[-1] if stock or dealt else None
    suit = _trump_suit(rules, trump, face_up)
    if dealt:
        if shown:
            raise PositionError("no card of a hand is known at the deal")
        _check_deal(rules, held, len(listed), suit, attacker)

    indices = numbering(rules).indices
    order = [indices[card] for card in listed]
    discards = sorted(set(indices.values()).difference(order))
    states = blank_states(rules)
    states["deck"][0, : rules.deck] = discards + order
    states["first_sizes"][0, : rules.players] = list(map(len, held))
    states["first_discards"], states["first_in"] = len(discards), sum(1 << seat for seat in seats)
    seen = {*discards, *(indices[card] for card in (*shown, face_up) if card)}
    states["first_seen"] = sum(1 << index for index in seen)
    states["trump"] = SUITS.index(suit)
    states["trump_card"] = NO_CARD if face_up is None else indices[face_up]
    states["dealt"], states["leader"] = dealt, attacker
    single.go_to_opening(states)
    if not held[defender := states["defender"][0]]:
        raise PositionError(f"the defender, seat {defender}, has no cards; give it some")
    return states


def _seats_in(rules: Rules, hands: Hands, still_in: Iterable[int], has_talon: bool) -> set[int]:
    if not isinstance(still_in, Iterable):
        raise PositionError(f"still_in must be a list of seats, not {checks.quoted(still_in)}")
    last, holding = rules.players - 1, {seat for seat, hand in enumerate(hands) if hand}
    named = {checks.integer("a seat", seat, 0, last, PositionError) for seat in still_in}
    if named - holding and not has_talon:
        raise PositionError("without a talon, a seat that has no cards is out")
    return named | holding


def _check_seats(rules: Rules, hands: Hands, seats: set[int], attacker: int) -> int:
    if len(hands) != rules.players:
        raise PositionError(
            f"{len(hands)} hands were given for {rules.players} players; give one for each seat "
            "('' for a player who is out) or change players in the rules"
        )
    if sum(map(bool, hands)) < 2:
        raise PositionError("fewer than two seats hold cards, so the game would be over")
    if rules.teams and seats <= set(rules.team(min(seats))):
        raise PositionError("only one team holds cards, so the game would be over")
    attacker = checks.integer("attacker", attacker, 0, rules.players - 1, PositionError)
    if not hands[attacker]:
        raise PositionError(f"the attacker, seat {attacker}, has no cards; choose another seat")
    return attacker


def _trump_suit(rules: Rules, trump: str | None, face_up: Card | None) -> Suit:
    if trump is None:
        trump = rules.trump if face_up is None else face_up.suit
    if trump is None:
        raise PositionError("without a talon the trump must be named, as in trump='S'")
    suit = Suit.parse(trump)
    if suit not in SUITS[: rules.suits]:
        raise PositionError(f"trump {suit} is not among this deck's {rules.suits} suits")
    if face_up is not None and face_up.suit != suit:
        raise PositionError(
            f"the talon's last card lies face up and must be a trump ({suit}), not {face_up}"
        )
    return suit


def _check_deal(rules: Rules, hands: Hands, cards: int, trump: Suit, attacker: int) -> None:
    if cards != rules.deck or any(len(hand) != rules.hand_size for hand in hands):
        raise PositionError(f"a deal lists all {rules.deck} cards, {rules.hand_size} to a hand")
    if rules.trump not in (None, trump):
        raise PositionError(f"the rules fix the trump as {rules.trump}, but the deal has {trump}")
    trumps = [(c.rank, seat) for seat, hand in enumerate(hands) for c in hand if c.suit == trump]
    leader = rules.first_attacker
    if leader is None and trumps:
        leader = min(trumps)[1]
    if leader not in (None, attacker):
        raise PositionError(f"seat {leader} leads this deal, not seat {attacker}")
