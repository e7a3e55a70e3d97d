import os
import random
import signal
import subprocess
import sys

import pytest
from filelock import FileLock

from durak_env import AgentError, Rules, SettingError
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.arena.tournament import tournament
from durak_experiments.cli.main import main
from tests.agents.external.programs import assert_all_end, program, wait_for
from tests.experiments.arena import bots

AGENTS = {"a": bots.First(), "b": "random", "c": bots.Faulty("raise")}


def play(folder, name="games.jsonl.gz", **changes):
    options = {"games": 20, "time_limit": None, "out": folder, "records": folder / name}
    return tournament(**{"agents": AGENTS} | options | changes)


def contents(folder):
    kept = (path for path in folder.iterdir() if path.suffix not in (".log", ""))
    return {path.name: path.read_bytes() for path in kept}


@pytest.mark.parametrize("name", ["games.jsonl", "games.jsonl.gz"])
def test_a_run_cut_at_any_byte_resumes_to_the_same_files(name, tmp_path):
    whole, cuts = play(tmp_path, name), random.Random(0)
    expected = contents(tmp_path)
    for _ in range(4):
        (tmp_path / "results.json").unlink()
        for path in (tmp_path / "chunks.log", tmp_path / name):
            os.truncate(path, cuts.randrange(path.stat().st_size))
        assert play(tmp_path, name, resume=True) == whole
        assert contents(tmp_path) == expected


def test_a_damaged_line_of_the_journal_is_played_again(tmp_path):
    whole, log = play(tmp_path), tmp_path / "chunks.log"
    log.write_bytes(log.read_bytes().replace(b'"duraks":"0', b'"duraks":"f'))
    assert play(tmp_path, resume=True) == whole


@pytest.mark.parametrize("order", [[1, 2], [0, 0], [1, 0]], ids=["lost", "repeated", "swapped"])
def test_a_line_of_the_journal_counts_only_in_its_place(order, tmp_path):
    whole, log = play(tmp_path), tmp_path / "chunks.log"
    expected, lines = contents(tmp_path), log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join([*(lines[number] for number in order), *lines[3:]]))
    assert play(tmp_path, resume=True) == whole
    assert contents(tmp_path) == expected


def test_resuming_does_not_play_finished_chunks_again(tmp_path):
    agent = bots.First()
    first = evaluate(agent, "greedy", games=20, out=tmp_path)
    agent.act = lambda view: 1 / 0
    assert evaluate(agent, "greedy", games=20, out=tmp_path, resume=True) == first


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"resume": False}, "holds an earlier run"),
        ({"seed": 1}, "other seeds"),
        ({"games": 22}, "other games"),
        ({"rules": Rules(draws=False)}, "other rules"),
        ({"agents": AGENTS | {"b": "greedy"}}, "other agents"),
        ({"records": None}, "other records"),
    ],
)
def test_an_earlier_run_is_never_overwritten_or_mixed_with_another(changes, says, tmp_path):
    play(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(SettingError, match=says):
        play(tmp_path, **{"resume": True} | changes)
    assert contents(tmp_path) == before


def test_a_bot_that_was_edited_cannot_resume(tmp_path):
    source = "class Bot:\n    def act(self, view): return view.legal_moves()[0]\n"
    arguments = f"{tmp_path / 'bot.py'}:Bot", "greedy"
    (tmp_path / "bot.py").write_text(source)
    evaluate(*arguments, games=2, out=tmp_path / "run")
    (tmp_path / "bot.py").write_text(source.replace("[0]", "[-1]"))
    with pytest.raises(SettingError, match="other agents"):
        evaluate(*arguments, games=2, out=tmp_path / "run", resume=True)


def test_a_run_that_fails_at_once_can_be_tried_again_in_the_same_place(tmp_path):
    places = {"out": tmp_path, "records": tmp_path / "games.jsonl"}
    with pytest.raises(AgentError):
        evaluate(bots.Faulty("raise"), "greedy", **places)
    assert evaluate(bots.First(), "greedy", games=2, **places).games == 2


def test_other_files_are_left_alone(tmp_path):
    (tmp_path / "results.json").write_text("mine")
    with pytest.raises(SettingError, match="is in use"):
        evaluate("greedy", "random", out=tmp_path)
    with pytest.raises(SettingError, match="exists already"):
        evaluate("greedy", "random", records=tmp_path / "results.json")
    assert contents(tmp_path) == {"results.json": b"mine"}


def test_two_runs_cannot_share_a_folder(tmp_path):
    play(tmp_path)
    with FileLock(tmp_path / ".lock"), pytest.raises(SettingError, match="another run"):
        play(tmp_path, resume=True)


def interrupted(arguments, notes, stop):
    """Run `durak`, and send it the signal `stop` once a bot has written to `notes`."""
    command = [sys.executable, "-m", "durak_experiments", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        try:
            wait_for(lambda: notes.stat().st_size or run.poll() is not None)
            run.send_signal(stop)
            log = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert_all_end(notes)
    return run.returncode, log


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_tournament_leaves_no_process_and_resumes(stop, tmp_path, capsys):
    gate = tmp_path / "gate"
    gate.touch()
    bot = bots.named("Stalls", gate=gate, games=16)
    flags = ["tournament", bot, "random", "--games", "48", "--time-limit", "none", "--json"]
    run = [*flags, "--out", tmp_path / "run", "--workers", "2"]
    status, log = interrupted(run, gate, stop)
    assert "Traceback" not in log
    assert (status, "--resume" in log) == ((130, True) if stop == signal.SIGINT else (-9, False))

    gate.unlink()
    assert main(["tournament", "--resume", str(tmp_path / "run"), "--json"]) == 0
    resumed = capsys.readouterr().out
    assert main(flags) == 0
    assert capsys.readouterr().out == resumed == (tmp_path / "run" / "results.json").read_text()


def test_a_hanging_program_does_not_outlive_a_killed_run(tmp_path):
    (tmp_path / "pids").touch()
    run = ["eval", program("hang-with-a-child", tmp_path / "pids"), "greedy"]
    assert interrupted(run, tmp_path / "pids", signal.SIGKILL)[0] == -9
