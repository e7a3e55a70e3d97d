"""Evaluations that begin from given positions."""

import json

import pytest

from durak_env import Game, PositionError, Positions, Rules, SettingError
from durak_experiments import evaluate
from durak_experiments.cli.main import main
from durak_experiments.records import Record, RecordError, read_records, read_starts, write_records


@pytest.fixture
def played(tmp_path):
    evaluate("greedy", "expert", games=10, records=tmp_path / "played.jsonl", purpose="training")
    return tmp_path / "played.jsonl"


def test_each_start_is_played_from_every_seat_with_any_number_of_workers(tmp_path):
    won = Game.from_position(hands=["AS KS", "6H 7H"], trump="S")
    result = evaluate("greedy", "random", games=8, starts=[won], records=tmp_path / "games.jsonl")
    assert (result.wins, result.losses, result.starts) == (4, 4, 1)
    assert {r.game.rewound().hands for r in read_records(tmp_path / "games.jsonl")} == {won.hands}

    starts = Positions.deal(slots=9, seed=3)
    alone, shared = (
        evaluate("expert", "random", games=40, starts=starts, workers=n) for n in (1, 2)
    )
    assert alone == shared


def test_a_record_file_gives_its_endgames(played, capsys):
    starts = read_starts(played, talon=0)
    for i in range(len(starts)):
        game = starts.game(i)
        assert game.talon_size == 0 < game.rewound(game.moves_made - 1).talon_size
    command = ["eval", "expert", "greedy", "--games", "20", "--json", "--starts", str(played)]
    assert main([*command, "--starts-talon", "0"]) == 0
    assert (
        json.loads(capsys.readouterr().out)["score"]
        == evaluate("expert", "greedy", games=20, starts=starts).score
    )
    assert main(command) == 2 and "game 1 is over" in capsys.readouterr().err


def test_the_command_takes_its_rules_from_the_starts(tmp_path, capsys):
    rules, path = Rules(players=3, deck=24), tmp_path / "starts.jsonl"
    write_records(path, [Record(Game(rules, 0), ["a"] * 3)])
    command = ["eval", "expert", "greedy", "--games", "3", "--json", "--starts", str(path)]
    for line in (
        [*command, "--out", str(tmp_path / "run")],
        ["eval", "--json", "--resume", str(tmp_path / "run")],
    ):
        assert main(line) == 0
        assert json.loads(capsys.readouterr().out)["rules"] == rules.to_dict()
    assert main([*command, "--deck", "36"]) == 2 and "deck=24" in capsys.readouterr().err


def test_mixed_or_missing_starts_are_refused(tmp_path):
    games = [Game(seed=0), Game(Rules(players=3), 0)]
    write_records(tmp_path / "mixed.jsonl", [Record(g, ["a"] * g.rules.players) for g in games])
    with pytest.raises(RecordError, match="share their rules"):
        read_starts(tmp_path / "mixed.jsonl")
    with pytest.raises(RecordError, match="no game to start from"):
        read_starts(tmp_path / "mixed.jsonl", talon=0)
    with pytest.raises(PositionError, match="players=3"):
        evaluate("greedy", "greedy", starts=games[1:])


def test_a_run_resumes_only_from_the_same_starts(tmp_path):
    def run(seed, **options):
        return evaluate(
            "greedy", "random", games=4, starts=[Game(seed=seed)], out=tmp_path, **options
        )

    assert run(0) == run(0, resume=True)
    with pytest.raises(SettingError, match="begun with starts"):
        run(1, resume=True)
