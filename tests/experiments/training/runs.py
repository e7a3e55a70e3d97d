"""Runs of a fraction of a second, and what they leave."""

import numpy as np
import pytest

from durak_agents.networks.model import Model
from durak_experiments import TrainSettings

both = pytest.mark.parametrize("algo", ["sb3", "selfplay"])


def tiny(algo="selfplay", **changes):
    settings = {"games": 32, "rollout": 8, "steps": 512, "width": 16, "depth": 1, "threads": 1}
    scoring = {"eval_against": ["random"], "eval_games": 20, "curve_games": 4, "curve_points": 1}
    return TrainSettings(algo=algo, **(settings | scoring | changes))


def weights(path):
    return np.concatenate([array.ravel() for _, array in sorted(Model.read(path).weights.items())])


def settings_of(model):
    notes = "steps_done", "temperature", "output", "heads"
    return TrainSettings.from_dict({k: v for k, v in model.training.items() if k not in notes})
