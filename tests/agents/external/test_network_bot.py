"""`net` as a file, in Python and in Node. `make test-libraries` installs what Node needs."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from durak_agents import load
from durak_agents.networks import onnx_file
from durak_env import Game, Positions, Rules
from durak_experiments.cli.main import main

pytestmark = pytest.mark.libraries

EXAMPLE = Path(__file__).parents[3] / "examples" / "bots" / "network.js"
RULES = Rules(players=3, variant="perevodnoy")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("net") / "net.onnx"
    flags = ["--players", "3", "--variant", "perevodnoy"]
    assert main(["export", "net", "--onnx", str(path), *flags]) == 0
    return path


def test_the_file_and_net_say_the_same_in_ten_thousand_views(file, capfd):
    onnx_file.libraries()[1].InferenceSession(file)
    assert capfd.readouterr().err == ""
    net, graph, views = load("net").evaluator, load(file).evaluator, 0
    positions = Positions.deal(RULES, 200, seed=0)
    while views < 10_000:
        np.testing.assert_allclose(graph.values(positions), net.values(positions), atol=1e-4)
        priors = net.priors(positions.views())
        np.testing.assert_allclose(graph.priors(positions.views()), priors, atol=1e-4)
        views += len(positions)
        positions.step(priors.argmax(axis=1))
        positions = positions[~positions.is_over]


def test_the_node_example_plays_as_net_does(file):
    net = load("net:temperature=1")
    with closing(load(f'exec:node "{EXAMPLE}" "{file}"')) as bot:
        for seed in range(5):
            game = Game(RULES, seed)
            while not game.is_over:
                view = game.view(game.to_play)
                policy, move = net.policy(view), bot.act(view)
                assert policy[move] > max(policy.values()) - 1e-4
                game.play(move)
