"""What a defender is told about transfers."""

from durak_env import Card, Move, View


def barred_transfers(view: View) -> dict[Card, str]:
    """The defender's cards of the led rank that cannot transfer, each with the reason."""
    legal = view.legal_moves()
    if Move("take") not in legal:
        return {}
    led = view.table[0][0].rank
    moves = {card: Move("transfer", card) for card in view.hand if card.rank == led}
    return {card: reason for card, move in moves.items() if (reason := view.why_not(move))}


def receiver(view: View) -> int | None:
    """Who would defend after a transfer, if the seat can make one."""
    for move in view.legal_moves():
        if move.kind in ("transfer", "show"):
            game = view.sample_game(0)
            game.play(move)
            return game.defender
    return None
