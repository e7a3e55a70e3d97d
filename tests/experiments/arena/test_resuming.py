import hashlib
import json
import os
import random
import signal
import subprocess
import sys
import zlib

import pytest
from filelock import FileLock

import durak_env
from durak_agents import load
from durak_agents.loading import builtin
from durak_env import AgentError, Rules, SettingError
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.arena.tournament import tournament
from durak_experiments.cli.main import main
from tests.agents.external.programs import assert_all_end, program, wait_for
from tests.experiments.arena import bots

AGENTS = {"a": bots.First(), "b": "random", "c": bots.Faulty("raise")}


def play(folder, name="games.jsonl.gz", **changes):
    options = {"games": 20, "seed": 0, "time_limit": None, "out": folder, "records": folder / name}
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


def test_resuming_plays_no_finished_chunk_again_but_the_first(tmp_path):
    agent, seeds = bots.First(), []
    first = evaluate(agent, "greedy", games=20, out=tmp_path)
    agent.reset = seeds.append
    assert evaluate(agent, "greedy", games=20, out=tmp_path, resume=True) == first
    assert len(seeds) == 8


@pytest.mark.parametrize("name", ["games.jsonl", "games.jsonl.gz"])
@pytest.mark.parametrize(
    "other",
    [{"games": 40}, {"seed": 1, "games": 40}, {"seed": 1, "games": 2}, {"purpose": "training"}],
    ids=str,
)
@pytest.mark.parametrize("chunks", [0, 1, 3])
def test_another_runs_records_are_left_whole(name, other, chunks, tmp_path):
    def run(**options):
        return evaluate(bots.First(), "random", **{"games": 24, "seed": 0} | options)

    records, log = tmp_path / name, tmp_path / "run" / "chunks.log"
    whole = run(out=log.parent, records=records)
    own = records.read_bytes()
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:chunks]))
    records.unlink()
    run(records=records, **other)
    before = records.read_bytes(), log.read_bytes()
    with pytest.raises(SettingError, match="other than this run's records"):
        run(out=log.parent, records=records, resume=True)
    assert (records.read_bytes(), log.read_bytes()) == before

    records.unlink()
    assert run(out=log.parent, records=records, resume=True) == whole
    assert records.read_bytes() == own


def test_what_was_added_to_a_runs_records_is_left_whole(tmp_path):
    play(tmp_path, "games.jsonl")
    with (tmp_path / "games.jsonl").open("a") as file:
        file.write("my notes")
    before = contents(tmp_path)
    with pytest.raises(SettingError, match="other than this run's records"):
        play(tmp_path, "games.jsonl", resume=True)
    assert contents(tmp_path) == before


def test_records_may_lie_on_another_drive(tmp_path, monkeypatch):
    def relpath(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", relpath)
        assert play(tmp_path) == play(tmp_path, resume=True)


def test_a_run_resumes_after_an_upgrade_with_the_versions_that_began_it(tmp_path, monkeypatch):
    def run(**options):
        places = {"out": tmp_path, "records": tmp_path / "games.jsonl"}
        return tournament(["greedy", bots.First()], games=20, time_limit=None, **places, **options)

    whole, log = run(), tmp_path / "chunks.log"
    records = (tmp_path / "games.jsonl").read_bytes()
    log.write_bytes(log.read_bytes().splitlines(keepends=True)[0])
    monkeypatch.setattr(durak_env, "__version__", "99.0")
    monkeypatch.setitem(builtin.BUILT_IN, "greedy-v2", builtin.BUILT_IN["random-v1"])
    monkeypatch.setitem(builtin.NEWEST, "greedy", "greedy-v2")
    assert run(resume=True) == whole
    assert (tmp_path / "games.jsonl").read_bytes() == records


def edit_plan(folder, edit):
    """Change the plan, and give the journal's lines the checksums that follow from it."""
    plan, log = json.loads((folder / "plan.json").read_text()), folder / "chunks.log"
    entries = [json.loads(line.partition(" ")[2]) for line in log.read_text().splitlines()]
    edit(plan, entries)
    (folder / "plan.json").write_text(json.dumps(plan))
    checksum, lines = zlib.crc32(json.dumps(plan).encode()), []
    for body in (json.dumps(entry).encode() + b"\n" for entry in entries):
        lines.append(b"%08x %s" % (checksum := zlib.crc32(body, checksum), body))
    log.write_bytes(b"".join(lines))


def test_rules_that_were_stored_before_an_option_existed_are_the_same_rules(tmp_path):
    whole = play(tmp_path)
    edit_plan(tmp_path, lambda plan, entries: plan["rules"][0].pop("show_trump"))
    journal = (tmp_path / "chunks.log").read_bytes()
    assert play(tmp_path, resume=True) == whole
    assert (tmp_path / "chunks.log").read_bytes() == journal


def test_a_newer_format_is_named(tmp_path):
    play(tmp_path)
    edit_plan(tmp_path, lambda plan, entries: plan.update(version=4))
    with pytest.raises(SettingError, match=r"format version 4.*upgrade"):
        play(tmp_path, resume=True)


def test_games_that_a_built_in_agent_once_forfeited_are_played_again(tmp_path):
    whole = play(tmp_path)
    edit_plan(tmp_path, lambda plan, entries: entries[1].update(forfeits=[[8, 1, "error", ""]]))
    assert play(tmp_path, resume=True) == whole


def test_a_plan_of_version_1_knows_a_bot_by_its_code_alone(tmp_path):
    def as_version_1(plan, entries):
        plan["version"] = 1
        plan["agents"][0]["sha256"] = hashlib.sha256(source.encode()).hexdigest()
        plan["agents"][1]["id"] = "ismcts-v1"
        del plan["identities"]

    def run(**options):
        agents = f"{tmp_path / 'bot.py'}:Bot:weights={__file__}", load("ismcts:iterations=2")
        return evaluate(*agents, games=2, out=tmp_path / "run", **options)

    source = "class Bot:\n    def __init__(self, weights): ...\n"
    source += "    def act(self, view): return view.legal_moves()[0]\n"
    (tmp_path / "bot.py").write_text(source)
    whole = run()
    edit_plan(tmp_path / "run", as_version_1)
    assert run(resume=True) == whole
    (tmp_path / "bot.py").write_text(source + "# edited")
    with pytest.raises(SettingError, match="has other files"):
        run(resume=True)


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"resume": False}, "already holds a run"),
        ({"seed": 1}, r"with seeds \d+, now 1; resume"),
        ({"games": 22}, "games 20, now 22"),
        ({"rules": Rules(draws=False)}, "rules draws True, now False"),
        (
            {"agents": AGENTS | {"b": "greedy"}},
            "b was random-v1 and is now greedy-v1",
        ),
        ({"records": None}, "records .*, now None"),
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
    with pytest.raises(SettingError, match="has other content"):
        evaluate(*arguments, games=2, out=tmp_path / "run", resume=True)


def test_a_run_that_fails_at_once_can_be_tried_again_in_the_same_place(tmp_path):
    places = {"out": tmp_path, "records": tmp_path / "games.jsonl"}
    with pytest.raises(AgentError):
        evaluate(bots.Faulty("raise"), "greedy", **places)
    assert evaluate(bots.First(), "greedy", games=2, **places).games == 2


def test_other_files_are_left_alone(tmp_path):
    (tmp_path / "results.json").write_text("mine")
    with pytest.raises(SettingError, match="not an empty folder"):
        evaluate("greedy", "random", out=tmp_path)
    with pytest.raises(SettingError, match="exists already"):
        evaluate("greedy", "random", records=tmp_path / "results.json")
    assert contents(tmp_path) == {"results.json": b"mine"}


def test_two_runs_cannot_share_a_folder(tmp_path):
    play(tmp_path)
    with FileLock(tmp_path / ".lock"), pytest.raises(SettingError, match="another run"):
        play(tmp_path, resume=True)


def test_a_plan_is_read_only_under_the_lock(tmp_path):
    (tmp_path / "plan.json").write_text("as another run is about to remove it")
    with FileLock(tmp_path / ".lock"), pytest.raises(SettingError, match="another run"):
        play(tmp_path, resume=True)
    with pytest.raises(SettingError, match="damaged"):
        play(tmp_path, resume=True)
    with FileLock(tmp_path / ".lock", timeout=0) as lock:
        assert lock.is_locked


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
    bot = bots.named("Stalls", gate=gate, games=8)
    flags = ["tournament", bot, "random", "--games", "48", "--time-limit", "none", "--json"]
    flags += ["--seed", "0"]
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
