"""SuperSuit and sb3-contrib: masked PPO in self-play, on the parallel environment."""

from typing import Any

import numpy as np
import scoring
import supersuit
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv

import durak_env

TABLES, ROLLOUT = 16, 128


class Masked(VecEnv):
    """SuperSuit's seats as MaskablePPO wants them. Its own adapter has no masks and no seed."""

    def __init__(self, seats: Any) -> None:
        self.seats, self.render_mode = seats, None
        super().__init__(seats.num_envs, seats.observation_space["observation"], seats.action_space)

    def reset(self) -> np.ndarray:
        self.seen, _ = self.seats.reset(seed=self._seeds[0])
        self._reset_seeds()
        return self.seen["observation"]

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict]]:
        self.seen, rewards, terminated, truncated, infos = self.seats.step(self.actions)
        # The infos hold only the last observations, and a game cut short is worth 0 by the rules.
        return self.seen["observation"], rewards, (terminated | truncated) == 1, [{} for _ in infos]

    def action_masks(self) -> np.ndarray:
        return self.seen["action_mask"]

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> Any:
        return getattr(self, method_name)()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self.seats.close()


flags = scoring.parser(__doc__, steps=200_000).parse_args()

table = supersuit.pettingzoo_env_to_vec_env_v1(durak_env.parallel_env())
games = Masked(supersuit.concat_vec_envs_v1(table, TABLES))
model = MaskablePPO(
    "MlpPolicy",
    games,
    learning_rate=1e-3,
    n_steps=ROLLOUT,
    batch_size=512,
    n_epochs=3,
    gamma=1.0,
    gae_lambda=0.98,  # Most steps of a seat are waits, so its reward is many steps away.
    seed=flags.seed,
    device="cpu",
)


def best_actions(observations: torch.Tensor, masks: torch.Tensor) -> np.ndarray:
    return model.predict(observations.numpy(), action_masks=masks.numpy(), deterministic=True)[0]


scoring.report(best_actions, 0, flags)
model.learn(flags.steps)
scoring.report(best_actions, model.num_timesteps, flags)
games.close()
