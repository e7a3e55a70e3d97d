"""`EncodedGames`: a `DurakVecEnv` as the project's networks see it."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn, VecEnvWrapper

from durak_agents.internal.models import Encoder, Floats
from durak_agents.internal.names import reported_as
from durak_env import AgentError, DurakVecEnv
from durak_experiments.training.games import OPPONENT_FAILED


class EncodedGames(VecEnvWrapper):
    """Observations, masks and actions with the suits in the standard order."""

    def __init__(self, games: DurakVecEnv, encoder: Encoder) -> None:
        box = spaces.Box(-np.inf, np.inf, (encoder.position_size,), np.float32)
        super().__init__(games, observation_space=box)
        self._games, self._encoder = games, encoder
        # The environment's action for each legal action of the network, and -1 for the rest.
        self._actions = np.full((games.num_envs, games.rules.num_actions), -1)

    def reset(self) -> Floats:
        with reported_as(AgentError, OPPONENT_FAILED):
            observations = self._games.reset()
        return self._encode(observations)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._games.step_async(self._actions[np.arange(self.num_envs), actions])

    def step_wait(self) -> VecEnvStepReturn:
        with reported_as(AgentError, OPPONENT_FAILED):
            observations, rewards, dones, infos = self._games.step_wait()
        for i in np.flatnonzero(dones):
            # A truncated game is worth nothing by the rules, so SB3 must not bootstrap from it.
            infos[i] = {"episode": {"r": infos[i]["result"]}}  # the true result, never shaped
        return self._encode(observations), rewards, dones, infos

    def _encode(self, observations: Any) -> Floats:
        tokens = self._games.tokens()[0] if self._encoder.reads_tokens else None
        decisions = self._encoder.encode(observations, self._games.action_masks(), tokens)
        self._actions[:] = -1
        self._actions[decisions.rows, decisions.slots] = decisions.actions
        return decisions.positions

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> Any:
        if method_name == "action_masks":
            return self._actions >= 0
        return super().env_method(method_name, *args, **kwargs)
