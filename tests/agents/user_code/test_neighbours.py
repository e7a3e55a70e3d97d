import sys

import pytest

from durak_agents import load
from durak_env import AgentError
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


def picking(folder, module, pick, is_late):
    folder.mkdir()
    (folder / f"{module}.py").write_text(f"PICK = {pick}")
    line = f"import {module}"
    top, inside = ("", line) if is_late else (line, "")
    (folder / "bot.py").write_text(
        f"{top}\nclass Bot:\n    def act(self, view):\n        {inside}\n"
        f"        return {module}.PICK\n"
    )
    return f"{folder}/bot.py:Bot"


@pytest.mark.parametrize("first_is_late", [False, True])
def test_an_import_inside_a_function_never_gets_another_folders_module(
    tmp_path, monkeypatch, first_is_late
):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    module = f"twin_late_{first_is_late}"
    first = load(picking(tmp_path / "first", module, 1, first_is_late))
    with pytest.raises(AgentError, match=f"imports {module} inside a function"):
        load(picking(tmp_path / "late", module, 2, True))
    early = load(picking(tmp_path / "early", module, 3, False))
    assert (first.act(None), early.act(None)) == (1, 3)
