"""`EncodedGames`: a `DurakVecEnv` as the project's networks see it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn, VecEnvWrapper

from durak_agents.loading.code import describe_failure
from durak_agents.networks.inputs.encoder import Encoder, Floats
from durak_env import AgentError, DurakError
from durak_env.envs.sb3 import DurakVecEnv


def _with_opponents(call: Callable[[], Any]) -> Any:
    """Make a call in which the opponents move, reporting a fault in one as a user's mistake."""
    try:
        return call()
    except DurakError:
        raise
    except Exception as cause:
        raise AgentError(f"an opponent failed: {describe_failure(cause)}") from cause


class EncodedGames(VecEnvWrapper):
    """Observations, masks and actions with the suits in the standard order."""

    def __init__(self, games: DurakVecEnv, encoder: Encoder) -> None:
        box = spaces.Box(-np.inf, np.inf, (encoder.position_size,), np.float32)
        super().__init__(games, observation_space=box)
        self._games, self._encoder = games, encoder
        # The environment's action for each legal action of the network, and -1 for the rest.
        self._actions = np.full((games.num_envs, games.rules.num_actions), -1)
        self.results: list[float] = []  # the true result of each game that has ended

    def reset(self) -> Floats:
        return self._encode(_with_opponents(self._games.reset))

    def step_async(self, actions: NDArray[Any]) -> None:
        self._games.step_async(self._actions[np.arange(self.num_envs), actions])

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = _with_opponents(self._games.step_wait)
        for i in np.flatnonzero(dones):
            self.results.append(infos[i]["result"])
            # A truncated game is worth nothing by the rules, so SB3 must not bootstrap from it.
            infos[i] = {}
        return self._encode(observations), rewards, dones, infos

    def _encode(self, observations: Any) -> Floats:
        decisions = self._encoder.encode(observations, self._games.action_masks())
        self._actions[:] = -1
        self._actions[decisions.rows, decisions.slots] = decisions.actions
        return decisions.positions

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> Any:
        if method_name == "action_masks":
            return self._actions >= 0
        return super().env_method(method_name, *args, **kwargs)
