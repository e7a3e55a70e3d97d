import json
import shlex
from pathlib import Path

import numpy as np
import pytest

from durak_experiments.cli.main import main
from tests.experiments.arena import bots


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
    assert "other seeds" in durak("eval --resume run --seed 1")[2]
    assert "another command" in durak("tournament --resume run")[2]


def test_records_are_checked_and_exported_by_their_rules(durak):
    durak("eval greedy random --games 6 --records a.jsonl.gz")
    durak("tournament greedy random --games 3 --players 3 --records b.jsonl")
    assert json.loads(durak("records check a.jsonl.gz b.jsonl --json")[1])["games"] == 12
    assert "one kind at a time" in durak("records export a.jsonl.gz b.jsonl --out a.npz")[2]
    assert durak("records export a.jsonl.gz b.jsonl --out a.npz --players 3")[0] == 0
    with np.load("a.npz") as arrays:
        assert set(arrays["seats"]) == {0, 1, 2}
    assert "exists already" in durak("records export b.jsonl --out a.npz")[2]


@pytest.mark.filterwarnings("default")
def test_a_cut_record_file_is_checked_with_a_warning(durak):
    durak("eval greedy random --games 6 --records a.jsonl")
    Path("a.jsonl").write_bytes(Path("a.jsonl").read_bytes()[:-50])
    status, out, err = durak("records check a.jsonl")
    assert (status, out.split(",")[0]) == (0, "5 games")
    assert err.startswith("durak: warning: a.jsonl is cut short in line 6")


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
        ("records check missing.jsonl", "cannot read missing.jsonl"),
    ],
)
def test_a_mistake_gives_one_line_and_leaves_nothing(durak, line, says):
    status, out, err = durak(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert says in err
    assert not list(Path().iterdir())
