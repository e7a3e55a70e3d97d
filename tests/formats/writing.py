"""Writes those samples that are missing: `pytest tests/formats/writing.py`.

A sample stands for the files that users have kept, so it is never written again. When a format
gets a new version, add a sample of that beside the old one.
"""

import dataclasses
import json
import random
import shutil
from pathlib import Path
from unittest import mock

import pytest

import durak_agents
from durak_agents.external import conversation
from durak_env import Game, Rules
from durak_experiments import TrainSettings, export_onnx, export_sb3, study, train
from durak_experiments.cli.main import main
from durak_experiments.records import Record, export_arrays, read_records, write_records
from tests.agents.external.programs import program
from tests.formats import contents, pickles
from tests.formats.contents import ALGORITHMS, RULES, SAMPLES, TEAMS

LESSONS = "lessons.jsonl.gz"
SCORING = {"eval_against": "random-v1", "eval_games": 4, "curve_games": 4, "curve_points": 1}


def played(rules, seed, moves=1000):
    game, choices = Game(rules, seed), random.Random(seed)
    while not game.is_over and len(game.history) < moves:
        game.play(choices.choice(game.legal_moves()))
    return game


def game(path):
    rules = Rules(players=3, variant="perevodnoy", show_trump=True, max_attacks=None, trump="H")
    path.write_text(json.dumps(played(rules, 1, moves=30).to_dict()) + "\n")
    return contents.of_game(Game.from_dict(json.loads(path.read_text())))


def records(path):
    """A game with each kind of end."""
    drawn = Game.from_position(RULES, hands=["QH", "KH"], trump="S")
    for move in ("attack QH", "pass", "defend KH"):
        drawn.play(move)
    forfeited = Game.from_position(RULES, hands=["QS KH", "AS QD"], talon="KC AD", attacker=1)
    forfeited.play("attack QD")
    forfeited.forfeit()
    truncated = played(dataclasses.replace(RULES, max_bouts=1), 0)
    games = [played(RULES, 1), drawn, forfeited, truncated, played(RULES, 2, moves=4)]
    names = ["greedy-v1", "Дурак"]
    write_records(path, [Record(game, names, {"deal": n}) for n, game in enumerate(games)])
    return list(map(contents.of_game, games))


def arrays(path):
    export_arrays(path, list(read_records(SAMPLES / "games.jsonl"))[:3], history=2)


def transcript(path):
    lines, exchange = [], conversation._Life.exchange

    def overheard(life, question, seconds):
        lines.extend([question, exchange(life, question, seconds)])
        return lines[-1]

    with mock.patch.object(conversation._Life, "exchange", overheard):
        game = contents.play_with(durak_agents.load(program("none")))
    path.write_bytes(b"".join(lines))
    return contents.of_game(game)


def tournament_run(path):
    main(["tournament", str(SAMPLES / "tournament.toml")])
    keep(path, "command.json", "plan.json", "chunks.log", "games.jsonl", "results.json")


def tournament_run_2(path):
    """With the players' identities, and with tables that are played one game at a time."""
    shutil.copy(SAMPLES / "exported.safetensors", ".")
    agents = ["exported.safetensors:temperature=1", "ismcts-v1:iterations=10", "greedy-v1"]
    flags = ["--config", SAMPLES / "tournament.toml", "--anchor", "greedy-v1", "--max-attacks", 6]
    places = ["--out", path, "--records", path / "games.jsonl"]
    main(["tournament", *agents, *map(str, flags + places)])
    keep(path, "command.json", "plan.json", "chunks.log", "games.jsonl", "results.json")


def bot_run(path):
    """With a user's bot, which has a secret seed and hashes of it."""
    shutil.copy(SAMPLES / "chancer.py", ".")
    main(["eval", "chancer.py:Chancer", "random-v1", "--games", "16", "--out", str(path)])
    keep(path, "command.json", "plan.json", "chunks.log", "results.json")


def text_run(path):
    shutil.copy(SAMPLES / "talker.py", ".")
    rules = ["--deck", "12", "--hand-size", "3"]
    main(["eval", "talker.py:Talker", "random-v1", "--games", "2", *rules, "--out", str(path)])
    keep(path, "command.json", "plan.json", "transcripts.jsonl", "results.json")


def training_run(path):
    algo = path.name.removesuffix("-run")
    network = {"history": 1, "width": 8, "depth": 1, "threads": 1}
    scoring = {"eval_against": "random-v1", "eval_games": 2, "curve_games": 2, "curve_points": 1}
    others = {"opponents": "greedy-v1"} if algo == "sb3" else {"tables": [{}, {"players": 3}]}
    budget = {"games": 16, "rollout": 4, "minibatch": 16, "steps": 256}
    train(TrainSettings(algo=algo, rules=RULES, **network, **scoring, **others, **budget), path)
    keep(path, "settings.toml", "checkpoint.safetensors", "model.safetensors")
    return contents.of_model(path)


def checkpoint_2_run(path):
    """Its checkpoint knows the model that it trains against."""
    shutil.copy(SAMPLES / "exported.safetensors", ".")
    budget = {"games": 16, "rollout": 4, "minibatch": 16, "steps": 256, "width": 2, "depth": 1}
    train(TrainSettings(rules=RULES, opponents="exported.safetensors", **budget, **SCORING), path)
    keep(path, "settings.toml", "checkpoint.safetensors", "model.safetensors")


def exported(path):
    from sb3_contrib import MaskablePPO

    from durak_env import DurakVecEnv

    games = DurakVecEnv(4, rules=RULES, opponents="greedy-v1")
    ppo = MaskablePPO("MlpPolicy", games, n_steps=16, policy_kwargs={"net_arch": [4]}, seed=0)
    export_sb3(ppo.learn(64), path, RULES)
    return contents.of_model(path)


def network_run(path):
    """Its network is beside the samples, since a later change to a test's own would not resume."""
    shutil.copy(SAMPLES / "network.py", ".")
    network = {"network": "network.py:Network", "network_settings": {"units": 2}, "history": 1}
    scoring = {"eval_against": "random-v1", "eval_games": 2, "curve_games": 2, "curve_points": 1}
    budget = {"games": 16, "rollout": 4, "minibatch": 16, "steps": 256}
    settings = TrainSettings(algo="selfplay", rules=RULES, **network, **scoring, **budget)
    train(settings, path, starts=[played(RULES, seed, moves=2) for seed in range(3)])
    kept = "settings.toml", "checkpoint.safetensors", "figures.jsonl", "starts.jsonl.gz"
    keep(path, *kept, "model.safetensors", "model.onnx")
    return contents.of_evaluator(durak_agents.load(path).evaluator)


def exported_onnx(path):
    export_onnx(SAMPLES / "selfplay-run", path)
    return contents.of_model(path)


def lessons(path):
    write_records(path, [Record(played(RULES, seed), ["a", "b"]) for seed in range(8)])


def algorithm_run(path):
    """Short periods and small memories, so that its checkpoint holds all that it ever keeps."""
    algo, budget = path.name.removesuffix("-run"), {"games": 16, "rollout": 4, "minibatch": 16}
    own = {
        "mmd": budget,
        "rnad": budget | {"algo_settings": {"period": 200}},
        "nfsp": budget | {"replay": 32, "algo_settings": {"reservoir": 16, "anticipation": 0.5}},
        "psro": budget | {"algo_settings": {"period": 64, "match": 8}},
        "escher": budget | {"algo_settings": {"reservoir": 16}},
        "dmc": budget | {"rules": TEAMS, "network": None, "width": 2, "depth": 1},
        "imitate": {"records": LESSONS, "minibatch": 4, "algo_settings": {"held_out": 0.5}},
        "lookahead": budget | {"replay": 64},
    }[algo]
    for name in ("bare.py", LESSONS):
        shutil.copy(SAMPLES / name, ".")
    shared = {"algo": algo, "rules": RULES, "network": "bare.py:Network", "steps": 256}
    with mock.patch("durak_experiments.training.run.Run._attempt"):
        train(TrainSettings(**shared | own | SCORING), path)
    keep(path, "settings.toml", "checkpoint.safetensors", "model.safetensors")
    return contents.of_player(contents.player(path))


def card_model(path):
    """Without its checkpoint, which would take 750 kB."""
    network = {"network_settings": {"width": 16, "depth": 1}}
    budget = {"games": 16, "rollout": 4, "minibatch": 16, "replay": 64, "steps": 128}
    tables = [{}, {"players": 4, "teams": True, "hand_size": 2}]
    settings = TrainSettings(
        algo="lookahead", rules=RULES, tables=tables, **network | budget | SCORING
    )
    shutil.copy(train(settings, "run").folder / "model.safetensors", path)
    return contents.of_player(contents.player(path))


def study_run(path):
    """Of its run folders, it keeps only what resuming the first of them needs."""
    shutil.copy(SAMPLES / "bare.py", ".")
    first = path / study(SAMPLES / "study.toml", path).runs[0]["folder"]
    keep(path, ".study", "runs", "results.json")
    keep(first, "settings.toml", "checkpoint.safetensors", "model.safetensors", "snapshots")
    for folder in set(path.glob("runs/*/*/seed-?")) - {first}:
        shutil.rmtree(folder)


def agents_study(path):
    study(SAMPLES / "agents-study.toml", path)
    keep(path, ".study", "runs", "results.json")


def crossplay_run(path):
    """Its records are of games in teams."""
    flags = ["--games", 4, "--deck", 12, "--hand-size", 2, "--reference", "greedy-v1"]
    places = ["--out", path, "--records", path / "games.jsonl", "--purpose", "training"]
    main(["crossplay", "random-v1", "greedy-v1", *map(str, flags + places)])
    keep(path, "command.json", "plan.json", "chunks.log", "games.jsonl", "results.json")
    return [contents.of_game(record.game) for record in read_records(path / "games.jsonl")]


def team_starts(path):
    write_records(path, [Record(played(TEAMS, n, moves=3), [""] * 4) for n in range(2)])


def partner_run(path):
    """An evaluation with a partner, from given starts."""
    shutil.copy(SAMPLES / "team-starts.jsonl", ".")
    flags = ["--partner", "random-v1", "--starts", "team-starts.jsonl", "--games", "8"]
    rules = ["--players", "4", "--teams", "--deck", "12", "--hand-size", "2"]
    main(["eval", "expert-v1", "greedy-v1", *flags, *rules, "--out", str(path)])
    keep(path, "command.json", "plan.json", "chunks.log", "results.json")


def token_arrays(path):
    records = read_records(SAMPLES / "crossplay-run" / "games.jsonl")
    export_arrays(path, list(records)[:2], tokens=6)


def search_result(path):
    path.write_text(json.dumps(contents.searched().to_dict()) + "\n")


def keep(folder, *names):
    for path in folder.iterdir():
        if path.name not in names:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


WRITERS = {
    "game.json": game,
    "games.jsonl": records,
    "games.jsonl.gz": records,
    "arrays.npz": arrays,
    "transcript.jsonl": transcript,
    "tournament-run": tournament_run,
    "tournament-run-2": tournament_run_2,
    "bot-run-3": bot_run,
    "text-run": text_run,
    "exported.safetensors": exported,
    "sb3-run": training_run,
    "selfplay-run": training_run,
    "checkpoint-2-run": checkpoint_2_run,
    "network-run": network_run,
    "selfplay.onnx": exported_onnx,
    LESSONS: lessons,
    **dict.fromkeys(ALGORITHMS, algorithm_run),
    "cards.safetensors": card_model,
    "study-run": study_run,
    "study-run-2": study_run,
    "agents-study": agents_study,
    "crossplay-run": crossplay_run,
    "team-starts.jsonl": team_starts,
    "partner-run": partner_run,
    "tokens.npz": token_arrays,
    "search-exploiter.json": search_result,
    "pickles-0.3.gz": pickles.write,
}


@pytest.mark.parametrize("name", [name for name in WRITERS if not (SAMPLES / name).exists()])
def test_a_missing_sample_is_written(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # With relative paths, no sample holds one of this machine.
    if (content := WRITERS[name](Path(name))) is not None:
        (SAMPLES / "expected" / f"{name}.json").write_text(json.dumps(content) + "\n")
    assert shutil.move(name, SAMPLES / name).exists()
