"""Durak for reinforcement learning: the game and its environments.

The names in `__all__` are public. Importing the package registers `durak_env/Durak-v0` with
Gymnasium and with PettingZoo.
"""

from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from durak_env import core
from durak_env import old_pickles as _old_pickles  # noqa: F401
from durak_env.batch.features import Observer
from durak_env.batch.game_batch import BatchStep, GameBatch
from durak_env.engine.randomness import PURPOSES as _PURPOSES
from durak_env.envs.aec import DurakAECEnv, env
from durak_env.envs.parallel import DurakParallelEnv, parallel_env
from durak_env.envs.single_agent import DurakEnv
from durak_env.envs.vector import DurakVectorEnv
from durak_env.errors import (
    AgentError,
    DurakError,
    IllegalMoveError,
    MissingExtraError,
    ModelError,
    NotationError,
    PositionError,
    ResetNeededError,
    RulesError,
    SettingError,
    TrainingError,
)
from durak_env.game.game import Game
from durak_env.game.layout import Layout
from durak_env.game.notation import Card, Move, Suit
from durak_env.game.players import Agent, AgentLike, Player
from durak_env.game.positions import Positions
from durak_env.game.presets import PRESETS, preset
from durak_env.game.recall import PerfectRecall
from durak_env.game.rules import Rules
from durak_env.game.view import View
from durak_env.game.views import ViewBatch
from durak_env.pickling import unpickle

if TYPE_CHECKING:
    from durak_env.envs.sb3 import DurakVecEnv as DurakVecEnv

# `DurakVecEnv` is public too. It is not listed, so that `import *` works without torch.
__all__ = [
    "PRESETS",
    "PURPOSES",
    "Agent",
    "AgentError",
    "AgentLike",
    "BatchStep",
    "Card",
    "DurakAECEnv",
    "DurakEnv",
    "DurakError",
    "DurakParallelEnv",
    "DurakVectorEnv",
    "Game",
    "GameBatch",
    "IllegalMoveError",
    "Layout",
    "MissingExtraError",
    "ModelError",
    "Move",
    "NotationError",
    "Observer",
    "PerfectRecall",
    "Player",
    "PositionError",
    "Positions",
    "ResetNeededError",
    "Rules",
    "RulesError",
    "SettingError",
    "Suit",
    "TrainingError",
    "View",
    "ViewBatch",
    "core",
    "env",
    "parallel_env",
    "preset",
    "unpickle",
]

PURPOSES = tuple(_PURPOSES)  # of deals: "training", "evaluation" and "validation"

__version__ = version("durak-env")

_ID = "durak_env/Durak-v0"
gymnasium.register(_ID, "durak_env:DurakEnv", vector_entry_point="durak_env:DurakVectorEnv")
if hasattr(pettingzoo, "register"):  # The registry came with PettingZoo 1.27.
    pettingzoo.register("aec", _ID, "durak_env:env")
    pettingzoo.register("parallel", _ID, "durak_env:parallel_env")


def __getattr__(name: str) -> Any:
    if name == "DurakVecEnv":
        from durak_env.envs.sb3 import DurakVecEnv

        return DurakVecEnv
    raise AttributeError(f"module 'durak_env' has no attribute {name!r}")
