"""The rules and a seat's view in plain English, for a reader who knows no Durak.

A language model's score depends on every word here. So any change raises `VERSION`, as does one to
the words that `durak_agents.TextAgent` adds.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from durak_env.game.notation import SUITS, Card, Move, Suit, write_cards

if TYPE_CHECKING:
    from durak_env.game.rules import Rules
    from durak_env.game.view import View

VERSION = 1


def of_rules(rules: "Rules") -> str:
    parts = _goal, _cards, _bout, _transfers, _between_bouts
    return "\n\n".join(filter(None, (" ".join(part(rules)) for part in parts)))


def _goal(rules: "Rules") -> Iterator[str]:
    yield f"Durak is a card game for {rules.players} players, in seats 0 to {rules.players - 1}."
    if rules.players > 2:
        yield "Clockwise means in rising order of seats, and then seat 0 again."
    if rules.teams:
        yield "The even seats are one team, and the odd seats the other."
        yield "Partners do not see each other's cards. The first team to have no cards left wins."
    else:
        yield "Get rid of your cards: the last player who holds any is the durak, and loses."
    loser = "the last defender's team" if rules.teams else "the last defender"
    ending = "it is a draw" if rules.draws else f"{loser} loses"
    yield f"If nobody has cards left after a bout, {ending}."
    yield f"A game that has not ended after {_count(rules.max_bouts, 'bout')} has no loser."


def _cards(rules: "Rules") -> Iterator[str]:
    ranks = " ".join(str(card)[:-1] for card in rules.cards[: rules.ranks])
    suits = ", ".join(map(_suit, SUITS[: rules.suits]))
    yield f"The deck has {rules.deck} cards. Its ranks, from low to high, are {ranks}."
    yield f"Its suits are {suits}. A card is written as its rank and suit, as in {rules.cards[0]}."
    yield f"Each player is dealt {_count(rules.hand_size, 'card')}, hidden from the others."
    if rules.deck > rules.players * rules.hand_size:
        yield "The rest are the talon, the pile to draw from. Its bottom card lies face up,"
        yield "and is drawn last. That card's suit is trump."
    else:
        yield "That leaves no talon, or pile to draw from. The last seat shows its last card,"
        yield "and keeps it. That card's suit is trump."
    if rules.trump:
        yield f"It is always {_suit(Suit(rules.trump))}."
    if rules.first_attacker is None:
        yield "Whoever holds the lowest trump attacks first; if nobody has a trump, a lot decides."
    else:
        yield f"Seat {rules.first_attacker} attacks first."


def _bout(rules: "Rules") -> Iterator[str]:
    defender = "the other player"
    if rules.teams:
        defender = "in the first bout the next opponent clockwise"
    elif rules.players > 2:
        defender = "the next player clockwise who is still in"
    yield f"Play goes in bouts between an attacker and a defender, who is {defender}."
    yield 'A move lays at most one card. The attacker must lay a card ("attack CARD"), may lay'
    yield 'more of the same rank, and then says "pass". The defender must now beat the unbeaten'
    yield 'cards, oldest first ("defend CARD", naming the card from the hand). A card is beaten by'
    yield "a higher card of its suit and, unless it is a trump, by any trump. In place of any such"
    yield 'move the defender may say "take", and then picks up all the cards on the table.'
    if rules.throwers == "none":
        yield "Once the attacker has passed, nobody may add cards."
        yield "When every card is beaten, the bout is beaten off, and its cards are discarded."
    else:
        yield f"When every card is beaten, {_throwers(rules)} may throw in cards of any rank"
        yield 'that is on the table ("attack CARD"), and then says "pass". The defender must'
        yield "answer those too, and the throwing in begins again. Once nobody adds a card, the"
        yield "bout is beaten off, and its cards are discarded."
        if rules.throw_after_take:
            yield "After a take there is one last turn of throwing in, and the defender picks up"
            yield "those cards too."
        else:
            yield "A take ends the bout at once, with no more throwing in."
    most = "" if rules.max_attacks is None else f"more than {rules.max_attacks}, nor "
    yield f"The attacking cards of a bout never number {most}more than the defender held on"
    yield "becoming the defender."
    if rules.five_card_limit != "never":
        is_first = rules.five_card_limit == "first_bout"
        when = "In the first bout" if is_first else "Until some cards have been discarded"
        yield f"{when}, they number at most 5."


def _throwers(rules: "Rules") -> str:
    if rules.throwers == "attacker" or rules.players == 2:
        return "the attacker"
    if rules.teams:
        others = (
            "each partner clockwise" if rules.throwers == "all" else "the next partner still in"
        )
    elif rules.throwers == "all":
        others = "each other player clockwise but the defender"
    else:
        others = "the next player still in after the defender"
    return f"the attacker, and then {others},"


def _transfers(rules: "Rules") -> Iterator[str]:
    if rules.variant != "perevodnoy":
        return
    target = "the other player" if rules.players == 2 else "the next player clockwise still in"
    if rules.teams:
        target = "the player who follows the former attacker"
    yield "Until a card has been beaten, the defender may instead lay a card of the attacking rank"
    yield '("transfer CARD"). The defender then becomes the attacker, may lay more of that rank,'
    yield f'and says "pass". The new defender is {target},'
    yield "who may transfer in turn. A transfer is allowed only if all the attacking cards fit the"
    yield "new defender's limit."
    if not rules.first_bout_transfer:
        yield "The first bout cannot be transferred."
    if rules.show_trump:
        yield "Once in a bout, a defender who holds the trump of the attacking rank may transfer by"
        yield 'saying "show": that card is shown, and stays in the hand.'


def _between_bouts(rules: "Rules") -> Iterator[str]:
    if rules.deck > rules.players * rules.hand_size:
        others = "the others clockwise, " * (rules.players > 2)
        yield f"After a bout, players draw back up to {_count(rules.hand_size, 'card')} while the"
        yield f"talon lasts: the bout's last attacker first, {others}and the defender last."
    yield "Between bouts, a player who is left without cards is out of the game."
    if rules.teams:
        yield "One player follows another if it is the next of the same team clockwise who is still"
        yield "in, which may be the same player. After a bout that is beaten off, the defender"
        yield "attacks (or, if out, the player who follows), and the player who follows the"
        yield "attacker defends. After a take, the player who follows the attacker attacks, and"
        yield "the player who follows the defender defends."
    elif rules.players == 2:
        yield "A defender who beat off the bout attacks next."
        yield "After a take, the attacker attacks again."
    else:
        yield "A defender who beat off the bout attacks next, if still in. Otherwise the next"
        yield "player clockwise after the defender who is still in does."


def of_view(view: "View") -> str:
    """The past comes first, since servers save work on a prompt that begins as the last one did."""
    return "\n\n".join("\n".join(part(view)) for part in (_past, _present, _turn))


def _past(view: "View") -> Iterator[str]:
    # All that is read of this game is the same in every game that gives the view.
    game, seat = view.sample_game(0).rewound(), view.seat
    partners = [other for other in view.rules.team(seat) if other != seat]
    yield f"You are seat {seat}." + f" Your team also has {_seats(partners)}." * bool(partners)
    named = f", named by the card {view.trump_card}" if view.trump_card else ""
    yield f"Trump is {_suit(view.trump)}{named}."
    yield f"You began with {_listed(game.hands[seat])}, and seat {game.attacker} led."
    if not game._fields["first_bout"]:
        sizes = (
            f"seat {other} had {_holding(game.hand_sizes[other], game.known_cards[other])}"
            for other in game.still_in
        )
        yield f"Play began in mid-game: {'; '.join(sizes)}; discarded: {_listed(game.discards)}."
    moves: list[tuple[int, Move]] = []
    for mover, move in view.history:
        bout, talon, discards = game.bouts, game.talon, game.discards
        game.play(move)
        moves.append((mover, move))
        if game.bouts > bout:
            drawn = [card for card in game.hands[seat] if card in talon]
            ending = "Taken." if game.discards == discards else "Beaten off."
            draws = f" You drew {write_cards(drawn)}." * bool(drawn)
            yield f"Bout {game.bouts}: {_moves(moves, seat)}. {ending}{draws}"
            moves = []
    if moves:
        yield f"Bout {game.bouts + 1}, so far: {_moves(moves, seat)}."


def _present(view: "View") -> Iterator[str]:
    last = [view.trump_card] if view.talon_size and view.trump_card else []
    yield f"Discarded: {_listed(view.discards)}."
    yield (
        f"Talon: {_count(view.talon_size, 'card')}" + "".join(f", the last {c}" for c in last) + "."
    )
    on_table = [card for pair in view.table for card in pair]
    placed = {*view.hand, *view.discards, *on_table, *last, *itertools.chain(*view.known_cards)}
    unseen = [card for card in view.rules.cards if card not in placed]
    yield f"Cards that you have not seen: {_listed(unseen)}."
    for seat, (size, known) in enumerate(zip(view.hand_sizes, view.known_cards, strict=True)):
        if seat != view.seat:
            state = f"holds {_holding(size, known)}" if seat in view.still_in else "is out"
            yield f"Seat {seat} {state}."
    shown = view.known_cards[view.seat]
    yield f"Your hand: {_listed(view.hand)}." + f" Others know of {_listed(shown)}." * bool(shown)


def _turn(view: "View") -> Iterator[str]:
    if view.is_over:
        losing = f"{_seats(view.losers)} lost" if view.losers else "nobody lost"
        yield f"The game is over: {losing}{' by forfeit' * view.forfeited}."
        return

    def who(seat: int | None) -> str:
        return "you" if seat == view.seat else f"seat {seat}"

    taken = " The defender has taken." * view.taken
    limit = _count(view.limit, "attacking card")
    yield f"Attacker: {who(view.attacker)}. Defender: {who(view.defender)}. Limit: {limit}.{taken}"
    pairs = (f"{card} beaten by {by}" if by else f"{card} unbeaten" for card, by in view.table)
    yield f"Table: {', '.join(pairs) or 'empty'}."
    if view.to_play == view.seat:
        yield f"It is your turn. Legal moves: {', '.join(map(str, view.legal_moves()))}."
    else:
        yield f"Seat {view.to_play} is to play."


def _moves(moves: list[tuple[int, Move]], own: int) -> str:
    return "; ".join(
        ("you " if seat == own else f"seat {seat} ") + ", ".join(str(move) for _, move in made)
        for seat, made in itertools.groupby(moves, key=lambda entry: entry[0])
    )


def _holding(size: int, known: Iterable[Card]) -> str:
    return _count(size, "card") + (f", among them {write_cards(known)}" if known else "")


def _seats(seats: Iterable[int]) -> str:
    return " and ".join(f"seat {seat}" for seat in seats)


def _listed(cards: Iterable[Card]) -> str:
    return write_cards(cards) or "no cards"


def _suit(suit: Suit) -> str:
    return f"{suit.value} ({suit.name.lower()})"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
