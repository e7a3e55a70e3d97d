import itertools
import json
import re

import pytest

from durak_agents import solve
from durak_env import AgentError, Game, Move, Rules
from durak_env.secrecy import hashed_seeds
from durak_experiments.analysis import analyse, rank_moves, ranking, report
from durak_experiments.analysis.verdicts import Chance
from durak_experiments.cli.main import main
from durak_experiments.records import Record, write_records
from tests.experiments.table.games import ADVISER, recorded

SMALL = Rules(deck=20, hand_size=4)


class Fixed:
    """Values moves in their order: the first 0.5, the next 0.25, and so on."""

    def act(self, view):
        return view.legal_moves()[0]

    def values(self, view):
        return {move: 0.5 / 2**i for i, move in enumerate(view.legal_moves())}


def thrown_away():
    """Seat 0 wins by leading its trump, but leads the six and is the durak."""
    game = Game.from_position(hands=["6H AS", "7H"], trump="S")
    for move in ("attack 6H", "pass", "defend 7H"):
        game.play(move)
    return Record(game, ["me", "you"])


def test_a_thrown_endgame_is_a_proved_mistake():
    analysis = analyse(thrown_away(), Fixed())
    (verdict,) = analysis.costliest()
    assert (verdict.number, verdict.seat, verdict.cost, verdict.proved) == (1, 0, 1, True)
    assert (verdict.played.proved, verdict.best.move) == ("loss", Move.parse("attack AS"))
    assert analysis.chances == (((0, 1, True), (3, 0, True)), ((2, 1, True), (3, 1, True)))
    assert "100 points, proved" in str(analysis) and analysis.costliest(seat=1) == []


@pytest.mark.parametrize("players", [2, 3])
def test_a_verdict_is_proved_exactly_when_two_are_left_and_can_name_every_card(players):
    kinds = set()
    for seed in range(4):
        record = recorded(Rules(players, deck=16, hand_size=4), seed)
        for verdict in analyse(record, Fixed()).verdicts:
            game = record.game.rewound(verdict.number - 1)
            start = next(
                g for n in range(verdict.number) if (g := game.rewound(n)).bouts == game.bouts
            )
            known = game.talon_size <= 1 and sum(map(bool, start.hands)) == 2
            assert verdict.proved == known
            kinds.add(known)
    assert kinds == {True, False}


def test_verdicts_do_not_depend_on_cards_that_the_seat_could_not_see():
    game = recorded(Rules(players=3)).game.rewound(30)
    other = game.view(1).sample_game(seed=3)
    assert other.hands != game.hands
    found = [analyse(Record(g, ["a", "b", "c"]), ADVISER).verdicts for g in (game, other)]
    ours, theirs = ([verdict for verdict in verdicts if verdict.seat == 1] for verdicts in found)
    assert ours and ours == theirs


def test_what_the_solver_cannot_finish_is_an_estimate(monkeypatch):
    monkeypatch.setattr(ranking, "SOLVER_NODES", 1)
    cards = Rules().cards
    view = Game.from_position(hands=[cards[:20:2], cards[1:20:2]], trump="S").view(0)
    ranked = rank_moves(view, Fixed())
    assert [move.proved for move in ranked] == [None] * 10
    assert (ranked[0].move, ranked[0].chance) == (view.legal_moves()[0], 0.75)


def test_the_face_up_card_alone_in_the_talon_hides_nothing():
    game = Game.from_position(hands=["6H AS", "7H 8C"], talon="6S")
    ranked = rank_moves(game.view(0), Fixed())
    assert all(move.proved for move in ranked)
    assert {move.move: move.value for move in ranked} == solve(game).values


def test_a_proved_win_among_three_is_worth_a_share_of_the_reward():
    game = Game.from_position(Rules(players=3), hands=["6H AS", "", "7H"], trump="S")
    assert [(m.value, m.chance) for m in rank_moves(game.view(0), Fixed())] == [(0.5, 1), (-1, 0)]


def test_in_teams_a_chance_is_the_teams_and_a_seat_that_is_out_can_still_lose():
    rules = Rules(players=4, teams=True)
    game = Game.from_position(rules, hands=["6C", "7H 7C", "6H AS", ""], trump="S")
    for move in ("attack 6C", "pass", "defend 7C", "pass", "attack 7H", "pass", "take"):
        game.play(move)
    assert rank_moves(game.rewound(2).view(1), Fixed())[0].chance == 0.75
    analysis = analyse(Record(game, list("abcd")), Fixed())
    assert game.losers == (0, 2)
    assert [points[-1].chance for points in analysis.chances] == [0, 1, 0, 1]
    assert [point.moves for point in analysis.chances[0]] == [game.moves_made]
    assert "seats 0 and 2 have lost" in str(analysis) and "the team not losing" in str(analysis)


def test_a_proved_win_of_a_team_is_worth_the_whole_reward():
    game = Game.from_position(Rules(4, teams=True), hands=["6H AS", "", "", "7H"], trump="S")
    assert [(m.value, m.chance) for m in rank_moves(game.view(0), Fixed())] == [(1, 1), (-1, 0)]


def test_one_unlucky_search_does_not_make_a_blunder():
    class Unlucky(Fixed):
        asked = 0

        def values(self, view):
            self.asked += 1
            return super().values(view) | ({view.legal_moves()[0]: -1} if self.asked == 1 else {})

    view = Game(Rules(first_attacker=0), seed=0).view(0)
    assert rank_moves(view, Unlucky()) == rank_moves(view, Fixed())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (None, "has no values"),
        (lambda view: {}, "each legal move a number"),
        (lambda view: dict.fromkeys(view.legal_moves(), float("nan")), "each legal move a number"),
        (lambda view: 1 / 0, "failed: ZeroDivisionError"),
    ],
)
def test_an_unfit_adviser_is_named(values, message):
    adviser = Fixed()
    adviser.values = values
    with pytest.raises(AgentError, match=f"Fixed.*{message}"):
        analyse(recorded(SMALL), adviser)


def test_every_listed_loss_is_a_drop_of_its_seats_curve():
    pytest.importorskip("matplotlib")
    analysis = analyse(recorded(Rules(players=4), seed=7, agent="random"), ADVISER)
    for seat in range(4):
        costly = analysis.costliest(99, seat)
        axes = analysis.chart(count=99, seat=seat).axes[0]
        (line,) = [line for line in axes.lines if line.get_label().startswith(f"seat {seat}")]
        steps = list(itertools.pairwise(zip(*line.get_data(), strict=True)))
        assert costly and [int(note.get_text()) for note in axes.texts] == [
            v.number for v in costly
        ]
        for v in costly:
            assert ((v.number - 1, v.best.chance), (v.number, v.played.chance)) in steps


def test_the_text_chart_shows_a_loss_that_is_won_back_at_once():
    curve = [Chance(0, 1, False), Chance(2, 0, False), Chance(2, 1, False)]
    text = report.game_report(thrown_away(), "x", [curve], [], [])
    assert "█ █" in next(line for line in text.splitlines() if line.startswith("   25%"))


def test_the_points_are_the_difference_of_the_percentages_beside_them():
    opening = Record(recorded(agent="random").game.rewound(50), ["a", "b"])
    text = analyse(opening, Fixed()).report(count=99)
    entries = re.findall(r"(\d+) points, an estimate\n.*\n.*about (\d+)%\n.*about (\d+)%", text)
    assert len(entries) > 5
    assert all(int(points) == int(best) - int(played) for points, played, best in entries)


def test_the_report_counts_the_costly_moves_that_it_leaves_out():
    report = analyse(thrown_away(), Fixed()).report(count=0)
    assert "Costly moves not listed: 1 of seat 0 (me)." in report


def test_a_record_without_moves_has_an_empty_analysis():
    report = str(analyse(Record(Game(seed=0), ["a", "b"]), Fixed()))
    assert "unfinished" in report and "no choices" in report


def test_the_command_prints_json_and_draws_a_chart_whose_names_stay_text(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    record = recorded(SMALL, names=[r"$\nosuch$", "\x1b[2J<b>"], agent="random")
    write_records(tmp_path / "game.jsonl", [record])
    command = ["analyse", str(tmp_path / "game.jsonl"), "--adviser", ADVISER]
    assert main([*command, "--json", "--top", "2", "--chart", str(tmp_path / "chart.png")]) == 0
    printed, analysis = json.loads(capsys.readouterr().out), analyse(record, ADVISER)
    assert printed == analysis.to_dict() | {"costliest": [v.number for v in analysis.costliest(2)]}
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
    assert main(command) == 0
    assert capsys.readouterr().out == f"{analysis}\n" and "\x1b" not in str(analysis)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give a record file, or a position"),
        ("missing.jsonl", "cannot read missing.jsonl"),
        ("game.jsonl --game 2", "there is no game 2"),
        ("game.jsonl --seat 2", "seat must be"),
        ("game.jsonl --hand 7H", "--hand is for a position"),
        ("game.jsonl --players 3", "--players is for a position"),
        ("game.jsonl --chart game.jsonl", "end its name in .png"),
        ("game.jsonl --adviser greedy", "greedy cannot advise"),
        ("--hand 7H --top 3", "--top needs a record"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    write_records("game.jsonl", [thrown_away()])
    assert main(["analyse", *words.split()]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_a_users_adviser_is_handed_hashes_of_the_seed():
    handed = []

    class Witness(Fixed):
        def reset(self, seed):
            handed.append(seed)

    game = Game(seed=73_918_265)
    rank_moves(game.view(game.to_play), Witness(), seed=73_918_265)
    assert handed == hashed_seeds(73_918_265, [()], 2)[0].tolist()
