"""MaskablePPO on the native `VecEnv`."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from durak_env import DurakVecEnv
from durak_env.errors import SettingError
from durak_experiments.training.run import Run
from durak_experiments.training.sb3.encoded import EncodedGames
from durak_experiments.training.sb3.export import named_weights


@contextlib.contextmanager
def _own_randomness() -> Iterator[None]:
    """SB3 seeds and draws from Python's and NumPy's global generators, so put them back."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


@_own_randomness()
def learn(run: Run) -> None:
    settings = run.settings
    if run.processes.size > 1:
        raise SettingError("only self-play trains under torchrun; use --algo selfplay")
    games = DurakVecEnv(
        settings.games,
        rules=settings.rules,
        opponents=settings.opponents,
        history=settings.history,
        features=run.features,
        reward=run.reward,
        starts=run.starts,
    )
    encoded = EncodedGames(games, run.trainee.blank.encoder(settings.rules))
    steps = settings.games * settings.rollout
    minibatch = min(settings.minibatch, steps)
    while steps % minibatch == 1:  # SB3 would divide by the spread of a single advantage.
        minibatch += 1
    activation = torch.nn.Tanh if run.trainee.blank.activation == "tanh" else torch.nn.ReLU
    ppo = MaskablePPO(
        "MlpPolicy",
        encoded,
        n_steps=settings.rollout,
        batch_size=minibatch,
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        gae_lambda=settings.gae_lambda,
        clip_range=settings.clip,
        policy_kwargs={
            "net_arch": [settings.width] * settings.depth,
            "activation_fn": activation,
        },
        seed=settings.seed,
        device=run.processes.device,
    )
    ppo.set_logger(Logger(None, []))
    weights = named_weights(ppo.policy)
    for name, tensor in run.trainee.initial_weights(weights).items():
        weights[name].data.copy_(tensor)
    run.trainee.weights = lambda: weights
    ppo.set_random_seed(run.begin(ppo.policy, ppo.policy.optimizer))

    for spent in run.rounds():
        rate = settings.learning_rate * (1 - spent)
        ppo.lr_schedule = lambda _, rate=rate: rate  # type: ignore[misc]
        ppo.ent_coef = settings.entropy * (1 - 0.8 * spent)
        try:
            ppo.learn(steps, reset_num_timesteps=False, log_interval=10**18)
        except ValueError:
            run.require_finite()  # Torch refuses NaN logits in its own words.
            raise
        figures = {name.partition("/")[2]: v for name, v in ppo.logger.name_to_value.items()}
        if encoded.results:
            figures["mean_result"] = float(np.mean(encoded.results))
            encoded.results.clear()
        run.report(steps, figures)
    games.close()
