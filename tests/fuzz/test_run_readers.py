"""Studies, the baselines' runs and the folders of matches, resumed from damaged files."""

import argparse
import dataclasses
import importlib
import json
import shutil

import pytest

from durak_agents.networks import tensor_file
from durak_experiments import TrainSettings, train
from durak_experiments.cli.main import COMMANDS
from durak_experiments.config_file import read_config
from durak_experiments.studies import plan
from durak_experiments.studies.ledger import Ledger
from durak_experiments.studies.summary import summed_up
from durak_experiments.training.logs import FigureLog
from tests.formats.contents import SAMPLES
from tests.fuzz.mutations import changed_bytes, changed_value, fuzz
from tests.fuzz.test_file_readers import changed_config, changed_tensor_file


def changed_json(data, rng):
    if rng.random() < 0.8:
        return json.dumps(changed_value(json.loads(data), rng)).encode()
    return changed_bytes(data, rng)


@pytest.fixture
def no_rehearsals(monkeypatch, among_samples):
    """So that no setting builds a large network."""
    monkeypatch.setattr(plan, "rehearse", bool)


def test_study_files(no_rehearsals, tmp_path):
    def read(data):
        (tmp_path / "study.toml").write_bytes(data)
        jobs = plan.jobs_of(read_config(tmp_path / "study.toml"))
        assert len({job.place for job in jobs}) == len(jobs) > 0
        assert all(len(job.place.parts) == 4 and ".." not in job.place.parts for job in jobs)

    fuzz(read, lambda rng: changed_config("study.toml", rng), 60)


@pytest.mark.parametrize("name", ["study-run", "study-run-2"])
def test_a_studys_ledger(name, no_rehearsals, tmp_path):
    folder = shutil.copytree(SAMPLES / name, tmp_path / "study")
    jobs = plan.jobs_of(read_config(SAMPLES / "study.toml"))
    whole = {job.place: (folder / f"{job.place}.json").read_bytes() for job in jobs}
    ledger = Ledger(folder)
    outcomes = {job.place: ledger.finished(job) for job in jobs}

    def make(rng):
        job = rng.choice(jobs)
        return job, changed_json(whole[job.place], rng)

    def read(given):
        job, data = given
        (folder / f"{job.place}.json").write_bytes(data)
        found = outcomes | {job.place: ledger.finished(job) or {"error": ""}}
        table, curves = summed_up([(j, found[j.place]) for j in jobs if j.method == job.method])
        json.dumps([table, curves, found[job.place]], allow_nan=False)

    fuzz(read, make, 100)


def test_a_log_of_figures_keeps_only_whole_lines(tmp_path):
    data, path = (SAMPLES / "network-run" / "figures.jsonl").read_bytes(), tmp_path / "figures"

    def read(changed):
        path.write_bytes(changed)
        FigureLog(path, 256).add({"steps": 257})
        assert [json.loads(line)["steps"] for line in path.read_bytes().split(b"\n")[:-1]][
            -1
        ] == 257

    fuzz(read, lambda rng: changed_bytes(data, rng), 20, mixed=False)


@pytest.mark.parametrize(
    "run", ["rnad-run", "nfsp-run", "psro-run", "imitate-run", "lookahead-run"]
)
def test_what_an_algorithm_keeps_in_its_checkpoint(run, tmp_path, among_samples):
    folder = shutil.copytree(SAMPLES / run, tmp_path / run)
    source, path = (place / "checkpoint.safetensors" for place in (SAMPLES / run, folder))
    steps = tensor_file.read(source, "durak-checkpoint", 1)[1]["progress"]["steps"]
    settings = TrainSettings.from_dict(read_config(folder / "settings.toml"))
    settings = dataclasses.replace(settings, steps=steps + 1, eval_against=())

    def make(rng):
        among = rng.choice(["", "kept/"])
        return changed_tensor_file(source, "durak-checkpoint", path, rng, among)

    def read(_):
        assert train(settings, folder, resume=True).steps > steps

    fuzz(read, make, 5, mixed=False)


@pytest.mark.parametrize("run", ["critic-run", "partner-run", "compare-run", "crossplay-run"])
def test_the_command_and_the_plan_of_a_match(run, tmp_path, monkeypatch):
    folder = shutil.copytree(SAMPLES / run, tmp_path / run)
    shutil.copy(SAMPLES / "team-starts.jsonl", tmp_path)
    monkeypatch.chdir(tmp_path)
    names = "command.json", "plan.json", "chunks.log"
    whole = {name: (folder / name).read_bytes() for name in names}
    command = json.loads(whole["command.json"])["command"]

    def make(rng):
        name = rng.choice(names)
        change = changed_bytes if name == "chunks.log" else changed_json
        return whole | {name: change(whole[name], rng)}

    def read(files):
        for name, data in files.items():
            (folder / name).write_bytes(data)
        module = importlib.import_module(f"durak_experiments.cli.{COMMANDS[command][0]}")
        module.add_arguments(parser := argparse.ArgumentParser())
        module.run(parser.parse_args(["--resume", run]))

    fuzz(read, make, 10, mixed=False)
