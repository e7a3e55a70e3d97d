"""Nothing learns from the deals that scores are taken on."""

import pytest

from durak_env import Game, Positions, Rules, preset
from durak_experiments import TrainSettings, evaluate, train
from durak_experiments.cli.main import main
from durak_experiments.records import Record, RecordError, read_records, read_starts, to_arrays
from durak_experiments.records.held_out import require_training_deals


@pytest.fixture(params=["evaluation", "validation"])
def scored(request, tmp_path):
    path = tmp_path / "scored.jsonl"
    evaluate("greedy", "random", games=4, seed=123_456, purpose=request.param, records=path)
    return path


@pytest.mark.parametrize(
    "command",
    [
        "train --algo imitate --records {} --steps 1",
        "train --algo selfplay --starts {} --starts-talon 4 --steps 1",
        "train --algo mmd --starts {} --starts-talon 4 --steps 1",
        "records export {}",
    ],
)
def test_a_command_refuses_their_records_and_writes_nothing(scored, capsys, command):
    out = scored.with_name("out")
    assert main([*(word.format(scored) for word in command.split()), f"--out={out}"]) != 0
    assert "--purpose training" in capsys.readouterr().err
    assert not out.exists()


def test_they_are_exported_and_evaluated_from_when_nothing_learns(scored):
    assert (
        main(["records", "export", str(scored), f"--out={scored}.npz", "--not-for-training"]) == 0
    )
    assert len(read_starts(scored, 4)) == 4


def test_games_that_have_lost_their_record_are_known_by_their_decks(tmp_path):
    evaluate("greedy", "random", games=4, seed=7, records=(path := tmp_path / "games.jsonl"))
    games = [record.game.rewound(9) for record in read_records(path)]
    for starts in (read_starts(path, 4)[2:], [Game(seed=7), games[-1]]):
        with pytest.raises(RecordError, match="evaluation deals in the starts"):
            train(TrainSettings(algo="selfplay", steps=1), tmp_path / "run", starts=starts)
    with pytest.raises(RecordError, match="for_training=False"):
        to_arrays([Record(games[0], ["a", "b"])])


@pytest.mark.parametrize("rules", [Rules(), Rules(deck=20), preset("tiny")])
def test_training_deals_pass_even_in_a_game_with_few_deals(rules):
    deals = Positions.deal(rules, 5000, seed=0)
    require_training_deals(deals, "the starts")
    assert (Positions.from_decks(rules, deals.decks).decks == deals.decks).all()
