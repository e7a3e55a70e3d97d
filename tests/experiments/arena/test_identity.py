"""A run is resumed only by the players that began it."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from durak_agents import load
from durak_env import AgentError, SettingError
from durak_experiments import evaluate, sprt, tournament
from durak_experiments.arena.playing.referee import Referee
from tests.agents.external.programs import program
from tests.experiments.arena import bots
from tests.formats.contents import RULES, SAMPLES

BOT = """
from pathlib import Path
class Bot:
    def __init__(self, weights=None, log=None, notes=None):
        for path, mode in ((log, "w"), (notes, "a")):
            if path:
                with open(path, mode) as file:
                    print(id(self), file=file)
    def act(self, view):
        hidden = Path("hidden")
        return view.legal_moves()[int(hidden.read_text()) if hidden.exists() else 0]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("bot.py").write_text(BOT)


def begin(agent, **options):
    return evaluate(agent, "greedy", RULES, games=16, seed=0, out="run", **options)


def resume(agent, **options):
    return begin(agent, resume=True, **options)


def assert_refused(agent, says):
    before = {path: path.read_bytes() for path in Path("run").glob("[!.]*")}
    with pytest.raises(SettingError, match=says):
        resume(agent)
    assert {path: path.read_bytes() for path in Path("run").glob("[!.]*")} == before


class Keeps(bots.First):
    def __init__(self, part=None, seed=None):
        self._part, self.seed, self.moves = part, seed, 0

    def reset(self, seed):
        self.seed = seed

    def act(self, view):
        self.moves += 1
        return super().act(view)


def test_a_loaded_agent_is_known_by_its_settings():
    first = begin(load("ismcts:iterations=5"))
    assert first.agents[0]["id"] == "ismcts-v1:iterations=5"
    assert_refused(load("ismcts"), "was ismcts-v1:iterations=5 and is now ismcts-v1;")
    assert resume(load("ismcts", iterations=5)) == first


@pytest.mark.parametrize("given", [str, load], ids=["name", "object"])
def test_a_model_is_known_by_its_weights(given):
    shutil.copytree(SAMPLES / "sb3-run", "mine")
    first = begin(given("mine"))
    assert resume(given("mine")).to_dict() == first.to_dict()
    shutil.copy(SAMPLES / "exported.safetensors", "mine/model.safetensors")
    assert_refused(given("mine"), "other content in mine")


def test_a_loaded_model_is_known_by_the_weights_that_it_read():
    shutil.copytree(SAMPLES / "sb3-run", "mine")
    agent = load("mine")
    shutil.copy(SAMPLES / "exported.safetensors", "mine/model.safetensors")
    first = begin(agent)
    assert resume(agent) == first
    assert_refused(load("mine"), "other content in mine")


@pytest.mark.parametrize(
    "agent",
    [
        lambda: "bot.py:Bot:weights=w.bin",
        lambda: load("bot.py:Bot", weights=Path("w.bin")),
        lambda: Keeps("w.bin"),
        lambda: program("none", "--weights=w.bin"),
    ],
    ids=["name", "loaded", "object", "program"],
)
def test_a_file_that_a_setting_names_counts(agent):
    Path("w.bin").write_text("1")
    begin(agent())
    Path("w.bin").write_text("12")
    assert_refused(agent(), "other content in w.bin")
    Path("w.bin").unlink()
    assert_refused(agent(), "has lost w.bin")


def test_a_run_folder_in_a_setting_of_a_built_in_agent_counts(monkeypatch):
    kind = type(load("greedy"))
    monkeypatch.setattr(kind, "__init__", lambda self, model=None: None)
    shutil.copytree(SAMPLES / "sb3-run", "mine")
    of_model, of_built_in = evaluate("mine", "greedy:model=mine", RULES, games=2).agents
    assert of_built_in["sha256"] == of_model["sha256"] is not None
    begin("greedy:model=mine")
    shutil.copy(SAMPLES / "exported.safetensors", "mine/model.safetensors")
    assert_refused("greedy:model=mine", "other content in mine")


@pytest.mark.parametrize("edited", ["__init__.py", "player.py", "parts/deep.py"])
def test_a_bot_in_a_package_is_known_by_the_modules_that_it_imports(edited, monkeypatch):
    package = Path(f"pack_{Path(edited).stem}")
    (package / "parts").mkdir(parents=True)
    (package / "__init__.py").write_text("from .player import Bot\n")
    (package / "player.py").write_text(f"from {package}.parts import deep\n{BOT}")
    (package / "parts/deep.py").write_text("")
    first = begin(f"{package}:Bot")
    assert first.agents[0]["sha256"]
    (package / "train.py").write_text("# It is not imported.")
    assert resume(f"{package}:Bot") == first
    with (package / edited).open("a") as file:
        file.write("# edited")
    assert_refused(f"{package}:Bot", f"other content in {package}:Bot")


@pytest.mark.parametrize(
    "settings", ["log=moves.txt", "notes=new.txt", "notes=old.log", "notes=log.txt"]
)
def test_a_bots_log_does_not_count(settings):
    for name in ("moves.txt", "old.log", "log.txt"):
        Path(name).write_text("from an earlier run")
    first = begin(f"bot.py:Bot:{settings}")
    assert resume(f"bot.py:Bot:{settings}").to_dict() == first.to_dict()


def test_a_programs_log_does_not_count():
    first = begin(program("spy", "heard"))
    assert Path("heard").read_text()
    assert resume(program("spy", "heard")).to_dict() == first.to_dict()


def test_a_text_that_has_grown_counts_unless_it_is_named_as_a_log():
    Path("book.txt").write_text("an opening")
    begin("bot.py:Bot:weights=book.txt")
    Path("book.txt").write_text("an opening, and another")
    assert_refused("bot.py:Bot:weights=book.txt", "has more in book.txt.*--trust-agents")


def linear(bias):
    import torch

    layer = torch.nn.Linear(1, 1)
    torch.nn.init.zeros_(layer.weight)
    torch.nn.init.constant_(layer.bias, bias)
    return layer


@pytest.mark.parametrize(
    "part",
    [
        lambda x: x,
        lambda x: {"a": [float("nan"), {x, "b"}]},
        lambda x: np.full(5000, x),
        lambda x: load("ismcts", iterations=x),
        lambda x: [lambda: 1, lambda: 2][x - 1],
        linear,
    ],
    ids=["number", "table", "array", "agent", "function", "torch"],
)
def test_an_object_is_known_by_the_arguments_that_it_keeps(part):
    agent = Keeps(part(1))
    first = begin(agent)
    assert resume(agent) == resume(Keeps(part(1))) == first
    assert_refused(Keeps(part(2)), "had the setting part")


def test_an_object_given_to_a_built_in_agent_counts_as_it_is_when_the_run_begins(monkeypatch):
    monkeypatch.setattr(type(load("greedy")), "__init__", lambda self, model=None: None)
    weights = np.zeros(3)
    agent = load("greedy", model=Keeps(weights))
    assert begin(agent).agents[0]["id"] == "greedy-v1:model=<Keeps>"
    weights[0] = 1
    assert_refused(agent, "had the setting model")


def test_an_object_may_say_what_it_is():
    class Says(Keeps):
        def identity(self):
            return self.said

    agent = Says(1)
    agent.said = {"weights": "abc"}
    first = begin(agent)
    agent._part = 2
    assert resume(agent) == first
    agent.said = {"weights": "abd"}
    assert_refused(agent, "weights 'abc', now 'abd'")
    agent.said = None
    with pytest.raises(AgentError, match=r"Says.identity\(\) failed.*must return a dict"):
        resume(agent)


def test_a_class_in_a_script_is_known_by_its_own_code_in_every_process():
    script = """
from durak_experiments import evaluate
class Bot:
    def act(self, view):
        return view.legal_moves()[0 if view.trump in {{"S", "H", "D", "C"}} else {}]
evaluate(Bot(), "greedy", games=2, out="run"{})
"""

    def run(*parts):
        Path("script.py").write_text("\n" * len(parts[1]) + script.format(*parts))
        return subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stderr

    assert "Error" not in run(0, "") + run(0, ", resume=True")
    assert "Bot has other code" in run(-1, ", resume=True")


def test_a_change_that_no_checksum_shows_is_found_by_playing_again():
    first = begin("bot.py:Bot")
    Path("hidden").write_text("-1")
    assert_refused("bot.py:Bot", "played again.*by the clock.*--trust-agents")
    assert resume("bot.py:Bot", trust_agents=True) == first


def test_trusting_a_changed_agent_gets_a_warning():
    begin("bot.py:Bot")
    Path("bot.py").write_text(BOT + "# a remark")
    with pytest.warns(UserWarning, match="other content in bot.py:Bot; the result counts both"):
        resume("bot.py:Bot", trust_agents=True)


def test_only_each_agents_first_games_are_played_again(monkeypatch):
    agents, options = [bots.First(), "random", "greedy"], {"time_limit": None, "out": "run"}
    first, played, play = tournament(agents, games=24, **options), [], Referee.play
    monkeypatch.setattr(Referee, "play", lambda r, c: played.append(c) or play(r, c))
    assert tournament(agents, games=24, resume=True, **options) == first
    assert [(c.table.members, c.deals.start) for c in played] == [((0, 1), 0), ((0, 2), 0)]


def test_an_agent_that_plays_by_the_clock_resumes(monkeypatch):
    first = begin("ismcts:seconds=0.001")
    monkeypatch.setattr(Referee, "play", None)
    assert resume("ismcts:seconds=0.001") == first


def test_a_bot_with_randomness_of_its_own_resumes_with_a_warning():
    choices = random.Random(0)

    class Unseeded:
        def act(self, view):
            return choices.choice(view.legal_moves())

    first = begin(Unseeded())
    with pytest.warns(UserWarning, match="go differently each time"):
        assert resume(Unseeded()) == first


def test_games_are_played_again_on_workers_too():
    first = sprt("bot.py:Bot:notes=new.txt", "random", out="run")
    options = {"out": "run", "resume": True, "workers": 2}
    assert sprt("bot.py:Bot:notes=new.txt", "random", **options) == first
    assert json.loads(Path("run/plan.json").read_text())["identities"][0]["settings"] == {
        "notes": "new.txt"
    }
