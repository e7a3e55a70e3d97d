"""Stable-Baselines3's own MaskablePPO, in one seat against fixed opponents.

It learns to beat them, and little else. The saved player takes its likeliest move.
"""

import contextlib
import random
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from durak_experiments.algorithms import Trainer


@contextlib.contextmanager
def own_randomness() -> Iterator[None]:
    """SB3 seeds and draws from Python's and NumPy's global generators, so put them back."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


@own_randomness()
def learn(
    trainer: Trainer,
    *,
    opponents: tuple[str, ...] = ("greedy",),
    games: int = 512,
    rollout: int = 32,
    minibatch: int = 1024,
    epochs: int = 1,
    learning_rate: float = 1e-3,
    gamma: float = 1.0,
    gae_lambda: float = 0.85,
    clip: float = 0.2,
    entropy: float = 0.02,
    final_entropy: Annotated[float, 0, 1, "the share of `entropy` that is left at the end"] = 0.2,
    value_weight: Annotated[float, 0, 100, "of the critic's loss"] = 0.5,
    max_norm: Annotated[float, 0, 1e6, "the gradient is clipped to this length"] = 0.5,
) -> None:
    trainer.refuse("tables", "processes")
    env, policy_kwargs = trainer.vec_env(games)  # against the `opponents`
    steps = games * rollout
    minibatch = min(minibatch, steps)
    while steps % minibatch == 1:  # SB3 would divide by the spread of a single advantage.
        minibatch += 1
    ppo = MaskablePPO(
        "MlpPolicy",
        env,
        n_steps=rollout,
        batch_size=minibatch,
        n_epochs=epochs,
        gamma=gamma,
        gae_lambda=gae_lambda,
        clip_range=clip,
        vf_coef=value_weight,
        max_grad_norm=max_norm,
        stats_window_size=steps,
        policy_kwargs=policy_kwargs,
        seed=trainer.settings.seed,
        device=trainer.device,
    )
    ppo.set_logger(Logger(None, []))
    trainer.begin(ppo.policy.optimizer, network=ppo.policy)
    ppo.set_random_seed(int(trainer.random.integers(2**32)))

    for spent in trainer.rounds():
        ppo.lr_schedule = lambda _, spent=spent: learning_rate * (1 - spent)  # type: ignore[misc]
        ppo.ent_coef = entropy * (1 - (1 - final_entropy) * spent)
        ppo.learn(steps, reset_num_timesteps=False, log_interval=10**18)
        figures = {name.partition("/")[2]: v for name, v in ppo.logger.name_to_value.items()}
        if ppo.ep_info_buffer:
            figures["mean_result"] = np.mean([game["r"] for game in ppo.ep_info_buffer])
            ppo.ep_info_buffer.clear()
        trainer.report(steps, **figures)
