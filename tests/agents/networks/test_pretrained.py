import hashlib
import re
import subprocess
import sys
import tomllib
import warnings
from pathlib import Path

import pytest

from durak_agents import load
from durak_agents.networks.pretrained import WEIGHTS, pretrained
from durak_env import Game, ModelError, Rules
from durak_experiments import TrainSettings, evaluate
from durak_experiments.training.settings import as_begun, completed

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("variant", ["podkidnoy", "perevodnoy"])
@pytest.mark.parametrize("players", range(2, 7))
def test_net_is_seldom_the_durak_at_any_table(players, variant):
    result = evaluate("net", "greedy", Rules(players, variant), games=600, purpose="validation")
    assert result.durak_rate < 0.6 * result.par


@pytest.mark.parametrize(
    "rules",
    [Rules(deck=24), Rules(deck=52), Rules(deck=52, players=8), Rules(players=4, teams=True)],
    ids=str,
)
@pytest.mark.filterwarnings("error")
def test_it_knows_every_deck_and_teams(rules):
    result = evaluate("net", "greedy", rules, games=400, purpose="validation")
    assert result.durak_rate < 0.7 * result.par


@pytest.mark.parametrize(
    ("newer", "older", "games"),
    [("net-v2", "net-v1", 3000), ("net-v3", "net-v2", 3000), ("net", "net-v3", 10_000)],
)
def test_each_version_beats_the_one_before(newer, older, games):
    assert evaluate(newer, older, games=games, purpose="validation").interval[0] > 0.5


@pytest.mark.parametrize(("rule", "value"), [("throwers", "attacker"), ("deck", 20)])
def test_it_says_once_that_house_rules_are_new_to_it(rule, value):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("default")
        result = evaluate("net", "net", Rules(players=3, **{rule: value}), games=30)
    assert result.games == 30
    assert [f"{rule}={value!r}" in str(warning.message) for warning in said] == [True]


def test_the_second_version_refuses_another_deck():
    game = Game(Rules(deck=52), seed=0)
    with pytest.raises(ModelError, match="deck=36, not deck=52"):
        load("net-v2").act(game.view(game.to_play))


def test_it_plays_without_torch():
    script = (
        "import sys; from durak_experiments import evaluate; evaluate('net', 'greedy', games=2); "
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_weights_are_those_of_the_model_card():
    sums = re.findall(r"^(\w{64})  (\S+)$", (ROOT / "docs/net.md").read_text("utf-8"), re.MULTILINE)
    files = sorted(WEIGHTS.iterdir())
    assert sums == [(hashlib.sha256(file.read_bytes()).hexdigest(), file.name) for file in files]


@pytest.mark.parametrize("name", ["net-v1", "net-v2", "net-v4"])
def test_a_network_was_trained_by_its_config(name):
    config = tomllib.loads((ROOT / f"experiments/configs/{name}.toml").read_text(encoding="utf-8"))
    training = dict(pretrained(name).training)
    assert training.pop("steps_done") >= config.get("steps", 1)
    for played_by in ("temperature", "output", "heads"):
        training.pop(played_by, None)
    stored, given = map(TrainSettings.from_dict, (as_begun(training, training), config))
    assert completed(stored) == completed(given)
    assert not training["opponents"]
