"""Records, settings, journals, models and checkpoints, damaged as bytes and as values."""

import contextlib
import json
import shutil
import tomllib
import warnings

import numpy as np
import pytest
import tomli_w

import durak_agents
from durak_agents.networks import onnx_file, tensor_file
from durak_env import Game, Rules, SettingError
from durak_experiments import TrainSettings, tournament
from durak_experiments.arena.arena import Arena
from durak_experiments.arena.tournament_file import read_tournament
from durak_experiments.config_file import read_config
from durak_experiments.records import Record, RecordWarning, read_records, read_starts
from tests.formats.contents import ALGORITHMS, MODELS, RULES, SAMPLES
from tests.fuzz.mutations import ODD, changed_bytes, changed_value, fuzz

RECORDS = (SAMPLES / "games.jsonl").read_bytes()
TEAM_RECORDS = (SAMPLES / "team-starts.jsonl").read_bytes()


def assert_written_again(record):
    assert Record.from_line(record.to_line()).to_line() == record.to_line()


def test_the_values_of_a_record():
    stored = list(map(json.loads, (RECORDS + TEAM_RECORDS).splitlines()))

    def make(rng):
        return json.dumps(changed_value(rng.choice(stored), rng))

    fuzz(lambda line: assert_written_again(Record.from_line(line)), make, 120)


def test_the_bytes_of_a_record_file():
    forms = RECORDS, (SAMPLES / "games.jsonl.gz").read_bytes(), RECORDS.decode().encode("utf-16")

    def read(data):
        with warnings.catch_warnings(action="ignore", category=RecordWarning):
            assert all(record.result["end"] for record in read_records(data))

    fuzz(read, lambda rng: changed_bytes(rng.choice(forms), rng), 120)


def test_files_of_starts(tmp_path):
    def make(rng):
        lines = TEAM_RECORDS.splitlines(keepends=True)
        changed = json.dumps(changed_value(json.loads(lines[1]), rng)).encode()
        data = rng.choice([lines[0] + changed, changed_bytes(TEAM_RECORDS, rng)])
        return data, rng.choice([None, 2, 4])

    def read(given):
        (tmp_path / "starts.jsonl").write_bytes(given[0])
        with warnings.catch_warnings(action="ignore", category=RecordWarning):
            starts = read_starts(tmp_path / "starts.jsonl", given[1])
        assert starts.action_mask().any(axis=1).all()

    fuzz(read, make, 100)


def changed_config(sample, rng):
    """The bytes of a TOML file, which is valid as such about half the time."""
    data = (SAMPLES / sample).read_bytes()
    if rng.random() < 0.5:
        changed = changed_value(tomllib.loads(data.decode()), rng, ODD[1:])
        with contextlib.suppress(AttributeError, TypeError, UnicodeEncodeError):
            return tomli_w.dumps(changed).encode()
    return changed_bytes(data, rng)


def test_training_settings(tmp_path):
    def read(data):
        (tmp_path / "settings.toml").write_bytes(data)
        settings = TrainSettings.from_dict(read_config(tmp_path / "settings.toml"))
        assert TrainSettings.from_dict(tomllib.loads(tomli_w.dumps(settings.to_dict()))) == settings

    runs = "selfplay-run", "sb3-run", "network-run", *ALGORITHMS
    fuzz(read, lambda rng: changed_config(f"{rng.choice(runs)}/settings.toml", rng), 200)


class BegunError(Exception):
    """In place of the first game, so that no setting starts a process or writes a file."""


@pytest.fixture
def no_games(monkeypatch, tmp_path):
    def play(*arguments):
        raise BegunError

    monkeypatch.setattr(Arena, "play", play)
    monkeypatch.chdir(tmp_path)


def test_tournament_files(no_games, tmp_path):
    def read(data):
        (tmp_path / "tournament.toml").write_bytes(data)
        settings = {"agents": []} | read_tournament(tmp_path / "tournament.toml")
        with contextlib.suppress(BegunError):
            tournament(**settings | {"rules": Rules.from_dict(settings["rules"])})

    fuzz(read, lambda rng: changed_config("tournament.toml", rng), 120)


@pytest.mark.parametrize("sample", ["tournament-run", "tournament-run-2"])
def test_a_damaged_run_folder_gives_the_right_result_or_none(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLES / "exported.safetensors", tmp_path)
    run = shutil.copytree(SAMPLES / sample, tmp_path / sample)
    arguments = json.loads((run / "command.json").read_text())["arguments"]
    arguments |= {"rules": Rules.from_dict(arguments["rules"]), "out": run, "resume": True}
    whole = {name: (run / name).read_bytes() for name in ("plan.json", "chunks.log", "games.jsonl")}
    expected = tournament(**arguments).ratings

    def make(rng):
        if (name := rng.choice(list(whole))) == "plan.json" and rng.random() < 0.7:
            return whole | {name: json.dumps(changed_value(json.loads(whole[name]), rng)).encode()}
        return whole | {name: changed_bytes(whole[name], rng)}

    def read(files):
        for name, data in files.items():
            (run / name).write_bytes(data)
        assert tournament(**arguments).ratings == expected

    fuzz(read, make, 60)


def changed_tensor_file(source, kind, path, rng, among=""):
    """Damage the file, or change what it holds and give it the right checksum for that.

    With `among`, it changes one of the tensors whose names begin so, if there are any.
    """
    if not among and rng.random() < 0.2:
        data = source.read_bytes()
        header = 8 + int.from_bytes(data[:8], "little")
        path.write_bytes(changed_bytes(data[:header], rng) + data[header:])
        return path
    tensors, about = tensor_file.read(source, kind, 2)
    if not among and rng.random() < 0.6:
        about = changed_value(about, rng)
    else:
        names = [name for name in tensors if name.startswith(among)] or tensors
        tensor = tensors.pop(name := rng.choice(sorted(names)))
        forms = [tensor.T, tensor[None], tensor.ravel()[:1], tensor.ravel()[:0], tensor.sum()]
        forms += [tensor > 0, tensor.clip(-99, 99).astype(np.float16), np.full(tensor.shape, 1e300)]
        if rng.random() < 0.7:
            tensors[name] = rng.choice(forms)
        elif rng.random() < 0.7:
            tensors[name[: rng.randrange(len(name))]] = tensor
    tensor_file.write(path, kind, 1, tensors, about)
    return path


def test_models(tmp_path):
    paths = [SAMPLES / name for name in (*MODELS, "cards.safetensors")]
    paths = [path / "model.safetensors" if path.is_dir() else path for path in paths]
    game = Game(RULES, seed=0)

    def make(rng):
        return changed_tensor_file(rng.choice(paths), "durak-model", tmp_path / "model", rng)

    def read(path):
        assert durak_agents.load(path).act(game.view(game.to_play)) in game.legal_moves()

    fuzz(read, make, 100)


def test_the_weights_of_a_users_network(tmp_path):
    source, game = SAMPLES / "network-run" / "model.safetensors", Game(RULES, seed=0)

    def read(path):
        agent = durak_agents.load(path, network=f"{SAMPLES}/network.py:Network")
        assert agent.act(game.view(game.to_play)) in game.legal_moves()

    fuzz(read, lambda rng: changed_tensor_file(source, "durak-model", tmp_path / "model", rng), 40)


def test_onnx_files(tmp_path):
    data, about = onnx_file.read(SAMPLES / "network-run" / "model.onnx")
    game, path = Game(RULES, seed=0), tmp_path / "model.onnx"

    def make(rng):
        proto = onnx_file.libraries()[0].ModelProto.FromString(data)
        resealed = onnx_file.seal(proto, changed_value(about, rng))
        path.write_bytes(rng.choice([resealed, changed_bytes(data, rng)]))
        return path

    def read(path):
        assert durak_agents.load(path).act(game.view(game.to_play)) in game.legal_moves()

    fuzz(read, make, 60)


def test_checkpoints(tmp_path):
    import torch

    from durak_experiments.training import checkpoint

    def step(networks, optimiser):
        networks(torch.ones(3)).sum().backward()
        optimiser.step()

    def fresh():
        networks = torch.nn.Linear(3, 2)
        return networks, torch.optim.Adam(networks.parameters())

    step(*(trained := fresh()))
    arrays, source = checkpoint.TrainingState(*trained, {}).arrays(), tmp_path / "whole"
    identities = {"bot": {"files": {"bot.py": {"size": 1, "sha256": "0"}}, "settings": {}}}
    about = checkpoint.Progress(1, 1.0, [{"steps": 0}]), TrainSettings().to_dict(), identities
    checkpoint.Checkpoint(source, arrays, *about).write()

    def read(path):
        saved = checkpoint.Checkpoint.read(path)
        saved.restore(checkpoint.TrainingState(*(restored := fresh()), {}))
        progress = saved.progress
        assert progress.steps + progress.seconds >= 0
        step(*restored)

    def make(rng):
        return changed_tensor_file(source, "durak-checkpoint", tmp_path / "changed", rng)

    fuzz(read, make, 40)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("games = 0x" + "f" * 5000, "too large"),
        ("games" + ".a" * 900 + " = 1", "nests"),
        ("agents = [" + '"a",' * 5000 + "]", "at most 64 agents"),
    ],
    ids=["number", "nesting", "agents"],
)
def test_settings_too_large_to_quote_are_refused(text, cause, tmp_path):
    (tmp_path / "tournament.toml").write_text(text)
    with pytest.raises(SettingError, match=cause):
        read_tournament(tmp_path / "tournament.toml")
