import tomllib
from pathlib import Path

import pytest
import tomli_w

from durak_agents.loading.builtin import NEWEST
from durak_env import DurakError, Rules
from durak_experiments import TrainSettings
from durak_experiments.config_file import read_config
from durak_experiments.training.settings import completed, games_by_rules, overlay

CONFIGS = Path(__file__).parents[3] / "experiments" / "configs"
CLEAN = 'algo = "selfplay"\nsteps = 5000\n\n[rules]\nmax_attacks = "none"\ndraws = false\n'


def test_settings_survive_toml():
    settings = TrainSettings(
        algo="selfplay",
        rules=Rules(max_attacks=None, throwers="none", trump="H"),
        tables=[{"players": 3, "share": 2}, {"trump": None}],
        minutes=1.5,
        features="mine.py:f",
    )
    assert TrainSettings.from_dict(tomllib.loads(tomli_w.dumps(settings.to_dict()))) == settings
    assert [games for _, games in games_by_rules(settings)] == [171, 85]


def test_later_layers_win_and_a_new_budget_replaces_the_old():
    merged = overlay(
        [{"steps": 5, "rules": {"players": 3, "deck": 24}}, {"minutes": 1, "deck": 52}]
    )
    settings = TrainSettings.from_dict(merged)
    assert (settings.steps, settings.minutes) == (None, 1)
    assert settings.rules == Rules(players=3, deck=52)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"learnig_rate": 1}, "did you mean 'learning_rate'"),
        ({"steps": 0}, "steps must be"),
        ({"steps": "many"}, "steps must be"),
        ({"minutes": float("nan")}, "minutes must be"),
        ({"games": True}, "games must be"),
        ({"games": 60000, "rollout": 4000}, "at most"),
        ({"algo": "dqn"}, "selfplay, lookahead"),
        ({"version": 2}, "upgrade"),
        ({"rules": {"steps": 5}}, "above the"),
        ({"rules": {"players": 3}, "players": 4}, "twice"),
        ({"rules": 3}, "table"),
        ({"opponents": [3]}, "name or a path"),
        ({"network": "flat", "tables": [{"deck": 24}]}, "one deck"),
    ],
)
def test_a_wrong_setting_is_named(table, words):
    with pytest.raises(DurakError, match=words):
        TrainSettings.from_dict(table)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.upper().encode(),
        CLEAN.replace("false", "False").replace('"none"', "None").encode(),
        CLEAN.replace("max_attacks", "max-attacks").replace("5000", "5e3").encode(),
        CLEAN.replace('"selfplay"', "\u201cselfplay\u201d").encode(),
    ],
)
def test_a_config_as_people_save_it_reads_like_a_clean_one(tmp_path, data):
    (tmp_path / "run.toml").write_bytes(data)
    expected = TrainSettings(
        algo="selfplay", steps=5000, rules=Rules(max_attacks=None, draws=False)
    )
    assert TrainSettings.from_dict(read_config(tmp_path / "run.toml")) == expected


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"My run\nsteps = 5", "line 1"),
        (b"steps = 5\nSTEPS = 6", "twice"),
        (b"\n# \xe9\xe9", "line 2.*UTF-8"),
        (b"#" * 1_000_001, "larger"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
    ],
    ids=["title", "twice", "encoding", "size", "nesting"],
)
def test_an_unreadable_config_gets_a_message(tmp_path, data, words):
    (tmp_path / "run.toml").write_bytes(data)
    with pytest.raises(DurakError, match=words):
        read_config(tmp_path / "run.toml")


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.toml")), ids=lambda path: path.name)
def test_a_shipped_config_is_valid_and_has_a_budget(path):
    settings = TrainSettings.from_dict(read_config(path) | {"init": None})
    assert settings.minutes or settings.steps > 10**7


@pytest.mark.parametrize(
    ("given", "network", "shape"),
    [
        ({}, "cards", {"depth": 3}),
        ({"network_settings": {"width": 48}}, "cards", {"depth": 3, "width": 48}),
        ({"network": "cards"}, "cards", {}),
        ({"algo": "lookahead"}, "cards", {}),
        ({"algo": "mmd"}, None, {}),
        ({"network": "flat"}, None, {}),
        ({"width": 128}, None, {}),
        ({"history": 2}, None, {}),
        ({"features": "mine.py:f"}, None, {}),
        ({"init": "net-v2"}, None, {}),
    ],
)
def test_the_default_network_gives_way_to_settings_of_the_flat_one(given, network, shape):
    settings = completed(TrainSettings(**given))
    assert (settings.network, dict(settings.network_settings or {})) == (network, shape)


def test_saved_settings_keep_their_agents_when_newer_versions_come(monkeypatch):
    opponents = ["Net", "ismcts:iterations=5", "runs/net", "bot.py:Bot"]
    with monkeypatch.context() as earlier_release:
        earlier_release.setitem(NEWEST, "net", "net-v1")
        saved = TrainSettings(opponents=opponents, init="net").to_dict()
    settings = TrainSettings.from_dict(saved)
    assert settings.opponents == ("net-v1", "ismcts-v1:iterations=5", "runs/net", "bot.py:Bot")
    assert settings.init == "net-v1"
    assert TrainSettings(init="expert").init == "expert"  # not a network, so a folder
