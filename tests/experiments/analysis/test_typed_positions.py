import json

import pytest

from durak_env import DurakError, Rules
from durak_env.drawing.seats import role
from durak_experiments.analysis import position_view
from durak_experiments.cli.main import main
from tests.experiments.table.games import ADVISER, recorded


def typed(game):
    """The position as the seat to play would type it."""
    players = game.rules.players
    seats = [(game.to_play + step) % players for step in range(players)]
    if game.rules.teams and len(game.still_in) < players:
        # As the manual advises: an attacker of the other team goes last, and a defender next.
        theirs = seats[1::2]
        if game.attacker in theirs:
            turn = theirs.index(game.attacker) + 1
        else:
            turn = theirs.index(game.defender) - seats.index(game.attacker) // 2
        seats[1::2] = theirs[turn:] + theirs[:turn]
    return {
        "hand": game.hands[seats[0]],
        "trump": str(game.trump_card if game.talon else game.trump),
        "counts": [game.hand_sizes[seat] for seat in seats[1:]],
        "table": " ".join(f"{attack}/{defence or '--'}" for attack, defence in game.table),
        "discards": game.discards,
        "known": {i: game.known_cards[seat] for i, seat in enumerate(seats) if i},
        "attacker": seats.index(game.attacker),
        "taken": game.taken,
        "talon": game.talon_size,
    }


@pytest.mark.parametrize(
    "rules",
    [
        Rules(),
        Rules(players=4, variant="perevodnoy"),
        Rules(players=5, throwers="neighbours", throw_after_take=False, max_attacks=None),
        Rules(players=3, variant="perevodnoy", throwers="none"),
        Rules(players=4, variant="perevodnoy", teams=True),
    ],
    ids=repr,
)
@pytest.mark.parametrize("agent", ["random", "greedy"])
def test_every_choice_of_a_real_game_can_be_typed(rules, agent):
    whole, checked = recorded(rules, seed=2, agent=agent).game, 0
    for moves in range(len(whole.history)):
        game = whole.rewound(moves)
        emptied = [s for s in range(rules.players) if not game.hands[s] and role(game, s) == ""]
        # Without a talon, a count of 0 is read as a player who is out.
        if len(game.legal_moves()) == 1 or (emptied and not game.talon):
            continue
        position = typed(game)
        view = position_view(rules, **position)
        assert view.legal_moves() == game.legal_moves()
        assert typed(view.sample_game(seed=moves)) | {"known": None} == position | {"known": None}
        assert view.known_cards[1:] == tuple(position["known"].values())
        checked += 1
    assert checked > 20


def test_pairs_may_be_typed_loosely_and_in_any_order():
    tidy = position_view(hand="9H 6S", trump="AS", counts=[4], table="7H/8H 7C")
    assert position_view(hand="6♠, 9h", trump="Т♠", counts=[4], table="7c/, 7h / 8h") == tidy  # noqa: RUF001


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hand": "9H 7H"}, "7H is listed 2 times"),
        ({"hand": "2H"}, "not in this 36-card deck"),
        ({"trump": "X"}, "neither a card"),
        ({"trump": "S"}, "give its face-up card"),
        ({"trump": "6S"}, "should lie under the talon"),
        ({"counts": [34]}, "only 33 are unlisted"),
        ({"counts": [-1]}, "a count must be"),
        ({"counts": []}, "counts must list"),
        ({"rules": Rules(players=3)}, "need 2 counts"),
        ({"rules": Rules(4, teams=True), "counts": [5, 5, 5], "attacker": 1}, "your partner"),
        ({"talon": 10}, "leave a talon of 28, not 10"),
        ({"table": "7H/6H 7C"}, "6H does not beat 7H"),
        ({"table": "7H 8C"}, "that rank is not on the table"),
        ({"table": "7H 7C 7D"}, "reached its limit"),
        ({"table": "7H/8H", "taken": True}, "takes only when"),
        ({"table": "", "attacker": 1}, "seat 0 has no move"),
        ({"known": {1: "6H 6C 6D 7D 7C 8C"}}, "holds 5 cards, but 6 are known"),
        ({"known": {2: "6H"}}, "the seat of known cards"),
    ],
)
def test_an_impossible_position_names_its_fault(change, message):
    position = {"hand": "9H 6S", "trump": "AS", "counts": [5], "table": "7H"}
    with pytest.raises(DurakError, match=message):
        position_view(**position | change)


def test_the_command_ranks_an_estimated_and_a_proved_position(capsys):
    position = (
        "--hand 9H,6S,7D --trump AS --counts 5,6 --table 7H --variant perevodnoy --known 1:KD"
    )
    assert main(["analyse", *position.split(), "--adviser", ADVISER, "--json"]) == 0
    moves = json.loads(capsys.readouterr().out)["moves"]
    assert {m["move"] for m in moves} == {"defend 9H", "defend 6S", "transfer 7D", "take"}
    assert moves == sorted(moves, key=lambda m: -m["chance"]) and not moves[0]["proved"]

    gone = " ".join(str(card) for card in Rules().cards if str(card) not in ("6H", "AS", "7H"))
    position = "--hand 6H,AS --trump S --counts 1"
    assert main(["analyse", *position.split(), "--discards", gone]) == 0
    assert capsys.readouterr().out.endswith(
        "attack AS     a proved win\nattack 6H     a proved loss\n"
    )
