import pickle
import subprocess
import sys

import pytest

from durak_agents import Agent, load
from durak_env import AgentError, DurakEnv, DurakError, Game, ModelError, Rules, SettingError

BOT = """
class MyBot:
    def __init__(self, pick=0, label="bot"):
        self.pick, self.label = pick, label

    def reset(self, seed):
        self.seed = seed

    def act(self, view):
        return view.legal_moves()[self.pick]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "my_bot.py").write_text(BOT)
    return tmp_path


@pytest.mark.parametrize("name", ["greedy", "greedy-v1", " Greedy ", "GREEDY-V1"])
def test_a_built_in_name_gives_a_new_agent_that_knows_its_version(name, folder):
    (folder / "greedy").mkdir()
    agent = load(name)
    assert isinstance(agent, Agent)
    assert agent.name == "greedy-v1"
    assert agent is not load(name)


@pytest.mark.parametrize(
    ("name", "error", "cause"),
    [
        ("gredy", AgentError, "did you mean 'greedy'"),
        ("greedy-v99", AgentError, "choose from"),
        ("", AgentError, "choose from"),
        ("x" * 5000, AgentError, "choose from"),
        ("a\0b", SettingError, "cannot be the path"),
        (None, AgentError, "text or a path"),
        ("runs/none", ModelError, "no model at runs/none"),
        ("none.safetensors", ModelError, "no model"),
        ("~nobody-here/run", ModelError, "no model"),
        ("greedy:depth=2", SettingError, "no settings"),
        ("greedy:fast", SettingError, "name=value"),
        ("my_bot.py", AgentError, "my_bot.py:MyBot"),
        ("my_bot.py:", DurakError, "MyBot"),
        ("my_bot.py:Mybot", AgentError, "did you mean 'MyBot'"),
        ("your_bot.py:MyBot", AgentError, "no file your_bot.py"),
        ("no_such_module:MyBot", AgentError, "cannot import no_such_module"),
        ("my_bot.py:MyBot:pik=1", SettingError, "did you mean 'pick'"),
        ("my_bot.py:MyBot:pick=1,pick=2", SettingError, "twice"),
        ("my_bot.py:MyBot:pick=", SettingError, "name=value"),
        ("my_bot.py:MyBot:pick=1,label", SettingError, "name=value"),
    ],
    ids=lambda value: repr(value)[:32] if not isinstance(value, type) else "",
)
def test_a_mistaken_name_gets_its_cause_and_remedy(name, error, cause):
    with pytest.raises(error, match=cause):
        load(name)


@pytest.mark.parametrize("seed", [-1, 1.5, "1"])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(SettingError, match="seed"):
        load("random", seed=seed)


def test_a_users_class_is_made_with_its_settings_and_seed(folder):
    view = Game(Rules(first_attacker=0), 0).view(0)
    agent = load("my_bot.py:MyBot:pick=-1", seed=5)
    assert (agent.act(view), agent.seed) == (view.legal_moves()[-1], 5)
    assert load("my_bot.py:MyBot:pick=-1", pick=2).pick == 2
    assert load(folder / "my_bot.py:MyBot", pick=2).pick == 2


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("3", 3),
        ("0.5", 0.5),
        ("1e-3", 0.001),
        ("True", True),
        ("false", False),
        ("none", None),
        ("a/b:c", "a/b:c"),
    ],
)
def test_settings_in_a_name_are_read_as_values(written, meant):
    label = load(f"my_bot.py:MyBot: pick=1, label = {written} ,").label
    assert (label, type(label)) == (meant, type(meant))


@pytest.mark.parametrize("future", ["", "from __future__ import annotations"])
@pytest.mark.parametrize(
    ("parameter", "written", "meant"),
    [
        ("x: str", "007", "007"),
        ("x: str = ''", "1.10", "1.10"),
        ("x: str", "None", "None"),
        ("x: str", "true", "true"),
        ("x: str = None", "none", None),
        ("x: str | None = ''", "none", None),
        ("x: Optional[str] = ''", "1e3", "1e3"),
        ("x: Optional[str] = ''", "none", None),
        ("x: Path", "007", "007"),
        ("x: Literal['1.1', '1.10']", "1.10", "1.10"),
        ("x: bool | str", "007", "007"),
        ("x: float | str", "3", 3),
        ("x: int", "007", 7),
        ("x", "007", 7),
        ("**x: str", "007", {"x": "007"}),
    ],
)
def test_a_setting_keeps_its_spelling_where_text_is_asked_for(
    folder, future, parameter, written, meant
):
    (folder / "typed.py").write_text(
        f"{future}\nfrom pathlib import Path\nfrom typing import Literal, Optional\n"
        f"class Bot:\n    def __init__(self, {parameter}): self.x = x\n"
        "    def act(self, view): ...\n"
    )
    found = load(f"typed.py:Bot:x={written}").x
    assert (found, type(found)) == (meant, type(meant))


def test_our_own_agents_say_what_they_are_and_a_users_object_is_left_as_it_was_made():
    identity = pickle.loads(pickle.dumps(load("ismcts:seconds=1", iterations=5))).identity()
    assert identity["id"] == "ismcts-v1:iterations=5,seconds=1"
    assert identity["settings"] == {"iterations": 5, "seconds": 1}
    assert vars(load("my_bot.py:MyBot")) == {"pick": 0, "label": "bot"}


@pytest.mark.parametrize(
    "path", ["My Bots/bot one.py", "bot.v2.py", "BOT.PY", "random.py", "bé.py"]
)
def test_a_users_file_may_have_any_name_and_come_from_any_editor(folder, path):
    (folder / path).parent.mkdir(exist_ok=True)
    (folder / path).write_bytes(BOT.replace("\n", "\r\n").encode("utf-8-sig"))
    agent = load(f"{path}:MyBot", pick=3)
    assert pickle.loads(pickle.dumps(agent)).pick == 3


def test_a_users_file_may_import_those_beside_it_and_hold_a_dataclass(folder):
    (folder / "bots").mkdir()
    (folder / "bots/bot_parts.py").write_text(BOT)
    (folder / "bots/whole.py").write_text(
        "from __future__ import annotations\n"
        "import dataclasses, bot_parts\n"
        "@dataclasses.dataclass\n"
        "class Whole(bot_parts.MyBot):\n"
        "    pick: int = 4\n"
    )
    assert load("bots/whole.py:Whole").pick == 4
    assert load("bot_parts:MyBot").pick == 0


def test_an_edited_file_is_read_again(folder):
    assert load("my_bot.py:MyBot").pick == 0
    (folder / "my_bot.py").write_text(BOT.replace("pick=0", "pick=1"))
    assert load("my_bot.py:MyBot").pick == 1


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("class MyBot\n", r"SyntaxError.*line 1"),
        ("\nimport no_such_library\n", r"no_such_library.*my_bot\.py, line 2"),
        ("def MyBot(view): ...\n", "class with act"),
        ("class MyBot: ...\n", "class with act"),
        (BOT.replace("pick=0", "pick"), "cannot create.*pick"),
        (BOT.replace("pick, label\n", "1 / 0\n"), "ZeroDivisionError.*line 4"),
        ("import sys\nsys.exit(0)\n", "SystemExit"),
    ],
    ids=["syntax", "import", "function", "no act", "argument", "constructor", "exit"],
)
def test_a_fault_in_a_users_file_is_told_in_one_line(folder, source, cause):
    (folder / "my_bot.py").write_text(source)
    with pytest.raises(AgentError, match=cause) as raised:
        load("my_bot.py:MyBot")
    assert "\n" not in str(raised.value)


def test_an_environment_with_a_users_bot_can_be_unpickled_in_a_new_process():
    gym = DurakEnv(opponents="my_bot.py:MyBot")
    gym.reset(seed=0)
    stored, action = pickle.dumps(gym), gym.action_masks().argmax()
    gym.step(action)
    go_on = (
        f"import pickle, sys; g = pickle.load(sys.stdin.buffer); g.step({action}); print(g.game)"
    )
    done = subprocess.run([sys.executable, "-c", go_on], input=stored, capture_output=True)
    assert done.stdout.decode().splitlines() == str(gym.game).splitlines(), done.stderr.decode()
