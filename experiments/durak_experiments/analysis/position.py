"""`position_view`: a view from what a player at a real table can tell."""

import contextlib
import re
from collections.abc import Iterable, Mapping, Sequence

from durak_env import Card, Game, Move, NotationError, PositionError, Rules, Suit, View, checks

CardsLike = str | Iterable[Card | str]
Pairs = list[tuple[Card, Card | None]]


def position_view(
    rules: Rules | None = None,
    *,
    hand: CardsLike,
    trump: str,
    counts: Sequence[int],
    table: str = "",
    discards: CardsLike = "",
    known: Mapping[int, CardsLike] | None = None,
    attacker: int | None = None,
    taken: bool = False,
    talon: int | None = None,
) -> View:
    """The view of seat 0, which is to play, in a bout other than the first.

    `trump` is the face-up card while there is a talon, and after that a suit. `counts` are the
    other hands' sizes, clockwise, and `known` any of their cards, by seat. `table` lists the
    attacks, oldest first, as in `7H/8H 8C`. All other cards make up the talon; give `talon` to have
    its size checked. Without `attacker`, seat 0 defends if a card is unbeaten and not `taken`, and
    otherwise attacks. With teams, the defender is the attacker's next opponent clockwise.

    >>> view = position_view(hand="9H 6S", trump="AS", counts=[5], table="7H")
    >>> view.legal_moves()
    [Move('defend 6S'), Move('defend 9H'), Move('take')]
    """
    if isinstance(counts, str) or not isinstance(counts, Sequence) or not counts:
        raise PositionError(
            f"counts must list the size of each other hand, not {checks.quoted(counts)}"
        )
    if not isinstance(known, Mapping | None):
        raise PositionError(
            f"known must give cards by seat, as in {{1: '7H 7D'}}, not {checks.quoted(known)}"
        )
    rules = Rules(players=len(counts) + 1) if rules is None else Rules.of(rules)
    if len(counts) != rules.players - 1:
        raise PositionError(
            f"{rules.players} players need {rules.players - 1} counts, not {len(counts)}; "
            "give the size of each other hand, clockwise, with 0 for a player who is out"
        )
    pairs, suit_or_card = _parse_table(table), _parse_trump(trump)
    held = [list(Card.parse_all(hand)), *([] for _ in counts)]
    for seat, cards in (known or {}).items():
        seat = checks.integer("the seat of known cards", seat, 1, len(counts), PositionError)
        held[seat] += Card.parse_all(cards)
    sizes = [len(held[0])]
    sizes += [checks.integer("a count", size, 0, rules.deck, PositionError) for size in counts]

    named = [card for cards in held for card in cards]
    seen = [card for cards in held[1:] for card in cards]
    lying = [card for pair in pairs for card in pair if card]
    listed = [*named, *Card.parse_all(discards), *lying]
    rules.check_cards(listed)
    stock = _deal_unseen(rules, held, sizes, listed, suit_or_card, talon)
    # While there is a talon, an empty hand is about to be filled and is not out.
    others = [seat for seat in range(1, rules.players) if sizes[seat] or stock]
    attacker, defender = _roles(rules, others, pairs, attacker, checks.flag("taken", taken))
    if not sizes[defender]:
        raise PositionError(f"the defender, seat {defender}, has no cards; check the counts")
    # Who laid which card no longer matters, so the attacker is given all but an open volley.
    adding = defender != 0 and not taken and any(defence is None for _, defence in pairs)
    for attack, defence in pairs:
        held[0 if adding and defence is None else attacker].append(attack)
    held[defender] += [defence for _, defence in pairs if defence]

    suit = suit_or_card.suit if isinstance(suit_or_card, Card) else suit_or_card
    game = Game.from_position(
        rules, hands=held, talon=stock, trump=suit, attacker=attacker, known=seen, still_in=others
    )
    _lay_table(game, pairs, taken, adding)
    return game.view(0)


def _parse_table(table: str) -> Pairs:
    if not isinstance(table, str):
        raise NotationError(
            f"the table must be text such as '7H/8H 8C', not {checks.quoted(table)}"
        )
    pairs: Pairs = []
    for word in re.findall(r"[^\s,;]+", "/".join(map(str.strip, table.split("/")))):
        attack, _, defence = word.partition("/")
        pairs.append((Card.parse(attack), Card.parse(defence) if defence.strip("-") else None))
    # At a real table any card may be beaten first; here they are beaten in order.
    return sorted(pairs, key=lambda pair: pair[1] is None)


def _parse_trump(trump: str | Card) -> Suit | Card:
    if isinstance(trump, Card):
        return trump
    for parse in (Suit.parse, Card.parse):
        with contextlib.suppress(NotationError):
            return parse(trump)
    raise NotationError(
        f"the trump {checks.quoted(trump)} is neither a card, such as 6S, nor a suit, such as S"
    )


def _deal_unseen(
    rules: Rules,
    held: list[list[Card]],
    sizes: Sequence[int],
    listed: Sequence[Card],
    trump: Suit | Card,
    talon: int | None,
) -> list[Card]:
    """Fill the hands with any unlisted cards, which the view will hide again; return the talon."""
    unseen = [card for card in rules.cards if card not in listed]
    for seat, size in enumerate(sizes):
        if len(held[seat]) > size:
            raise PositionError(f"seat {seat} holds {size} cards, but {len(held[seat])} are known")
    hidden = sum(sizes) - sum(map(len, held))
    left = len(unseen) - hidden
    if left < 0:
        raise PositionError(
            f"the counts need {hidden} hidden cards, but only {len(unseen)} are unlisted; "
            "check the counts, the discards and the deck"
        )
    if talon is not None and checks.integer("talon", talon, 0, rules.deck, PositionError) != left:
        raise PositionError(
            f"the cards listed leave a talon of {left}, not {talon}; list every discard"
        )
    if left and not isinstance(trump, Card):
        raise PositionError(
            f"the cards listed leave a talon of {left}; give its face-up card as the trump, "
            "or list every discard"
        )
    if isinstance(trump, Card):
        rules.check_cards([trump])
        if left and trump not in unseen:
            raise PositionError(
                f"{trump} is listed, yet it should lie under the talon of {left}; "
                "if the talon is gone, list every discard"
            )
        unseen.sort(key=lambda card: card == trump)
    for cards, size in zip(held, sizes, strict=True):
        cards += [unseen.pop(0) for _ in range(size - len(cards))]
    return unseen


def _roles(
    rules: Rules, others: Sequence[int], pairs: Pairs, attacker: int | None, taken: bool
) -> tuple[int, int]:
    unbeaten = any(defence is None for _, defence in pairs)
    if taken and not unbeaten:
        raise PositionError("a defender takes only when a card on the table is unbeaten")
    if attacker is None:
        opponents = [seat for seat in others if seat not in rules.team(0)]
        attacker = max(opponents, default=rules.players - 1) if unbeaten and not taken else 0
    attacker = checks.integer("attacker", attacker, 0, rules.players - 1, PositionError)
    clockwise = sorted([0, *others], key=lambda seat: (seat - attacker) % rules.players)
    defender = next((seat for seat in clockwise if seat not in rules.team(attacker)), None)
    if defender is None:
        raise PositionError("nobody holds a card to defend with; check the counts")
    if defender and defender in rules.team(0):
        raise PositionError(
            f"seat {attacker} would attack your partner in seat {defender}, which leaves you no "
            "move; if you defend, list the attacker's hand last"
        )
    return attacker, defender


def _lay_table(game: Game, pairs: Pairs, taken: bool, adding: bool) -> None:
    """Play the bout on until seat 0 must decide. If it is `adding`, its volley is still open."""
    beaten = [(attack, defence) for attack, defence in pairs if defence]
    unbeaten = [Move("attack", attack) for attack, defence in pairs if not defence]
    volley = [Move("attack", attack) for attack, _ in beaten]
    answers = [Move("defend", defence) for _, defence in beaten]
    if game.rules.throwers != "none":
        # One card at a time makes the most ranks available.
        for attack, answer in zip(volley, answers, strict=True):
            _play(game, [attack, Move("pass"), answer], pairs)
        volley, answers = [], []
    if adding:
        _pass_to_seat_0(game)
    if volley := volley + unbeaten:
        closing = [Move("pass")] * bool(answers or not adding)
        _play(game, volley + closing + answers + [Move("take")] * taken, pairs)
    _pass_to_seat_0(game)


def _play(game: Game, moves: Sequence[Move], pairs: Pairs) -> None:
    for move in moves:
        if game.bouts:
            fault = "the bout would have ended before its last card"
        elif move not in game.legal_moves():
            fault = f"{move}: {game.view(game.to_play).why_not(move)}"
        else:
            game.play(move)
            continue
        written = " ".join(f"{attack}/{defence or '--'}" for attack, defence in pairs)
        raise PositionError(f"the table {written} cannot arise; {fault}")


def _pass_to_seat_0(game: Game) -> None:
    while not game.bouts and game.to_play != 0 and Move("pass") in game.legal_moves():
        game.play("pass")
    if game.bouts or game.to_play != 0:
        raise PositionError(
            "seat 0 has no move to make in this position; check the attacker, the table, "
            "and whether the defender has taken"
        )
