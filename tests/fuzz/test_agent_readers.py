"""Agents' names, and what a program answers."""

import json
import shlex
import shutil
import sys
from types import SimpleNamespace

import durak_agents
from durak_agents.external import conversation
from durak_agents.external.bot import ExternalBot, command_in
from durak_env import Game
from tests.formats.contents import SAMPLES
from tests.fuzz.mutations import EXOTIC, changed_bytes, changed_value, fuzz

NAMES = [
    "greedy-v1",
    "ismcts:iterations=10,seconds=0.5",
    "model:temperature=0.5, strict=false",
    "./model:features=none",
    "bot.py:Bot:depth=2",
]


def test_names_with_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLES / "exported.safetensors", "model")
    (tmp_path / "bot.py").write_text(
        "class Bot:\n    def __init__(self, depth): ...\n    def act(self, view): ...\n"
    )

    def read(name):
        assert callable(durak_agents.load(name).act)

    fuzz(read, lambda rng: changed_value(rng.choice(NAMES), rng), 200)


def test_commands_and_time_limits():
    """A program starts only with its first move, so none is run."""

    def make(rng):
        command = f"{shlex.quote(sys.executable)} 'my bot.py' --depth 3"
        return "exec:" + str(changed_value(command, rng)), changed_value(10, rng, EXOTIC)

    def read(given):
        assert ExternalBot(command_in(given[0]), given[1]).name.startswith("exec:")

    fuzz(read, make, 200)


def test_a_programs_answers(monkeypatch):
    view = Game.from_position(hands=["7H 9D", "8H 6C"], trump="S").view(0)
    bot = ExternalBot(shlex.quote(sys.executable))

    def make(rng):
        answers = [{"ready": True}, {"move": "attack 7H", "note": [1]}]
        lines, at = [json.dumps(answer).encode() for answer in answers], rng.randrange(2)
        changed = json.dumps(changed_value(answers[at], rng)).encode()
        lines[at] = rng.choice([changed, changed_bytes(lines[at], rng)])
        return lines

    def read(lines):
        program = SimpleNamespace(exchange=lambda *_: lines.pop(0), end=bool, to_show=0)
        monkeypatch.setattr(conversation, "_Life", lambda *_: program)
        bot.close()
        assert bot.act(view) in view.legal_moves()

    fuzz(read, make, 200)
