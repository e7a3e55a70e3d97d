import hashlib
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

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("variant", ["podkidnoy", "perevodnoy"])
@pytest.mark.parametrize("players", range(2, 7))
def test_net_is_seldom_the_durak_at_any_table(players, variant):
    result = evaluate("net", "greedy", Rules(players, variant), games=600, purpose="validation")
    assert result.durak_rate < 0.6 * result.par


def test_the_newest_version_beats_the_one_before():
    assert evaluate("net", "net-v1", games=3000, purpose="validation").interval[0] > 0.5


def test_it_says_once_that_house_rules_are_new_to_it():
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("default")
        result = evaluate("net", "net", Rules(throwers="attacker", players=3), games=30)
    assert result.games == 30
    assert ["throwers='attacker'" in str(warning.message) for warning in said] == [True]


def test_it_refuses_another_deck():
    game = Game(Rules(deck=52), seed=0)
    with pytest.raises(ModelError, match="deck=36, not deck=52"):
        load("net").act(game.view(game.to_play))


def test_it_plays_without_torch():
    script = (
        "import sys; from durak_experiments import evaluate; evaluate('net', 'greedy', games=2); "
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("name", ["net-v1", "net-v2"])
def test_the_weights_are_those_of_the_model_card_and_the_config(name):
    digest = hashlib.sha256((WEIGHTS / f"{name}.safetensors").read_bytes()).hexdigest()
    assert digest in (ROOT / "docs/net.md").read_text(encoding="utf-8")
    config = tomllib.loads((ROOT / f"experiments/configs/{name}.toml").read_text(encoding="utf-8"))
    training = dict(pretrained(name).training)
    assert training.pop("steps_done") >= config.get("steps", 1)
    assert TrainSettings.from_dict(training) == TrainSettings.from_dict(config)
    assert not training["opponents"]
