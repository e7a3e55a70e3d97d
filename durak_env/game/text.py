"""Games and refused moves in words."""

from collections.abc import Sequence

from durak_env.game.notation import Card, Move, write_cards
from durak_env.game.public import PublicState
from durak_env.game.rules import numbering


def describe(game: PublicState, hands: Sequence[Sequence[Card]]) -> str:
    """The table as text, showing the cards in `hands` and `??` for the rest."""
    talon = f"talon {game.talon_size}" + (f" ({game.trump_card} last)" if game.talon_size else "")
    lines = [f"trump {game.trump}, {talon}, discards {len(game.discards)}"]
    for seat, (hand, size) in enumerate(zip(hands, game.hand_sizes, strict=True)):
        role = {game.attacker: "attacks", game.defender: "takes" if game.taken else "defends"}
        cards = " ".join([*map(str, hand), *["??"] * (size - len(hand))]) or "-"
        lines.append(f"seat {seat} {role.get(seat, ''):7}  {cards}")
    pairs = (f"{attack}/{defence or '--'}" for attack, defence in game.table)
    lines.append(f"table: {' '.join(pairs) or 'empty'}")
    lines.append(status(game))
    return "\n".join(lines)


def status(game: PublicState) -> str:
    if not game.is_over:
        return f"seat {game.to_play} to play"
    if game.truncated:
        return f"truncated after {game.bouts} bouts"
    if game.durak is None:
        return "a draw"
    how = " by forfeit" if game.forfeited else ""
    if game.rules.teams:
        *others, last = map(str, game.losers)
        return f"seats {', '.join(others)} and {last} have lost{how}"
    return f"seat {game.durak} is the durak{how}"


def refusal(game: PublicState, move: Move) -> str:
    """Why the seat to play, whose hand `game` knows, cannot make `move`, and what it can do."""
    if game.is_over:
        return f"cannot {move}: the game is over ({status(game)}); start a new one"
    legal = ", ".join(map(str, game._legal_moves()))
    return f"seat {game.to_play} cannot {move}: {reason(game, move)}; legal moves: {legal}"


def reason(game: PublicState, move: Move) -> str:
    hand = numbering(game.rules).cards_in(game._hands()[game.to_play or 0])
    defending = game.to_play == game.defender
    if defending == (move.kind in ("attack", "pass")):
        return "it is the defender" if defending else "it is not the defender"
    if move.card is not None and move.card not in hand:
        return f"it holds only {write_cards(hand)}" if hand else "it has no cards"
    if move.kind == "pass":
        return "the attacker must lead a card"
    if move.kind == "defend":
        oldest = next(attack for attack, defence in game.table if defence is None)
        return f"{move.card} does not beat {oldest}"
    ranks = {card.rank for pair in game.table for card in pair if card}
    if move.kind == "attack":
        on_table = move.card is not None and move.card.rank in ranks
        return "the bout has reached its limit" if on_table else "that rank is not on the table"
    return _transfer_reason(game, hand, move, ranks)


def _transfer_reason(game: PublicState, hand: Sequence[Card], move: Move, ranks: set[int]) -> str:
    rules, fields = game.rules, game._fields
    if rules.variant != "perevodnoy":
        return "only perevodnoy has transfers"
    if move.kind == "show" and not rules.show_trump:
        return "these rules have show_trump=False"
    if fields["first_bout"] and not rules.first_bout_transfer:
        return "these rules have no transfers in the first bout"
    if fields["beaten_count"]:
        return "a card is already beaten"
    if move.card is not None and move.card.rank not in ranks:
        return "that is not the led rank"
    if move.kind == "show" and fields["trump_shown"]:
        return "the trump was already shown in this bout"
    if move.kind == "show" and not any(c.suit == game.trump and c.rank in ranks for c in hand):
        return "it does not hold the trump of the led rank"
    return "the attack would not fit the next defender's limit"
