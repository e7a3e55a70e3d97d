import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tomli_w
from PIL import Image

from durak_agents.loading.builtin import NEWEST
from durak_env import DurakError, SettingError
from durak_experiments import exploitability, study
from durak_experiments.cli.main import main
from durak_experiments.config_file import read_config
from durak_experiments.studies import plan
from durak_experiments.studies.summary import mean_and_interval
from tests.agents.external.programs import wait_for

CONFIGS = Path(__file__).parents[3] / "experiments" / "configs" / "studies"
SHARED = {"seeds": [3, 5], "steps": 600, "width": 8, "games": 16, "rollout": 8, "curve_points": 2}
PLAN = SHARED | {
    "tasks": [{"preset": "tiny", "eval_against": ["random"], "eval_games": 20, "curve_games": 4}],
    "methods": [
        {"algo": "dmc", "name": "=Q_1 & $2", "temperature": 9},
        {"algo": "mmd", "vary": {"algo_settings": {"kl": [0.1, 2]}}},
        {"algo": "cfr+", "iterations": 100},
        {"algo": "mccfr", "iterations": 1000},
    ],
}
UNLUCKY = """
from durak_experiments.algorithms import dmc

def learn(trainer, *, games=1, rollout=1):
    seed, report = trainer._run.settings.seed, trainer.report

    def or_fail(decisions):
        if seed == 5:
            raise ValueError("unlucky")
        report(decisions)

    trainer.report = or_fail
    dmc.learn(trainer, games=games, rollout=rollout)
"""


def figures(result):
    return [[point["figures"] for point in [*run["curve"], run["final"]]] for run in result["runs"]]


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    return study(PLAN, tmp_path_factory.mktemp("study"))


def test_it_gives_means_over_seeds_of_what_the_run_folders_score(done):
    rows = {row["method"]: row for row in done.table if row["measure"] == "exploitability"}
    assert [*rows] == ["=Q_1 & $2", "mmd kl=0.1", "mmd kl=2", "cfr+", "mccfr"]
    assert [row["runs"] for row in rows.values()] == [2, 2, 2, 1, 2]
    folders = [done.folder / run["folder"] for run in done.runs if run["method"] == "mmd kl=2"]
    own = [exploitability(str(folder), "tiny").exploitability for folder in folders]
    assert own[0] != own[1]
    assert rows["mmd kl=2"]["mean"] == pytest.approx(sum(own) / 2)
    even = exploitability("random", "tiny").exploitability
    assert rows["=Q_1 & $2"]["mean"] == pytest.approx(even, abs=0.02)  # at its temperature
    assert rows["cfr+"]["mean"] < 1e-3
    assert re.search(r"mmd +Exploitability +algo_settings.kl +\S+, the \w+ tried", str(done))
    axes = {(point["method"], point["axis"]) for point in done.curves}
    assert {("mmd kl=2", "steps"), ("mmd kl=2", "seconds"), ("cfr+", "seconds")} <= axes


def test_its_files_keep_a_name_as_text(done):
    with (done.folder / "table.csv").open() as file:
        assert next(csv.DictReader(file))["method"] == "'=Q_1 & $2"
    assert r"=Q\_1 \& \$2" in (done.folder / "report.tex").read_text()
    assert (done.folder / "curves-tiny.pdf").read_bytes().startswith(b"%PDF")
    with Image.open(done.folder / "curves-tiny.png") as image:
        assert (0xE6, 0x9F, 0x00, 0xFF) in [colour for _, colour in image.getcolors(2**24)]


def test_an_interval_is_students():
    found = mean_and_interval([0.4, 0.5, 0.6], 1)
    assert found["interval"] == pytest.approx((0.5 - 0.24841, 0.5 + 0.24841), abs=1e-5)
    assert mean_and_interval([0.4], 1) == {"mean": 0.4, "interval": None}


def test_killed_on_two_workers_it_resumes_without_repeating_a_run(done, tmp_path, capsys):
    (file := tmp_path / "study.toml").write_text(tomli_w.dumps(PLAN))
    out, flags = tmp_path / "out", ["study", str(file), "--workers=2"]

    def finished():
        paths = out.glob("runs/*/*/seed-?.json")
        return {p: p.stat().st_mtime_ns for p in paths if json.loads(p.read_bytes())["outcome"]}

    with subprocess.Popen(
        [sys.executable, "-m", "durak_experiments", *flags, f"--out={out}"]
    ) as first:
        wait_for(lambda: len(finished()) >= 2)
        first.kill()
    before = finished()
    assert len(before) < len(done.runs)
    assert main([*flags, f"--out={out}"]) == 2
    assert "use --resume" in capsys.readouterr().err
    assert main([*flags, f"--resume={out}", "--json"]) == 0
    assert before.items() <= finished().items()

    # A run that was cut in the middle goes on with other games.
    resumed = json.loads(capsys.readouterr().out)
    same = [a == b for a, b in zip(figures(resumed), figures(done.to_dict()), strict=True)]
    assert same.count(False) <= 2
    for run, is_same in zip(done.runs, same, strict=True):
        assert is_same or out / f"{run['folder']}.json" not in before


def test_a_changed_or_damaged_run_is_not_passed_off_as_finished(done):
    with pytest.raises(SettingError, match="begun with steps 600, now 700"):
        study(PLAN | {"steps": 700}, done.folder, resume=True)
    path = done.folder / f"{done.runs[0]['folder']}.json"
    whole = path.read_bytes()
    for damaged in (whole[:99], b"[]", whole.replace(b'"figures"', b'"other"')):
        path.write_bytes(damaged)
        with pytest.raises(SettingError, match="damaged"):
            study(PLAN, done.folder, resume=True)
    path.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n"))
    assert study(PLAN, done.folder, resume=True).table == done.table


def test_a_bare_opponent_stays_the_version_that_the_study_began_with(tmp_path, monkeypatch):
    def run(opponent, methods, **options):
        rows = [{"name": name, "agents": [name]} for name in methods]
        given = {"seeds": 1, "eval_against": [opponent], "eval_games": 4, "methods": rows}
        return study(given, tmp_path / "out", **options)

    with monkeypatch.context() as earlier_release:
        earlier_release.setitem(NEWEST, "net", "net-v1")
        first = run("net", ["greedy"])
    later = run("net", ["greedy", "expert"], resume=True)
    assert later.table[0] == first.table[0]
    assert [row["measure"] for row in later.table] == ["score/net-v1"] * 2
    with pytest.raises(SettingError, match="net-v1"):
        run(NEWEST["net"], ["greedy"], resume=True)


def test_a_failed_run_is_shown_and_the_others_go_on(tmp_path, capsys):
    (code := tmp_path / "unlucky.py").write_text(UNLUCKY)
    methods = [{"name": "mine", "algo": f"{code}:learn"}]
    settings = SHARED | {"seeds": [5, 3], "preset": "tiny", "methods": methods}
    (file := tmp_path / "study.toml").write_text(tomli_w.dumps(settings))
    assert main(["study", str(file), "--out", str(tmp_path / "out")]) == 1
    printed = capsys.readouterr().out
    assert re.search(r"mine +1 \(1 failed\)", printed)
    assert "ValueError: unlucky" in printed
    code.write_text(UNLUCKY.replace("== 5", "== 6"))
    with pytest.raises(SettingError, match=r"other content in .*unlucky\.py"):
        study(file, tmp_path / "out", resume=True)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"methods": []}, r"\[\[methods\]\]"),
        (
            {"methods": [{"algo": "mmd"}, {"algo": "dmc", "clip": 0.1}]},
            "method dmc .* no use for clip",
        ),
        (
            {"methods": [{"algo": "mmd"}, {"algo": "dmc", "init": "nowhere"}]},
            "method dmc .*nowhere",
        ),
        ({"methods": [{"algo": "mmd"}, {"algo": "dmc", "name": "MMD"}]}, "rename one"),
        (
            {"methods": [{"algo": "mmd"}, {"algo": "dmc", "variant": "perevodnoy"}]},
            "different rules",
        ),
        ({"methods": [{"algo": "mmd", "tasks": ["huge"]}]}, "huge"),
        ({"methods": [{"algo": "mmd", "vary": {"clip": 0.1}}]}, "lists of values"),
        ({"methods": [{"algo": "cfr+", "steps": 5}]}, "no use for steps"),
        ({"methods": [{"algo": "psro"}], "tasks": [{"players": 3}]}, "two players"),
        ({"methods": [{"algo": "cfr+"}], "tasks": [{}]}, "too large"),
        ({"tasks": [{"exact": True}]}, "too large"),
        ({"tasks": [{"preset": "tiny", "eval_against": ["gredy"]}]}, "greedy"),
        ({"minuets": 3}, "minutes"),
        ({"minuets": 3, "methods": [{"algo": "cfr+"}]}, "minutes"),
        ({"temperature": -1}, "temperature"),
        ({"seed": 3}, "seeds"),
        ({"seeds": [1, 1]}, "different numbers"),
        ({"seeds": 9000}, "10,000 runs"),
        ({"methods": [{"vary": {"games": [1] * 10**5, "epochs": [1] * 10**5}}]}, "10,000 runs"),
        ({"network": object}, "what TOML can"),
        ({"version": 2}, "upgrade"),
    ],
)
def test_it_is_checked_whole_before_anything_is_written(changes, words, tmp_path):
    with pytest.raises(DurakError, match=words):
        study(PLAN | changes, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_task_may_have_capitals_and_is_run_once_however_it_is_listed():
    methods = [{"algo": "cfr+"}, {"algo": "mccfr", "tasks": ["tiny game", "Tiny Game"]}]
    tasks = [{"name": "Tiny Game", "preset": "tiny"}]
    jobs = plan.jobs_of({"seeds": 1, "tasks": tasks, "methods": methods})
    assert [job.task for job in jobs] == ["Tiny Game"] * 2


def test_names_in_any_script_get_folders_of_their_own():
    names = ["Первый", "Второй", "я" * 200]
    jobs = plan.jobs_of({"preset": "tiny", "methods": [{"algo": "cfr+", "name": n} for n in names]})
    assert [job.place.parent.name for job in jobs] == ["первый", "второй", "я" * 100]


def test_the_published_studies_are_sound_and_each_choice_is_inside_its_grid(monkeypatch):
    monkeypatch.setattr(plan, "rehearse", lambda settings: None)
    first, second, chosen = (
        read_config(CONFIGS / f"{name}.toml") for name in ("tuning", "tuning-rates", "baselines")
    )
    tuning, baselines = plan.jobs_of(first) + plan.jobs_of(second), plan.jobs_of(chosen)
    algos = [job.settings["algo"] for job in tuning]
    for grid in first["methods"] + second["methods"]:
        (method,) = (method for method in chosen["methods"] if method["algo"] == grid["algo"])
        ((name, values),) = grid["vary"].get("algo_settings", grid["vary"]).items()
        assert (method | method.get("algo_settings", {}))[name] in sorted(values)[1:-1]
    assert {job.purpose for job in tuning} == {"validation"}
    assert {*algos} < {job.settings["algo"] for job in baselines}
    assert {job.seed for job in tuning}.isdisjoint(job.seed for job in baselines)
