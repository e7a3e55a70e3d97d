import io
import json
import shlex
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from filelock import FileLock

from durak_experiments import evaluate
from durak_experiments.cli.main import main
from durak_experiments.cli.quoting import shell_word
from tests.experiments.arena import bots
from tests.formats.contents import SAMPLES


@pytest.fixture
def durak(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        status = main(shlex.split(line))
        return status, *capsys.readouterr()

    return run


def test_eval_prints_json_alone_whatever_the_agent_prints(durak):
    status, out, err = durak(f"eval '{bots.named('Chatty')}' random --games 3 --seed 2 --json")
    assert (status, json.loads(out)["games"], json.loads(out)["seed"]) == (0, 4, 2)
    assert "hello" in err


def test_eval_leads_with_the_durak_rate_above_two_players(durak):
    out = durak("eval greedy random --players 4 --variant perevodnoy --games 40")[1]
    assert out.startswith("greedy against random: durak in ")
    assert "players=4, variant='perevodnoy'" in out


def test_eval_counts_forfeits_when_asked(durak):
    bot = bots.named("Faulty", faults="raise")
    _, out, err = durak(f"eval '{bot}' greedy --games 4 --forfeits")
    assert "forfeited 4 (error)" in out
    assert err.count("forfeit (error)") == 1


def test_sprt_gives_its_verdict(durak):
    assert durak("eval greedy random --sprt")[1].startswith("better: ")
    test = json.loads(durak("eval random greedy --sprt --elo1 50 --json")[1])["sprt"]
    assert (test["verdict"], test["elo1"]) == ("not better", 50)


def test_flags_override_a_config(durak):
    text = 'agents = ["greedy", "random"]\ngames = 9\nseed = 1\n[rules]\nplayers = 3'
    Path("t.toml").write_text(text)
    stored = json.loads(durak("tournament --config t.toml --seed 2 --no-draws --json")[1])
    assert (stored["games"], stored["seed"]) == (18, 2)
    assert (stored["rules"]["players"], stored["rules"]["draws"]) == (3, False)


def test_a_run_resumes_by_its_folder_or_by_the_same_command(durak):
    command = "eval greedy random --games 30 --players 3 --records run/games.jsonl --out run"
    first = durak(command)
    assert durak("eval --resume run") == durak(f"{command} --resume") == first
    assert "seeds 0, now 1" in durak("eval --resume run --seed 1")[2]
    assert "another command" in durak("tournament --resume run")[2]


@pytest.fixture
def unbegun(tmp_path):
    """The folder `run`, as a command that was killed while loading leaves it."""
    stored = {"version": 1, "command": "eval", "arguments": {"agents": ["greedy", "random"]}}
    stored["arguments"] |= {"games": 6, "seed": 3, "rules": {}}
    (tmp_path / "run").mkdir()
    (tmp_path / "run/command.json").write_text(json.dumps(stored))


@pytest.mark.parametrize("command", ["eval", "tournament"])
def test_a_run_in_the_folder_of_one_that_never_began_can_be_resumed(durak, unbegun, command):
    first = durak(f"{command} expert random --games 4 --out run")
    assert first[0] == 0
    assert durak(f"{command} --resume run") == first


def test_so_can_one_that_was_begun_from_python(durak, unbegun):
    result = evaluate("expert", "random", games=4, out="run")
    assert durak("eval expert random --games 4 --resume run") == (0, f"{result}\n", "")


@pytest.mark.filterwarnings("default")
def test_a_run_that_never_began_is_begun_by_resuming(durak, unbegun):
    expected = durak("eval greedy random --games 8 --seed 3")[1]
    assert durak("eval --resume run --games 8")[1] == durak("eval --resume run")[1] == expected


def test_the_command_of_a_run_that_is_still_loading_is_left_alone(durak, unbegun):
    before = Path("run/command.json").read_text()
    with FileLock("run/.lock"):
        assert "another run" in durak("eval expert random --out run")[2]
    assert Path("run/command.json").read_text() == before


def test_a_users_own_command_json_is_left_alone(durak, unbegun):
    Path("run/command.json").write_text("mine")
    assert "not an empty folder" in durak("eval expert random --out run")[2]
    assert Path("run/command.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("platform", "path", "word"),
    [
        ("linux", "my runs/a", "'my runs/a'"),
        ("win32", r"D:\runs\a-1", r"D:\runs\a-1"),
        ("win32", r"my runs\a&b", r'"my runs\a&b"'),
    ],
)
def test_a_path_in_a_hint_is_quoted_for_the_systems_shell(platform, path, word, monkeypatch):
    monkeypatch.setattr(sys, "platform", platform)
    assert shell_word(path) == word


def test_a_hint_quotes_the_folder(durak):
    durak("eval greedy random --games 2 --out 'my run'")
    assert "`durak eval --resume 'my run'`" in durak("tournament --resume 'my run'")[2]


@pytest.mark.parametrize(("chosen", "name"), [("cp1252", r"\u044f"), ("", "я")])
def test_a_name_that_the_code_page_lacks_is_printed(chosen, name, durak, monkeypatch):
    shutil.copy(SAMPLES / "exported.safetensors", "я")
    command = "eval я greedy --games 2 --variant perevodnoy --deck 12 --hand-size 3"
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONIOENCODING", chosen)
        patch.setattr("durak_experiments.cli.main.sys", SimpleNamespace(**vars(sys)))
        out = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
        patch.setattr("durak_experiments.cli.main.sys.platform", "win32")
        patch.setattr("durak_experiments.cli.main.sys.stdout", out)
        patch.setattr(sys, "stdout", out)
        assert main(command.split()) == 0
    assert out.buffer.getvalue().decode().startswith(f"{name} against greedy: score")


@pytest.mark.parametrize(
    "name", ["Greedy", "ismcts:seconds=none, iterations=2", "net:temperature=1"]
)
def test_an_agent_is_exported_by_the_name_that_eval_took(durak, name):
    durak(f"eval '{name}' random --games 2 --records a.jsonl --purpose training")
    assert durak(f"records export a.jsonl --out a.npz --agent '{name}'")[0] == 0
    with np.load("a.npz") as arrays:
        assert set(arrays["agents"]) == {0}


def test_an_anchor_is_found_by_any_spelling_of_its_name(durak):
    out = durak("tournament greedy expert-v1 --games 2 --anchor Expert --json")[1]
    assert json.loads(out)["anchor"] == "expert-v1"


def test_records_are_checked_and_exported_by_their_rules(durak):
    durak("eval greedy random --games 6 --records a.jsonl.gz --purpose training")
    durak("tournament greedy random --games 3 --players 3 --records b.jsonl --purpose training")
    assert json.loads(durak("records check a.jsonl.gz b.jsonl --json")[1])["games"] == 12
    assert "one kind at a time" in durak("records export a.jsonl.gz b.jsonl --out a.npz")[2]
    assert durak("records export a.jsonl.gz b.jsonl --out a.npz --players 3")[0] == 0
    with np.load("a.npz") as arrays:
        assert set(arrays["seats"]) == {0, 1, 2}
    assert "exists already" in durak("records export b.jsonl --out a.npz")[2]


def test_a_cut_record_file_fails_the_check(durak):
    durak("eval greedy random --games 6 --records a.jsonl")
    Path("a.jsonl").write_bytes(Path("a.jsonl").read_bytes()[:-50])
    status, out, err = durak("records check a.jsonl")
    assert (bool(status), out) == (True, "")
    assert "a.jsonl is cut short in line 6" in err


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("eval gredy random --out run", "did you mean 'greedy'"),
        ("eval", "name the agents"),
        ("eval greedy", "name the opponent"),
        ("eval greedy missing.safetensors", "no model at"),
        ("eval greedy missing.py:Bot", "no file missing.py"),
        ("eval greedy exec:./missing", "cannot run"),
        ("eval greedy random --games 0", "games must be"),
        ("eval greedy random --players 9", "players must be"),
        ("eval greedy random --alpha 0.1", "add --sprt"),
        ("eval greedy random --sprt --elo0 nan", "elo0 must be"),
        ("eval greedy random --time-limit soon", "time_limit must be"),
        ("eval greedy random --resume", "--out"),
        ("eval --resume run", "no run to resume"),
        (f"eval '{bots.named('Faulty', faults='illegal')}' greedy", "illegal move"),
        ("tournament greedy", "from 2 to 64"),
        ("tournament missing.toml", "cannot read missing.toml"),
        ("benchmark greedy --suite big", "unknown suite"),
        ("benchmark greedy --seed new", "whole number, fresh or public"),
        ("benchmark greedy --seed -1", "seed must be"),
        ("records check missing.jsonl", "cannot read missing.jsonl"),
    ],
)
def test_a_mistake_gives_one_line_and_leaves_nothing(durak, line, says):
    status, out, err = durak(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert says in err
    assert not list(Path().iterdir())
