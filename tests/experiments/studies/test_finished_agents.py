"""A method may be a list of finished agents, which are measured like the runs beside them."""

import importlib
import json
import shutil
from pathlib import Path

import pytest

from durak_agents import load
from durak_env import DurakError, SettingError, preset
from durak_experiments import evaluate, exploitability, study
from durak_experiments.studies.summary import mean_and_interval
from tests.experiments.studies import test_changes

in_this_process = test_changes.in_this_process
RUN = importlib.import_module(study.__module__)._run

TINY = {"seeds": [3, 5], "preset": "tiny", "eval_against": ["random"], "eval_games": 20}
BOT = """
from pathlib import Path

class Bot:
    def __init__(self, weights="unnamed"):
        self.choice = int(Path(weights).read_text())

    def act(self, view):
        return view.legal_moves()[self.choice]
"""


def plan_of(*agents, **changes):
    return TINY | {"methods": [{"name": "Theirs", "agents": list(agents)}]} | changes


@pytest.fixture
def bots():
    Path("bot.py").write_text(BOT)
    for name in ("unnamed", "weights.bin"):
        Path(name).write_text("0")
    return plan_of("bot.py:Bot", "bot.py:Bot:weights=weights.bin")


def test_each_is_measured_with_its_seed_and_the_row_has_students_interval():
    result, rules = study(plan_of("greedy", "random"), "out"), preset("tiny")
    gaps = [exploitability(name, rules).exploitability for name in ("greedy", "random")]
    scores = [
        evaluate(name, "random", rules, games=20, seed=seed).score
        for name, seed in (("greedy", 3), ("random", 5))
    ]
    assert mean_and_interval(gaps, 2).items() <= result.table[0].items()
    assert mean_and_interval(scores, 1).items() <= result.table[1].items()
    assert [run["settings"]["agent"] for run in result.runs] == ["greedy-v1", "random-v1"]
    assert not result.curves and "Seconds" not in str(result)


@pytest.mark.parametrize("shared", [{}, {"temperature": 0.5}])
def test_the_players_of_a_trained_row_give_that_row_again(shared):
    plan = test_changes.SIZES | TINY | shared | {"methods": [{"algo": "selfplay"}]}
    folders = [Path("out", run["folder"]) for run in study(plan, "out").runs]
    plan["methods"].append({"name": "again", "agents": folders})
    plan["methods"].append({"name": "cold", "agents": [f"{f}:temperature=0" for f in folders]})
    table = study(plan, "out", resume=True).table
    figures = [(row["mean"], row["interval"], row["played_as"]) for row in table]
    assert figures[:2] == figures[2:4]
    assert table[-1]["played_as"] == "at its likeliest move"

    shutil.copy(folders[0] / "model.safetensors", folders[1])
    with pytest.raises(SettingError, match=r"other content in .*seed-5.*--trust-agents"):
        study(plan, "out", resume=True)


def test_a_resume_keeps_what_is_unchanged_and_refuses_other_files_or_names(bots):
    first, entry = study(bots, "out"), Path("out/runs/durak/theirs/seed-5.json")
    written = entry.stat().st_mtime_ns
    more = plan_of(*bots["methods"][0]["agents"], "greedy", seeds=[3, 5, 7])
    assert study(more, "out", resume=True).runs[:2] == first.runs
    assert entry.stat().st_mtime_ns == written
    with pytest.raises(SettingError, match=r"begun with agent 'bot.py:Bot', now 'greedy-v1'"):
        study(plan_of("greedy", "bot.py:Bot:weights=weights.bin"), "out", resume=True)
    Path("weights.bin").write_text("-1")
    with pytest.raises(SettingError, match=r"other content in weights\.bin"):
        study(bots, "out", resume=True)


def test_code_that_reads_other_weights_by_itself_is_measured_again(bots):
    study(bots, "out")
    Path("unnamed").write_text("-1")
    gaps = [
        run["final"]["figures"]["exploitability"] for run in study(bots, "out", resume=True).runs
    ]
    assert gaps[1] != gaps[0] == exploitability("bot.py:Bot", "tiny").exploitability


def test_a_users_code_plays_secret_deals(bots):
    result = study(bots | {"eval_games": 200}, "out")
    assert result.secret_seed > 2**20
    own = evaluate("bot.py:Bot", "random", preset("tiny"), games=200, seed=result.secret_seed + 3)
    assert result.runs[0]["final"]["figures"]["score/random-v1"] == own.score


def test_objects_need_no_pickling_and_are_measured_at_every_resume(monkeypatch):
    class Chooser:
        choice, __reduce_ex__ = 0, None

        def act(self, view):
            return view.legal_moves()[self.choice]

        def __deepcopy__(self, memo):
            return self

    monkeypatch.setattr(importlib.import_module(study.__module__), "_run", RUN)
    plan = plan_of(chooser := Chooser(), load("greedy"))
    before = study(plan, "out")
    chooser.choice = -1
    after = study(plan, "out", resume=True)
    gaps = [result.runs[0]["final"]["figures"]["exploitability"] for result in (before, after)]
    assert gaps[0] != gaps[1] == exploitability(chooser, "tiny").exploitability
    assert json.loads(Path("out/results.json").read_bytes())["secret_seed"] == before.secret_seed


@pytest.mark.parametrize(
    ("method", "words"),
    [
        ({"agents": ["greedy"]}, "a list of 2, one for each of the seeds"),
        ({"agents": "ab"}, "a list of 2"),
        ({"agents": ["greedy", "gredy"]}, "method Theirs .*gredy"),
        ({"agents": ["greedy", 7]}, "7 is not an agent"),
        ({"agents": ["greedy", None]}, "None is not an agent"),
        ({"agents": ["greedy", Path("greedy")]}, "no model at ./greedy"),
        ({"agents": ["greedy"] * 2, "algo": "mmd"}, "no use for algo"),
        ({"agents": ["greedy"] * 2, "steps": 5}, "no use for steps"),
        ({"agents": ["greedy"] * 2, "name": ""}, "needs a name"),
    ],
)
def test_they_are_checked_before_anything_is_written(method, words):
    with pytest.raises(DurakError, match=words):
        study(TINY | {"methods": [{"name": "Theirs"} | method]}, "out")
    assert not Path("out").exists()


def test_shared_settings_of_training_are_left_to_the_other_methods():
    assert not study(plan_of("greedy", "greedy", algo="cfr+", minutes=5), "out").failed
    with pytest.raises(SettingError, match="minutes"):
        study(plan_of("greedy", "greedy", minuets=5), "other")
    with pytest.raises(SettingError, match="belong to one method"):
        study(plan_of("greedy", "greedy", agents=["greedy"] * 2), "other")
