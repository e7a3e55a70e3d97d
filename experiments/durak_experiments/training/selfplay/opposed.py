"""`OpposedBatch`: games against fixed opponents, in the shape of a `GameBatch`."""

from typing import Any

import numpy as np

from durak_agents.networks.inputs.encoder import Indices
from durak_agents.user_code.code import reported_as
from durak_env import AgentError, BatchStep, DurakVectorEnv, Rules
from durak_experiments.training.run import OPPONENT_FAILED


class OpposedBatch:
    """The learner is always the seat to play, and the only one with a reward."""

    def __init__(self, rules: Rules, size: int, seed: int, **settings: Any) -> None:
        self.rules, self.size, self._seed = rules, size, seed
        self._games = games = DurakVectorEnv(
            size, rules=rules, autoreset_mode="SameStep", **settings
        )
        self.layout, self.close = games.layout, games.close
        self.state, self.tokens = games.state, games.tokens

    def reset(self) -> BatchStep:
        with reported_as(AgentError, OPPONENT_FAILED):
            observations, info = self._games.reset(seed=self._seed)
        self._seats = info["seat"]
        rewards = np.zeros((self.size, self.rules.players), np.float32)
        ended = np.zeros((2, self.size), bool)
        return BatchStep(observations, info["action_mask"], self._seats, rewards, *ended)

    def step(self, actions: Indices) -> BatchStep:
        with reported_as(AgentError, OPPONENT_FAILED):
            observations, own, *ended, info = self._games.step(actions)
        rewards = np.zeros((self.size, self.rules.players), np.float32)
        rewards[np.arange(self.size), self._seats] = own
        self._seats = info["seat"]  # A new game may seat the learner elsewhere.
        return BatchStep(observations, info["action_mask"], self._seats, rewards, *ended)
