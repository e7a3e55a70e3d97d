"""No row of a study mixes two versions of anything, and no run is lost."""

import importlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from durak_env import AgentError, SettingError, preset
from durak_experiments import TrainSettings, evaluate, exploitability, study, train
from durak_experiments.studies.job import Runner
from durak_experiments.studies.plan import jobs_of

SIZES = {"steps": 300, "width": 8, "games": 16, "rollout": 8, "curve_points": 1}
SIZES |= {"eval_games": 4, "curve_games": 2}
PLAN = SIZES | {"seeds": 2, "preset": "tiny", "methods": [{"algo": "dmc"}]}
FIRST = Path("out/runs/durak/dmc/seed-0")
MINE = """
from pathlib import Path
from durak_experiments.algorithms import dmc

def learn(trainer, *, games=1, rollout=1):
    dmc.learn(trainer, games=games, rollout=rollout)
    if Path("edit").exists():
        Path("mine.py").write_text(Path("mine.py").read_text() + "# edited")
"""
BOT = """
from pathlib import Path

class Bot:
    def act(self, view):
        if Path("out/runs/durak/dmc/seed-1").exists():
            typo
        return view.legal_moves()[0]
"""


@pytest.fixture(autouse=True)
def in_this_process(tmp_path, monkeypatch):
    """Starting workers and drawing curves are slow, and are tested elsewhere."""

    def run(jobs, out, workers, free, trusted):
        yield from ((k, Runner(out, [], trusted).play(job)) for k, job in jobs.items())

    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(study.__module__)
    monkeypatch.setattr(module, "_run", run)
    monkeypatch.setattr(module, "pictures", lambda points, rows: {})


def test_an_edit_while_it_runs_reaches_no_row_and_deletes_no_run():
    plan = PLAN | {"methods": [{"name": "dmc", "algo": "mine.py:learn"}]}
    Path("mine.py").write_text(MINE)
    Path("edit").touch()
    result = study(plan, "out")
    assert ["other content in mine.py" in run["error"] for run in result.runs] == [True, True]
    assert result.table[0]["mean"] is None

    Path("edit").unlink()
    (FIRST / "notes.txt").write_text("mine")
    assert not study(plan, "out", resume=True).failed
    assert (FIRST.with_name("seed-0-earlier-1") / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("role", ["eval_against", "opponents", "init"])
def test_a_replaced_model_is_noticed_though_its_name_has_no_slash(role):
    for seed, name in enumerate(["rival", "other"]):
        sizes = SIZES | {"steps": 1, "eval_against": []}
        train(TrainSettings(algo="selfplay", rules=preset("tiny"), seed=seed, **sizes), name)
    plan = PLAN | {"methods": [{"algo": "selfplay", role: "rival"}]}
    study(plan | {"seeds": 1}, "out")
    shutil.copy("other/model.safetensors", "rival")
    with pytest.raises(SettingError, match=r"other content in rival.*--trust-agents"):
        study(plan, "out", resume=True)
    with pytest.warns(UserWarning, match="counts both"):
        assert study(plan, "out", resume=True, trust_agents=True).table[0]["runs"] == 2


def test_after_a_bot_is_mended_every_run_is_scored_again_and_none_is_trained_again():
    plan = PLAN | {"eval_against": ["bot.py:Bot"]}
    Path("bot.py").write_text(BOT)
    assert [run["seed"] for run in study(plan, "out").failed] == [1]
    second = FIRST.with_name("seed-1")
    (second / "notes.txt").write_text("mine")
    model, entry = load_file(second / "model.safetensors"), FIRST.with_suffix(".json")
    scored_against = json.loads(entry.read_bytes())["job"]["opponent_files"]

    Path("bot.py").write_text(BOT.replace("typo", "pass"))
    assert not study(plan, "out", resume=True).failed
    assert (second / "notes.txt").exists()
    np.testing.assert_equal(load_file(second / "model.safetensors"), model)
    assert json.loads(entry.read_bytes())["job"]["opponent_files"] != scored_against


def test_an_opponent_is_tried_before_any_training():
    Path("bot.py").write_text(BOT.replace("if Path", "if not Path"))
    with pytest.raises(AgentError, match="typo"):
        study(PLAN | {"eval_against": ["bot.py:Bot"]}, "out")
    assert not Path("out").exists()


@pytest.mark.parametrize("shared", [{}, {"temperature": 1}])
def test_a_policy_is_measured_as_it_draws_and_q_values_by_their_maximum(shared):
    methods = [{"algo": "selfplay"}, {"algo": "dmc"}]
    result = study(PLAN | shared | {"seeds": 1, "methods": methods}, "out")
    ways = ["drawing from its policy", "at its highest Q-value"]
    for row, run, way, temperature in zip(result.table, result.runs, ways, (1, 0), strict=True):
        own = exploitability(f"out/{run['folder']}:temperature={temperature}", "tiny")
        assert (row["mean"], row["played_as"]) == (pytest.approx(own.exploitability), way)
        assert way in str(result)


def test_a_run_that_release_0_2_measured_at_its_likeliest_move_is_measured_again():
    plan = PLAN | {"seeds": 1, "methods": [{"name": "dmc", "algo": "selfplay"}]}
    table, entry = study(plan, "out").table, FIRST.with_suffix(".json")
    stored = json.loads(entry.read_bytes())
    stored["outcome"]["final"]["figures"]["exploitability"] = 1.5
    del stored["job"]["settings"]["entropy"]  # as a setting that its algorithm has gained since
    entry.write_text(json.dumps(stored | {"version": 1}))
    assert study(plan, "out", resume=True).table[0]["mean"] == table[0]["mean"]


@pytest.fixture
def scored(monkeypatch):
    """The opponent and the seed of each of the runs' scores."""
    found = set()

    def noted(agent, opponent, *rules, seed, **options):
        found.add((opponent, seed))
        return evaluate(agent, opponent, *rules, seed=seed, **options)

    monkeypatch.setattr("durak_experiments.studies.job.evaluate", noted)
    Path("bot.py").write_text(BOT.replace("typo", "pass"))
    return found


def test_a_users_bot_is_met_on_secret_deals_that_methods_share_and_a_resume_keeps(scored):
    plan = PLAN | {"exact": False, "eval_against": ["bot.py:Bot", "random-v1"]}
    first = study(plan | {"seeds": 1}, "out")
    secret, methods = first.secret_seed, [{"algo": "dmc", "name": "new"}, {"algo": "dmc"}]
    assert secret > 2**20 and str(secret) in str(first)
    study(plan | {"methods": methods}, "out", resume=True)
    assert json.loads(Path("out/results.json").read_bytes())["secret_seed"] == secret
    against_bot = {("bot.py:Bot", secret), ("bot.py:Bot", secret + 1)}
    assert scored == against_bot | {("random-v1", 0), ("random-v1", 1)}


def test_a_study_that_was_begun_without_a_secret_seed_keeps_its_deals(scored):
    plan, entry = (
        PLAN | {"exact": False, "eval_against": ["bot.py:Bot"]},
        FIRST.with_suffix(".json"),
    )
    study(plan | {"seeds": 1}, "out")
    stored = json.loads(entry.read_bytes())
    del stored["job"]["secret_seed"]
    entry.write_text(json.dumps(stored))
    scored.clear()
    assert study(plan, "out", resume=True).secret_seed is None
    assert scored == {("bot.py:Bot", 1)}


@pytest.mark.parametrize(
    ("changes", "history"),
    [
        ({"preset": "small"}, "all"),
        ({"preset": "large"}, "all"),
        ({"preset": "small", "history": 0}, 0),
        ({"preset": "huge"}, 0),
        ({"network": "cards", "width": 128}, 0),
    ],
)
def test_the_flat_network_has_perfect_recall_in_a_small_game(changes, history):
    assert jobs_of(PLAN | changes)[0].settings["history"] == history


def test_a_study_that_was_begun_before_perfect_recall_goes_on_without_it():
    study(PLAN | {"seeds": 1, "history": 0}, "out")
    stored = json.loads(FIRST.with_suffix(".json").read_text())
    with pytest.raises(SettingError, match="history"):
        study(PLAN, "out", resume=True)

    del stored["job"]["has_default_history"]
    FIRST.with_suffix(".json").write_text(json.dumps(stored))
    with pytest.raises(SettingError, match="history"):
        study(PLAN | {"history": "all"}, "out", resume=True)
    result = study(PLAN, "out", resume=True)
    assert [run["settings"]["history"] for run in result.runs] == [0, 0]
    assert not result.failed
