"""Models with random weights, for tests that need no training."""

import numpy as np

from durak_agents.networks.inputs.encoder import Encoder
from durak_agents.networks.model import Model
from durak_env import Game, Rules


def random_model(rules=None, seed=0, history=0, features=None, feature_width=0):
    rules = rules or Rules()
    encoder, random = Encoder(rules, history, feature_width), np.random.default_rng(seed)
    shapes = {
        "trunk.0": (16, encoder.position_size),
        "context.0": (8, 16),
        "move.0": (8, encoder.move_size),
        "judge.0": (8, 8),
        "judge.1": (1, 8),
    }
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal(0, 0.3, shape).astype(np.float32)
        weights[f"{name}.bias"] = random.uniform(0, 1, shape[0]).astype(np.float32)
    return Model(weights, (rules,), history=history, features=features, feature_width=feature_width)


def decisions(rules, games=3):
    """The game at each decision of some random play."""
    random = np.random.default_rng(0)
    for seed in range(games):
        game = Game(rules, seed)
        while not game.is_over:
            yield game
            moves = game.legal_moves()
            game.play(moves[random.integers(len(moves))])
