import pytest

from durak_env import Game
from durak_experiments.records import Record, RecordError, read_starts, starts, write_records


def test_too_many_starts_are_refused_before_any_is_replayed(tmp_path, monkeypatch):
    path = tmp_path / "starts.jsonl"
    monkeypatch.setattr(starts, "MAX_STARTS", 5)
    monkeypatch.setattr(starts, "_AT_ONCE", 2)
    games = [Game(seed=seed) for seed in range(5)]
    write_records(path, [Record(game, ["a", "b"]) for game in games])
    read = read_starts(path)
    assert [read.game(i).to_dict() for i in range(len(read))] == [game.to_dict() for game in games]

    path.write_text("no game\n" + path.read_text())
    with pytest.raises(RecordError, match="more games than a file of starts may"):
        read_starts(path)
