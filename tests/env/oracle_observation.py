"""What `Layout.decode` should give for a seat of the oracle's game, in plain values."""

from durak_env import Card, Move
from tests.env.oracle import deck_of


def plain(value):
    """Cards and moves as their notation, and tuples as lists."""
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, Card | Move) else value


def in_order(oracle, cards):
    return [card for card in deck_of(oracle.rules) if card in cards]


def expected_observation(oracle, seat, history=0):
    players, live = oracle.rules.players, not oracle.is_over
    around = [(seat + steps) % players for steps in range(players)]

    def counted_from_seat(*seats):
        return sorted(around.index(other) for other in seats)

    fields = {
        "hand": in_order(oracle, oracle.hands[seat]),
        "exposed": in_order(oracle, oracle.seen_in_hand[seat]),
        "to_beat": oracle.unbeaten()[:1],
        "unbeaten": in_order(oracle, oracle.unbeaten()[1:]),
        "beaten": in_order(oracle, oracle.attacks[: len(oracle.defences)]),
        "defending": in_order(oracle, oracle.defences),
        "trump_card": oracle.talon[-1:],
        "discards": in_order(oracle, oracle.discards),
        "known": [in_order(oracle, oracle.seen_in_hand[other]) for other in around[1:]],
        "trump": oracle.trump,
        "hand_sizes": [len(oracle.hands[other]) for other in around],
        "still_in": counted_from_seat(*oracle.still_in),
        "attacker": counted_from_seat(oracle.attacker) if live else [],
        "defender": counted_from_seat(oracle.defender) if live else [],
        "to_play": counted_from_seat(oracle.to_play) if live else [],
        "passed": counted_from_seat(*oracle.passed),
        "talon_size": len(oracle.talon),
        "room": oracle.room() if live else 0,
        "volley_open": oracle.volley_open,
        "taken": oracle.has_taken,
        "trump_shown": oracle.has_shown,
        "first_bout": oracle.first_bout,
    }
    if history:
        newest_first = oracle.history[::-1][:history]
        fields["history"] = [[around.index(mover), move] for mover, move in newest_first]
    return fields


def expected_state(oracle, seat):
    players = oracle.rules.players
    others = [oracle.hands[(seat + steps) % players] for steps in range(1, players)]
    return expected_observation(oracle, seat) | {
        "other_hands": [in_order(oracle, hand) for hand in others],
        "talon_order": oracle.talon,
        "seat": seat,
    }
