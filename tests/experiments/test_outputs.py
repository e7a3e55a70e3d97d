"""No output takes the place of a user's work."""

import pytest

from durak_env import Game, Rules, SettingError
from durak_experiments import crossplay, table, tournament
from durak_experiments.analysis import analyse
from durak_experiments.cli.main import main
from durak_experiments.records import Record, export_arrays, read_records, write_records

TEAMS = Rules(players=4, teams=True)
WRITERS = {
    "mine.jsonl": lambda record, path: write_records(path, [record]),
    "mine.npz": lambda record, path: export_arrays(path, [record]),
    "mine.gif": table.write_gif,
    "chart.png": lambda record, path: analyse(record, "ismcts:iterations=10").chart(path),
    "map.png": lambda _, path: crossplay(["greedy", "random"], rules=TEAMS, games=4).draw(path),
}


@pytest.fixture(scope="module")
def record():
    game = Game(seed=0)
    game.play(game.legal_moves()[0])
    return Record(game, ["a", "b"])


@pytest.fixture(scope="module")
def league():
    return tournament(["greedy", "random"], games=4)


@pytest.mark.parametrize("name", WRITERS)
def test_a_function_leaves_a_file_that_is_there(tmp_path, record, name):
    (path := tmp_path / name).write_text("my work")
    with pytest.raises(SettingError, match="exists already"):
        WRITERS[name](record, path)
    assert [found.read_text() for found in tmp_path.iterdir()] == ["my work"]


@pytest.mark.parametrize(
    "command",
    [
        "replay game.jsonl --gif mine.gif",
        "analyse game.jsonl --adviser nobody --chart mine.png",
        "crossplay nobody greedy --heat-map mine.png",
    ],
)
def test_a_command_refuses_before_it_works(tmp_path, monkeypatch, capsys, record, command):
    monkeypatch.chdir(tmp_path)
    write_records("game.jsonl", [record])
    (path := tmp_path / command.split()[-1]).write_text("my work")
    assert main(command.split()) != 0
    assert "exists already" in capsys.readouterr().err
    assert path.read_text() == "my work"


@pytest.mark.parametrize("names", [["results.json"], ["report.tex"], [".lock", "settings.toml"]])
def test_a_result_is_not_saved_over_a_file_or_into_another_run(tmp_path, league, names):
    for name in names:
        (tmp_path / name).write_text("my work")
    with pytest.raises(SettingError, match=r"exists already|folder of a run"):
        league.save(tmp_path)
    assert [found.read_text() for found in tmp_path.iterdir()] == ["my work"] * len(names)


def test_the_same_result_can_be_saved_again_and_another_on_request(tmp_path, league, record):
    league.save(tmp_path)
    league.save(tmp_path)
    (tmp_path / "report.md").write_text("old")
    league.save(tmp_path, overwrite=True)
    assert "greedy" in (tmp_path / "report.md").read_text()
    write_records(path := tmp_path / "games.jsonl", [record])
    write_records(path, [record, record], overwrite=True)
    assert len(list(read_records(path))) == 2
