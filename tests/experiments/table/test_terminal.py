import io
import re
import subprocess
import sys

import pytest

from durak_agents.loading import builtin
from durak_env import Game, Move, Rules
from durak_experiments.cli.main import main
from durak_experiments.records import read_records
from durak_experiments.table import play, terminal
from durak_experiments.table.session import GameSession
from tests.experiments.table.games import ADVISER, barred_transfer, under_attack


@pytest.fixture
def typing(monkeypatch, tmp_path):
    """Sets what will be typed, and then the end of the input."""
    monkeypatch.chdir(tmp_path)
    return lambda *lines: monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines) + "\n"))


def test_a_game_is_played_to_its_end_against_a_bot_from_a_file(typing, tmp_path, capsys):
    bot = "class Bot:\n    def act(self, view):\n        return view.legal_moves()[0]\n"
    (tmp_path / "bot.py").write_text(bot)
    typing(*["1"] * 500)
    assert main(["play", "greedy", "bot.py:Bot", "--variant", "perevodnoy", "--seed", "4"]) == 0
    (record,) = read_records(*tmp_path.glob("runs/games/*.jsonl"))
    assert record.agents == ("human", "greedy-v1", "bot.py:Bot")
    assert record.game.is_over
    assert record.game.rewound().hands == Game(Rules(3, "perevodnoy"), seed=4).hands
    assert re.search("the durak|A draw", capsys.readouterr().out.splitlines()[-1])


@pytest.mark.parametrize("typed", ["1", "9h", " 9♥ ", "Defend 9H"])
def test_a_move_is_given_by_number_card_or_notation(typing, typed):
    typing(typed)
    assert play("greedy", game=under_attack()).game.history[2] == (0, Move.parse("defend 9H"))


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("0", "the numbers end at 4"),
        ("9" * 5000, "the numbers end at 4"),
        ("²", "is not a move"),
        ("8C", "8C does not beat 7H"),
        ("2C", "not in this 36-card deck"),
        ("7S", "which do you mean: defend 7S or transfer 7S"),
        ("undo", "no choice of yours"),
        ("hint", f"says {ADVISER}"),
    ],
    ids=lambda text: text[:12],
)
def test_anything_else_is_answered_and_asked_again(typing, capsys, typed, answer):
    typing(typed, "take")
    assert play("greedy", game=under_attack(), adviser=ADVISER).game.history[2][1] == Move("take")
    assert answer in capsys.readouterr().out


def test_programs_are_closed_when_the_person_leaves(typing, program, capsys, monkeypatch):
    typing("hint", "9H", "quit")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    play(program.name, game=under_attack(), adviser=program.name, pace=0)
    assert "about 50%" in capsys.readouterr().out
    assert program.running() == 0


def test_a_barred_transfer_is_explained(typing, capsys):
    typing("7C")
    play("greedy", game=barred_transfer())
    assert "does not beat 7H, and cannot transfer: the attack would not" in capsys.readouterr().out


def test_the_hand_is_sorted_and_coloured_and_hidden_cards_stay_hidden(typing, capsys, monkeypatch):
    typing("quit")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    play("greedy", game=under_attack())
    shown = capsys.readouterr().out
    assert "\x1b[1;31m9♥\x1b[0m \x1b[1;32m8♣\x1b[0m \x1b[1m7♠\x1b[0m" in shown
    assert "?? ??" in shown and "♦" not in shown


def test_forced_and_chosen_moves_take_equally_long(typing, monkeypatch):
    typing("1", "quit")
    pauses = []
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(terminal.time, "monotonic", lambda: 0)
    monkeypatch.setattr(terminal.time, "sleep", pauses.append)
    assert len(play("greedy", game=under_attack(), pace=2).game.history) == 5
    assert pauses == [2, 2]


def test_undo_goes_back_to_the_last_choice_and_resets_the_opponents():
    class Counting:
        def reset(self, seed):
            self.asked = 0

        def act(self, view):
            self.asked += 1
            return view.legal_moves()[-self.asked]

    session, replies = GameSession(under_attack(), Counting(), None, seed=0), []
    for _ in range(2):
        session.play(Move.parse("defend 9H"))
        replies.append(session.advance().move)
        session.undo()
        assert session.state().table == under_attack().view(0)
    assert replies == [Move("pass")] * 2


@pytest.mark.parametrize(("ending", "status"), [(EOFError, 0), (KeyboardInterrupt, 130)])
def test_leaving_keeps_the_record_so_far(typing, monkeypatch, ending, status):
    def typist(prompt, answers=["1"] * 3):
        if not answers:
            raise ending
        return answers.pop()

    monkeypatch.setattr("builtins.input", typist)
    assert main(["play", "greedy", "--seed", "1", "--record", "kept.jsonl"]) == status
    (record,) = read_records("kept.jsonl")
    assert not record.game.is_over and sum(seat == 0 for seat, _ in record.game.history) >= 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("greedy greedy --players 4", "one for each other seat"),
        ("gredy", "did you mean 'greedy'"),
        ("greedy --adviser gredy", "did you mean 'greedy'"),
        ("greedy --adviser net", "net cannot advise"),
        ("greedy --adviser net --web", "net cannot advise"),
        ("greedy --pace nan", "pace must be"),
        ("greedy --port 9", "add --web"),
        ("greedy --web --record new.jsonl", "leave out --record"),
        ("greedy --record old.jsonl", "exists already"),
        ("greedy --record old.jsonl/new.jsonl", "cannot keep the record"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(typing, tmp_path, capsys, words, message):
    (tmp_path / "old.jsonl").write_text("mine")
    assert main(["play", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_default_opponent_and_adviser_are_the_last_built_in_agent(monkeypatch):
    monkeypatch.setitem(builtin.NEWEST, "newcomer", "greedy-v1")
    session = GameSession(Game(seed=0), None, None, seed=0)
    assert (session.labels[1], session.adviser_name) == ("newcomer", "newcomer")


def test_it_needs_no_extra_and_no_unicode(tmp_path):
    code = """
import sys
sys.modules |= dict.fromkeys(["PIL", "pygame", "matplotlib", "fastapi", "uvicorn", "torch"])
sys.stdout.reconfigure(encoding="ascii")
from durak_experiments.cli.main import main
sys.exit(main("play greedy --seed 0 --deck 12 --hand-size 3 --record game.jsonl".split()))
"""
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, input=b"1\n" * 99, cwd=tmp_path, capture_output=True, check=True)
    assert re.search(rb"attack [JQKA][SHDC]", done.stdout)
    assert next(read_records(tmp_path / "game.jsonl")).game.is_over
