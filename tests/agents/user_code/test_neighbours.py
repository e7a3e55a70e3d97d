import sys

import pytest

from durak_agents import load
from durak_experiments import evaluate

BOT = """
from twin_strategy import PICK
import twin_parts.inner
class Bot:
    picks = PICK, twin_parts.inner.PICK
    def act(self, view):
        return view.legal_moves()[PICK]
"""


@pytest.fixture
def bots(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for folder, pick in [("old", 0), ("new", -1)]:
        (tmp_path / folder / "twin_parts").mkdir(parents=True)
        (tmp_path / folder / "bot.py").write_text(BOT)
        for module in ("twin_strategy.py", "twin_parts/inner.py"):
            (tmp_path / folder / module).write_text(f"PICK = {pick}")
    return [f"{tmp_path / folder / 'bot.py'}:Bot" for folder in ("old", "new")]


def test_two_copies_of_a_bots_folder_each_keep_their_own_modules(bots):
    assert [load(bot).picks for bot in bots] == [(0, 0), (-1, -1)]


def test_a_bots_hash_covers_the_files_that_it_imports(bots):
    old, new = evaluate(*bots, games=2).agents
    assert old["sha256"] != new["sha256"]
