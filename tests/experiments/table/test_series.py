import io
import sys

import pytest

from durak_env import Game, Player, Rules, SettingError
from durak_env.secrecy import hashed_seeds
from durak_experiments.cli.main import main
from durak_experiments.records import read_records
from durak_experiments.table import play
from durak_experiments.table.series import Series
from durak_experiments.table.session import GameSession

SMALL = {"players": 3, "deck": 12, "hand_size": 3, "draws": False}


def ended(*hands):
    """A game of four that is over after one bout."""
    game = Game.from_position(Rules(players=4), hands=hands, trump="S")
    while not game.is_over:
        game.play(game.legal_moves()[0])
    return game


def losses(state):
    return [side["lost"] for side in state["series"]["sides"]]


@pytest.mark.parametrize(("custom", "lead"), [("left", (0, 1)), ("right", (2, 3))])
def test_the_last_durak_sets_the_lead_and_still_counts_after_a_draw(custom, lead):
    lost, drawn = ended("7H", "", "", "6C"), ended("7H", "8H", "", "")
    series = Series(Rules(players=4), custom).after(drawn)
    assert series.next_rules() == Rules(players=4)
    for game in (lost, drawn):
        series = series.after(game)
        following = Game(series.next_rules(), seed=0)
        assert (following.attacker, following.defender) == lead
    assert series.tally_words("abcd", 0) == "After 3 games: d lost 1, 2 had no loser."


def test_the_terminal_plays_on_until_told_to_stop_and_keeps_every_game(
    tmp_path, monkeypatch, capsys
):
    answers = ["n", "y", "what?", ""]
    monkeypatch.setattr("builtins.input", lambda ask: answers.pop() if "Another" in ask else "1")
    words = "play greedy --players 3 --deck 12 --hand-size 3 --no-draws --seed 5 --series left"
    assert main([*words.split(), "--record", str(tmp_path / "all.jsonl")]) == 0
    games = [record.game for record in read_records(tmp_path / "all.jsonl")]
    assert len(games) == 3 and all(game.is_over for game in games)
    leads = [None, *((game.durak + 1) % 3 for game in games[:-1])]
    for episode, (game, lead) in enumerate(zip(games, leads, strict=True)):
        dealt = Game(Rules(**SMALL, first_attacker=lead), seed=5, episode=episode)
        assert game.rewound().to_dict() == dealt.to_dict()
    tally = capsys.readouterr().out.splitlines()[-2]
    assert tally.startswith("After 3 games: ")
    for seat, name in enumerate(["You", "greedy 1", "greedy 2"]):
        lost = sum(game.durak == seat for game in games)
        assert (f"{name} lost {lost}" in tally) == (lost > 0)


def test_the_end_of_the_input_between_games_ends_the_series(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    game = ended("7H", "", "", "6C")
    assert play("greedy", game=game, series="right").game.to_dict() == game.to_dict()
    with pytest.raises(SettingError, match="series"):
        play("greedy", series="up")


def test_a_game_is_counted_once_and_only_while_it_is_over(serve):
    site = serve()
    state = site.call("games", {"opponents": ["greedy"], "rules": SMALL, "series": "left"})
    assert "must wait" in site.step(state, "next", 422)["error"]
    over = site.finish(state)
    assert (over["series"]["game"], sum(losses(over))) == (1, 1)
    undone = site.step(over, "undo")
    assert undone["series"] == state["series"]
    over = site.finish(undone)
    second = site.step(over, "next")
    site.step(over, "next", 409)
    assert (second["series"]["game"], second["log"], second["can_undo"]) == (2, [], False)
    assert losses(second) == losses(over)
    assert second["to_play"] == (losses(over).index(1) + 1) % 3
    assert site.call(f"games/{state['key']}") == second


def test_a_single_game_has_no_next_and_an_unknown_custom_is_refused(serve):
    site, new = serve(), {"opponents": ["greedy"], "rules": SMALL}
    over = site.finish(site.call("games", new))
    assert over["series"] is None
    assert "not part of a series" in site.step(over, "next", 422)["error"]
    assert "left" in site.call("games", new | {"series": "up"}, 422)["error"]


def test_only_a_users_bot_is_handed_a_hash_of_the_seed_in_each_game(monkeypatch):
    class Mine:
        def act(self, view):
            return view.legal_moves()[0]

    handed, rules = {}, Rules(**SMALL)
    monkeypatch.setattr(Player, "reset", lambda self, seed: handed.update({self.name: seed}))
    session = GameSession(Game(rules, 7), [Mine(), "random"], None, 7, series="left")
    for episode in range(2):
        while not (table := session.state().table).is_over:
            session.advance() if table.to_play else session.play(table.legal_moves()[0])
        assert handed["Mine"] == hashed_seeds(7, [(0, episode)], 3)[0, 1]
        assert handed["random"] == Player.seeds(7, [0], 3, episode)[0, 2]
        session.deal_next(iter([1]))
