import io
import re
import sys

import numpy as np
import pytest

from durak_env import Rules, SettingError
from durak_env.drawing import to_image
from durak_experiments.cli.main import main
from durak_experiments.records import write_records
from durak_experiments.table import gif, replay, write_gif
from durak_experiments.table.move_log import log_of
from tests.experiments.table.games import recorded

SMALL = Rules(deck=12, hand_size=3)


@pytest.mark.parametrize("seed", range(5))
def test_the_log_accounts_for_every_card_of_every_bout(seed):
    rules = Rules(players=3, variant="perevodnoy", show_trump=True)
    game = recorded(rules, seed, agent="random").game
    endings = [(n, entry.ending) for n, entry in enumerate(log_of(game), 1) if entry.ending]
    assert len(endings) == game.bouts
    for moves, ending in endings:
        before, after = game.rewound(moves - 1), game.rewound(moves)
        cards = {card for pair in ending.table for card in pair if card}
        if ending.taken:
            assert cards <= set(after.hands[ending.defender])
        else:
            assert cards == set(after.discards) - set(before.discards)


def test_a_replay_steps_on_and_back_and_jumps(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n\nb\n20\n9999\nq\n"))
    replay(recorded(), seat=1)
    shown = capsys.readouterr().out
    assert re.findall(r"Move (\d+) of", shown) == ["1", "2", "1", "20"]
    assert "The moves run from 0" in shown and "??" in shown


def test_without_input_the_whole_game_is_printed_and_names_stay_text(monkeypatch, capsys, tmp_path):
    records = [recorded(), recorded(SMALL, names=["\x1b[2JAS\nx", "bot"])]
    write_records(tmp_path / "games.jsonl", records)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    assert main(["replay", str(tmp_path / "games.jsonl"), "--game", "2"]) == 0
    shown = capsys.readouterr().out
    assert shown.count("\nMove ") == len(records[1].game.history)
    assert "[2JAS x" in shown and "\x1b" not in shown and "??" not in shown


def test_a_gif_has_a_frame_for_each_move(tmp_path):
    image = pytest.importorskip("PIL.Image")
    record, paths = recorded(SMALL), [str(tmp_path / name) for name in ("a.jsonl", "a.gif")]
    write_records(paths[0], [record])
    assert main(["replay", paths[0], "--gif", paths[1], "--seat", "1", "--pace", "0.5"]) == 0
    with image.open(paths[1]) as animation:
        assert animation.n_frames == len(record.game.history) + 1
        animation.seek(3)
        assert animation.info["duration"] == 500
        drawn = np.array(to_image(record.game.rewound(3).view(1), record.agents), int)
        assert np.abs(drawn - animation.convert("RGB")).mean() < 3


def test_a_gif_that_cannot_be_written_leaves_no_file(tmp_path, monkeypatch):
    with pytest.raises(SettingError, match="end its name in"):
        write_gif(recorded(), tmp_path / "game.jsonl")
    with pytest.raises(SettingError, match="seat must be"):
        write_gif(recorded(), tmp_path / "game.gif", seat=2)
    monkeypatch.setattr(gif, "MAX_MOVES", 10)
    with pytest.raises(SettingError, match="the limit is 10"):
        write_gif(recorded(), tmp_path / "game.gif")
    assert not list(tmp_path.iterdir())
