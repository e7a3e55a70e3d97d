import shutil

import numpy as np
import pytest
from matplotlib.axes import Axes

from durak_agents.networks.inputs.encoder import Encoder
from durak_agents.networks.pretrained import pretrained
from durak_env import DurakError, Game, GameBatch, ModelError, Positions, Rules, TrainingError
from durak_experiments import evaluate, train
from durak_experiments.cli.main import main
from durak_experiments.records import Record, write_records
from tests.experiments.training.runs import both, tiny, weights

TEAMS = Rules(players=4, teams=True)
HANDS = [["7H 9D AS QC", "8H 6C KD JS"], ["6H 10D KS", "JH 7C 9S AD"]]


def endgames(rules=None):
    return [Game.from_position(rules, hands=hands, trump="S") for hands in HANDS]


@both
@pytest.mark.parametrize("opponents", [None, ["random"]])
def test_every_game_begins_from_the_starts_also_after_resuming(tmp_path, algo, opponents):
    talons = []

    def noting(before, after, result):
        talons.extend(before["talon_size"])
        return result

    settings = {"opponents": opponents, "reward": noting}
    train(tiny(algo, **settings), tmp_path, starts=Positions.of(endgames()))
    talons.append("resumed")
    train(tiny(algo, steps=768, starts=endgames(), **settings), tmp_path, resume=True)
    assert set(talons) == {0, "resumed"} and talons[-1] == 0


def test_a_run_resumes_from_its_own_copy_and_refuses_other_starts(tmp_path):
    train(tiny(), tmp_path / "a", starts=endgames())
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert main(["train", "--resume", str(tmp_path / "a"), "--steps", "768"]) == 0
    train(tiny(steps=768), tmp_path / "b", resume=True, starts=endgames())
    assert np.array_equal(weights(tmp_path / "a"), weights(tmp_path / "b"))
    with pytest.raises(TrainingError, match="other starts"):
        train(out=tmp_path / "a", resume=True, starts=endgames()[:1])
    with pytest.raises(TrainingError, match="starts True, now False"):
        train(tiny(steps=768), tmp_path / "a", resume=True)
    (tmp_path / "a" / "starts.jsonl.gz").unlink()
    with pytest.raises(TrainingError, match=r"lost its starts\.jsonl\.gz"):
        train(out=tmp_path / "a", resume=True)


def test_a_record_file_gives_the_starts_and_their_rules(tmp_path, capsys):
    file, run = tmp_path / "endgames.jsonl", tmp_path / "run"
    games = endgames(Rules(variant="perevodnoy"))
    flags = "--algo selfplay --games 32 --steps 1 --eval-games 2 --curve-games 2 --width 8"
    write_records(file, [Record(game, ["", ""]) for game in games])
    assert main(["train", *flags.split(), "--starts", str(file), "--out", str(run)]) == 0
    assert "perevodnoy" in capsys.readouterr().out
    file.unlink()
    assert main(["train", "--resume", str(run), "--steps", "1000"]) == 0


def test_finished_games_are_taken_as_their_talons_run_down(tmp_path):
    def noting(before, after, result):
        talons.update(before["talon_size"].tolist())
        return result

    games, talons = Positions.deal(Rules(), 20, seed=0), set()
    games.play_out("greedy", seed=0)
    write_records(tmp_path / "games.jsonl", [Record(games.game(i), ["", ""]) for i in range(20)])
    train(tiny(starts=tmp_path / "games.jsonl", starts_talon=4, reward=noting), tmp_path / "run")
    assert max(talons) == 4


@pytest.mark.parametrize(
    ("changes", "starts", "words"),
    [
        ({}, [], "at least one"),
        ({"starts_talon": 4}, None, "needs a record file"),
        ({}, "missing.jsonl", "cannot read"),
        ({"rules": Rules(variant="perevodnoy")}, endgames(), "played by"),
        ({"tables": [{}, {"players": 3}]}, endgames(), "leave out the tables"),
    ],
)
def test_bad_starts_leave_no_folder(tmp_path, changes, starts, words):
    with pytest.raises(DurakError, match=words):
        train(tiny(**changes), tmp_path / "run", starts=starts)
    assert not (tmp_path / "run").exists()


def test_teams_learn_and_half_is_an_even_match(tmp_path, monkeypatch):
    lines = []
    monkeypatch.setattr(Axes, "axhline", lambda axes, height, **style: lines.append(height))
    sizes = {"games": 256, "rollout": 16, "minibatch": 512, "width": 32, "steps": 80_000}
    result = train(tiny(rules=TEAMS, eval_games=400, **sizes), tmp_path)
    assert set(lines) == {0.5} and result.scores["random"].interval[0] > 0.75
    with pytest.raises(ModelError, match="teams=True, not teams=False"):
        evaluate(tmp_path, "random", Rules(players=4), games=4)


def test_teams_are_one_of_several_tables(tmp_path):
    train(tiny(tables=[{"players": 4, "teams": False}, {"players": 4, "teams": True}]), tmp_path)
    assert evaluate(tmp_path, "random", TEAMS, games=4).games == 4
    assert train(out=tmp_path, resume=True).steps == 512


def test_our_network_can_tell_a_partner_unless_it_never_met_one():
    step = GameBatch(TEAMS, 4, seed=0).reset()
    encoders = Encoder(TEAMS), Encoder(Rules(players=4)), pretrained("net-v2").encoder(TEAMS)
    teams, alone, released = (e.encode(*step[:2]).positions for e in encoders)
    assert ((teams != alone).sum(axis=1) == 1).all() and np.array_equal(released, alone)
