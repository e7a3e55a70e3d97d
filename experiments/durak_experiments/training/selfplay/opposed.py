"""`OpposedBatch`: games against fixed opponents, in the shape of a `GameBatch`."""

from typing import Any

import numpy as np

from durak_agents.loading.code import reported_as
from durak_env import AgentError, BatchStep, Rules
from durak_env.batch.learner import LearnerBatch
from durak_env.game.actions import Indices
from durak_env.game.array import Bytes
from durak_experiments.training.run import OPPONENT_FAILED


class OpposedBatch:
    """The learner is always the seat to play, and the only one with a reward."""

    def __init__(self, rules: Rules, size: int, seed: int, **settings: Any) -> None:
        self.rules, self.size, self._seed = rules, size, seed
        self._games = LearnerBatch(size, rules=rules, **settings)

    def reset(self) -> BatchStep:
        with reported_as(AgentError, OPPONENT_FAILED):
            self._games.reset(self._seed)
        rewards = np.zeros((self.size, self.rules.players), np.float32)
        return BatchStep(*self._decisions(), rewards, *np.zeros((2, self.size), bool))

    def step(self, actions: Indices, out: BatchStep) -> None:
        games = self._games
        with reported_as(AgentError, OPPONENT_FAILED):
            outcome = games.step(actions)
            out.rewards[:] = 0
            out.rewards[games.slots.all, games.seats] = outcome.rewards
            games.restart(np.flatnonzero(outcome.terminated | outcome.truncated))
        out.observation[:], out.action_mask[:], out.to_play[:] = self._decisions()
        out.terminated[:], out.truncated[:] = outcome.terminated, outcome.truncated

    def state(self) -> Bytes:
        return self._games.states()

    def close(self) -> None:
        self._games.close()

    def _decisions(self) -> tuple[Any, Bytes, Indices]:
        games = self._games
        return games.observations(games.slots.all), games.masks.copy(), games.seats.copy()
