import io
import sys

import pytest

from durak_env import Game, Rules
from durak_experiments.cli.main import main
from durak_experiments.records import Record, read_records
from durak_experiments.table import play, replay
from durak_experiments.table.series import Series
from durak_experiments.table.transfers import receiver

TEAMS = Rules(players=4, teams=True)


def lost_by(*hands):
    game = Game.from_position(TEAMS, hands=hands, trump="S", attacker=hands.index("7H"))
    while not game.is_over:
        game.play(game.legal_moves()[0])
    return game


@pytest.fixture(autouse=True)
def no_input(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO())


@pytest.mark.parametrize(
    ("words", "seated"),
    [
        ("greedy", "greedy greedy greedy"),
        ("greedy --partner expert", "greedy expert greedy"),
        ("greedy expert random", "greedy expert random"),
        ("greedy random greedy --partner expert", "greedy expert random expert greedy"),
    ],
)
def test_partners_and_opponents_are_seated_in_turn(words, seated):
    assert main(["play", *words.split(), "--teams", "--record", "game.jsonl"]) == 0
    (record,) = read_records("game.jsonl")
    assert record.game.rules.teams
    assert record.agents[1:] == tuple(f"{name}-v1" for name in seated.split())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("greedy --partner expert", "add --teams"),
        ("greedy greedy --teams", "4, 6 or 8 players"),
        ("greedy greedy greedy --teams --players 4 --partner expert", "seat of the other team"),
    ],
)
def test_a_table_that_makes_no_teams_is_refused(capsys, words, message):
    assert main(["play", *words.split()]) == 2
    assert message in capsys.readouterr().err


def test_the_terminal_shows_the_sides_and_blames_a_loser_who_is_out(capsys):
    game = lost_by("", "7H", "6C", "")
    play("greedy", game=game, series="left")
    shown = capsys.readouterr().out
    assert "greedy 2 (partner)" in shown and "greedy 3 (opponent)" in shown
    assert "greedy 2 (partner)   durak" in shown and "You (your team)      lost" in shown
    assert "Your team has lost: You and greedy 2." in shown
    assert "After 1 game: your team lost 1.\nNext to lead: greedy 3." in shown
    replay(Record(game, list("abcd")))
    shown = capsys.readouterr().out
    assert "d (team 2)" in shown and "Team 1 has lost: a and c." in shown


def test_a_series_counts_a_team_once_whichever_partner_held_the_cards():
    series = Series(TEAMS, "right")
    for hands in (("7H", "6C", "", ""), ("", "", "7H", "6C"), ("", "7H", "6C", "")):
        series = series.after(lost_by(*hands))
    assert series.tally("abcd", 0) == [("your team", 1), ("the other team", 2)]
    assert Game(series.next_rules(), seed=0).defender == 2


def test_a_transfer_goes_to_an_opponent_and_not_to_the_next_seat_that_is_in():
    rules = Rules(players=4, variant="perevodnoy", teams=True)
    hands = ["7C 8C", "", "9C 9H AC", "7H 9D KD"]
    game = Game.from_position(rules, hands=hands, trump="S", attacker=3)
    game.play("attack 7H")
    game.play("pass")
    assert receiver(game.view(0)) == 3


def test_a_partners_cards_stay_hidden_after_the_person_is_out(serve):
    site = serve()
    game = Game.from_position(TEAMS, hands=["", "7H 8D", "6C QD", "9C"], trump="S", attacker=1)
    state = site.sit(game)
    assert state["seats"][2]["side"] == "partner" and state["seats"][2]["cards"] == [None] * 2
    site.call(f"games/{state['key']}/record", status=422)
    assert site.finish(state)["result"].startswith(("Your team has", "The other team has"))
