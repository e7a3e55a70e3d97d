"""Files from earlier releases still open. If one of these fails, mend the reader, not the file."""

import gzip
import importlib
import json
import re
import shlex
import shutil
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import durak_agents
from durak_agents.networks import tensor_file
from durak_env import Game
from durak_experiments import TrainSettings, study, train
from durak_experiments.arena.playing.referee import Referee
from durak_experiments.arena.tournament_file import read_tournament
from durak_experiments.cli.main import main
from durak_experiments.config_file import read_config
from durak_experiments.records import read_records, to_arrays
from durak_experiments.studies.job import Runner
from durak_experiments.training.checkpoint import Checkpoint
from tests.formats import contents
from tests.formats.contents import ALGORITHMS, MODELS, RULES, SAMPLES, assert_holds

every_run = pytest.mark.parametrize(
    "run", ["selfplay-run", "sb3-run", "checkpoint-2-run", *ALGORITHMS]
)


def expected(name):
    return json.loads((SAMPLES / "expected" / f"{name}.json").read_text())


def lines_of(path):
    return list(map(json.loads, path.read_text().splitlines()))


def test_a_stored_game_replays():
    stored = json.loads((SAMPLES / "game.json").read_text())
    game = Game.from_dict(stored)
    assert_holds(game.to_dict(), stored)
    assert contents.of_game(game) == expected("game.json")


@pytest.mark.parametrize("name", ["games.jsonl", "games.jsonl.gz"])
def test_records_with_each_kind_of_end_replay(name):
    records = list(read_records(SAMPLES / name))
    ends = [record.result["end"] for record in records]
    assert ends == ["durak", "draw", "forfeit", "truncated", "unfinished"]
    assert_holds([json.loads(r.to_line()) for r in records], lines_of(SAMPLES / "games.jsonl"))
    assert [contents.of_game(record.game) for record in records] == expected(name)


def test_records_of_teams_replay():
    path = SAMPLES / "crossplay-run" / "games.jsonl"
    records = list(read_records(path))
    assert all(record.game.rules.teams for record in records)
    assert_holds([json.loads(record.to_line()) for record in records], lines_of(path))
    assert [contents.of_game(record.game) for record in records] == expected("crossplay-run")


@pytest.mark.parametrize(
    ("sample", "source", "games", "settings"),
    [
        ("arrays.npz", "games.jsonl", 3, {"history": 2}),
        ("tokens.npz", "crossplay-run/games.jsonl", 2, {"tokens": 6}),
    ],
)
def test_exported_arrays_mean_what_they_meant(sample, source, games, settings):
    found = to_arrays(list(read_records(SAMPLES / source))[:games], **settings)
    with np.load(SAMPLES / sample) as stored:
        assert_holds(json.loads(found["about"].item()), json.loads(stored["about"].item()))
        for name in set(stored) - {"about"}:
            np.testing.assert_array_equal(found[name], stored[name], strict=True)


def test_a_bot_is_asked_the_same_and_its_answers_are_understood(tmp_path):
    transcript, playback = SAMPLES / "transcript.jsonl", Path(__file__).with_name("playback.py")
    command = shlex.join(map(str, [sys.executable, "-S", playback, transcript, tmp_path / "asked"]))
    game = contents.play_with(durak_agents.load(f"exec:{command}"))
    assert_holds(lines_of(tmp_path / "asked"), lines_of(transcript)[::2])
    assert contents.of_game(game) == expected("transcript.jsonl")


def test_a_tournament_file_gives_its_settings():
    assert read_tournament(SAMPLES / "tournament.toml") == {
        "agents": {"greedy-v1": "greedy-v1", "random-v1": "random-v1", "other": "random-v1"},
        "style": "round-robin",
        "games": 4,
        "seed": 5,
        "anchor": "other",
        "time_limit": None,
        "purpose": "validation",
        "workers": 1,
        "records": "tournament-run/games.jsonl",
        "out": "tournament-run",
        "rules": {"variant": "perevodnoy", "deck": 12, "hand_size": 3, "max_attacks": None},
    }


@pytest.mark.parametrize("name", ["tournament-run", "tournament-run-2"])
def test_a_stopped_tournament_plays_only_what_it_lacks(name, tmp_path, monkeypatch):
    sample = SAMPLES / name
    shutil.copy(SAMPLES / "exported.safetensors", tmp_path)
    run = shutil.copytree(sample, tmp_path / sample.name)
    *kept, _ = (run / "chunks.log").read_bytes().splitlines(keepends=True)
    (run / "chunks.log").write_bytes(b"".join(kept))
    (run / "results.json").unlink()
    results = json.loads((sample / "results.json").read_text())
    del results["release"]
    monkeypatch.chdir(tmp_path)
    tables, play = [], Referee.play
    monkeypatch.setattr(Referee, "play", lambda r, c: tables.append(c.index) or play(r, c))

    assert main(["tournament", "--resume", run.name]) == 0
    assert tables == [0, 1, 2]  # The first two show that the players are the same.
    assert (run / "chunks.log").read_bytes().startswith(b"".join(kept))
    assert_holds(json.loads((run / "results.json").read_text()), results)
    assert_holds(lines_of(run / "games.jsonl"), lines_of(sample / "games.jsonl"))


@pytest.mark.parametrize("name", ["bot-run-2", "bot-run-3"])
def test_a_stopped_run_of_a_users_bot_goes_on_with_its_seeds(name, tmp_path, monkeypatch, capsys):
    run = shutil.copytree(SAMPLES / name, tmp_path / name)
    shutil.copy(SAMPLES / "chancer.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    (run / "chunks.log").write_bytes((run / "chunks.log").read_bytes().splitlines(True)[0])
    assert main(["eval", "--resume", name, "--json"]) == 0
    stored = json.loads((SAMPLES / name / "results.json").read_text())
    assert_holds(json.loads(capsys.readouterr().out), stored)


def test_stored_transcripts_answer_in_place_of_the_model(tmp_path, monkeypatch, capsys):
    shutil.copytree(SAMPLES / "text-run", tmp_path / "text-run")
    shutil.copy(SAMPLES / "talker.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(durak_agents.TextAgent, "act", lambda self, view: 1 / 0)
    assert main(["eval", "--resume", "text-run", "--json"]) == 0
    stored = json.loads((SAMPLES / "text-run" / "results.json").read_text())
    assert_holds(json.loads(capsys.readouterr().out), stored)


@pytest.mark.parametrize("name", [*MODELS, "selfplay.onnx"])
def test_a_model_says_what_it_said(name):
    assert_holds(contents.of_model(SAMPLES / name), expected(name))
    game = Game(RULES, seed=0)
    assert durak_agents.load(SAMPLES / name).act(game.view(game.to_play)) in game.legal_moves()


@every_run
def test_training_settings_are_read_whole(run):
    path = SAMPLES / run / "settings.toml"
    settings = TrainSettings.from_dict(read_config(path))
    assert_holds(settings.to_dict(), tomllib.loads(path.read_text()))


@every_run
def test_a_checkpoint_is_restored_whole_and_trains_on(run, tmp_path, among_samples):
    folder = shutil.copytree(SAMPLES / run, tmp_path / run)
    path = folder / "checkpoint.safetensors"
    stored, count = Checkpoint.read(path), len(tensor_file.read(path, "durak-checkpoint", 2)[0])
    # Its budget is spent, so this saves just what it has restored.
    assert train(out=folder, resume=True).steps == (steps := stored.progress.steps) >= 256
    saved = Checkpoint.read(path)
    assert len(stored.arrays) == count and saved.progress == stored.progress
    np.testing.assert_equal({name: saved.arrays[name] for name in stored.arrays}, stored.arrays)
    assert_holds(saved.settings, stored.settings)

    assert main(["train", "--resume", str(folder), "--steps", str(steps + 1)]) == 0
    progress = Checkpoint.read(path).progress
    assert progress.steps > steps and progress.curve[:-1] == stored.progress.curve


@pytest.mark.parametrize("name", [*ALGORITHMS, "cards.safetensors"])
def test_an_algorithms_player_says_what_it_said(name):
    assert_holds(contents.of_player(contents.player(SAMPLES / name)), expected(name))


@pytest.mark.parametrize("name", ["study-run", "study-run-2"])
def test_a_stopped_study_runs_only_what_it_lacks(name, tmp_path, monkeypatch, among_samples):
    folder = shutil.copytree(SAMPLES / name, tmp_path / "study")
    stored = json.loads((folder / "results.json").read_text())
    del stored["software"]
    began = []

    def in_this_process(jobs, out, *_):
        began.extend(job.place.as_posix() for job in jobs.values())
        yield from ((k, Runner(out, []).play(job)) for k, job in jobs.items())

    monkeypatch.setattr(importlib.import_module(study.__module__), "_run", in_this_process)
    assert_holds(study(SAMPLES / "study.toml", folder, resume=True).to_dict(), stored)
    assert not began

    first = stored["runs"][0]
    entry = folder / f"{first['folder']}.json"
    entry.write_text(json.dumps(json.loads(entry.read_text()) | {"outcome": None}))
    monkeypatch.setattr("durak_experiments.Study.save", lambda *_, **__: None)  # It is slow.
    again = study(SAMPLES / "study.toml", folder, resume=True)
    assert began == [first["folder"]] and not again.failed
    assert again.runs[0]["final"]["steps"] == first["final"]["steps"]
    assert_holds(again.runs[0]["final"]["figures"], first["final"]["figures"])


def test_a_study_of_finished_agents_keeps_its_figures(tmp_path, monkeypatch):
    folder = shutil.copytree(SAMPLES / "agents-study", tmp_path / "study")
    stored = json.loads((folder / "results.json").read_text())
    del stored["software"]
    monkeypatch.setattr(importlib.import_module(study.__module__), "LocalWorker", None)
    assert_holds(study(SAMPLES / "agents-study.toml", folder, resume=True).to_dict(), stored)


@pytest.mark.parametrize(
    "name", ["", "/model.onnx", f":network={SAMPLES}/network.py:Network"], ids=len
)
def test_a_users_network_says_what_it_said(name):
    evaluator = durak_agents.load(f"{SAMPLES}/network-run{name}").evaluator
    assert_holds(contents.of_evaluator(evaluator), expected("network-run"))


def test_the_run_of_a_users_network_trains_on(tmp_path, monkeypatch):
    folder = shutil.copytree(SAMPLES / "network-run", tmp_path / "run")
    monkeypatch.chdir(SAMPLES)
    assert main(["train", "--resume", str(folder), "--steps", "320"]) == 0
    assert lines_of(folder / "figures.jsonl")[:-2] == lines_of(
        SAMPLES / "network-run/figures.jsonl"
    )
    assert durak_agents.load(folder).evaluator.model.training["steps_done"] == 320


def test_no_sample_holds_a_path_of_the_machine_that_wrote_it():
    files = [path for path in SAMPLES.rglob("*") if path.is_file()]
    assert len(files) > len(MODELS)
    for path in files:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        if path.suffix == ".safetensors":
            data = data[8 : 8 + int.from_bytes(data[:8], "little")]
        if path.suffix == ".onnx":
            data = data[data.rindex(b"durak-onnx") :]  # The metadata follow the weights.
        data = data.replace(b"runs/tiny/", b"").replace(b"/seed-", b"")  # within a study's folder
        # A pickle holds weights, among whose bytes any two will turn up.
        pattern = rb"(/[a-z_]{3,}){2}" if path.name.startswith("pickles") else rb'"/'
        assert path.suffix == ".npz" or not re.search(pattern, data), path


@pytest.mark.parametrize("run", ["critic-run", "partner-run", "compare-run", "crossplay-run"])
def test_a_finished_match_resumes_to_its_stored_result(run, tmp_path, monkeypatch, capsys):
    folder = shutil.copytree(SAMPLES / run, tmp_path / run)
    shutil.copy(SAMPLES / "team-starts.jsonl", tmp_path)
    monkeypatch.chdir(tmp_path)
    command = json.loads((folder / "command.json").read_text())["command"]
    assert main([command, "--resume", run, "--json"]) == 0
    stored = json.loads((SAMPLES / run / "results.json").read_text())
    stored.pop("release", None)
    assert_holds(json.loads(capsys.readouterr().out), stored)


def test_a_search_exploiters_result_keeps_its_keys_and_its_settings():
    stored = json.loads((SAMPLES / "search-exploiter.json").read_text())
    found = json.loads(json.dumps(contents.searched().to_dict()))
    assert found.keys() >= stored.keys()
    assert found["evaluation"].keys() >= stored["evaluation"].keys()
    assert_holds(found, {key: stored[key] for key in ("version", "method", "worlds", "is_random")})


def test_a_stored_game_of_version_2_keeps_its_teams_and_its_waiting_seat():
    stored = json.loads((SAMPLES / "game-2.json").read_text())
    game = Game.from_dict(stored)
    assert_holds(game.to_dict(), stored)
    assert (game.rules.teams, game.hand_sizes[2], game.rewound().known_cards[1]) == (
        True,
        0,
        ("8H",),
    )
    assert game.rewound().still_in == (0, 1, 2, 3)


def test_a_run_of_self_play_keeps_the_defaults_that_it_began_with(tmp_path):
    folder = shutil.copytree(SAMPLES / "selfplay-run", tmp_path / "run")
    given = read_config(folder / "settings.toml")
    del given["learning_rate"], given["entropy"]
    for steps in (300, 400):  # as a script would, that was written for that release
        train(TrainSettings.from_dict(given | {"steps": steps}), folder, resume=True)
        saved = read_config(folder / "settings.toml")
        assert (saved["learning_rate"], saved["algo_settings"]["policy_share"]) == (0.002, 1)


def test_an_nfsp_run_of_0_2_goes_on_with_its_one_step_targets(tmp_path, among_samples):
    folder = shutil.copytree(SAMPLES / "nfsp-run", tmp_path / "run")
    train(out=folder, resume=True)
    assert read_config(folder / "settings.toml")["gae_lambda"] == 0
