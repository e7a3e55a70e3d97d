"""Tianshou: masked DQN against `random`, on the Gymnasium environment."""

import gymnasium
import numpy as np
import scoring
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import durak_env

TABLES = 32

flags = scoring.parser(__doc__, steps=20_000).parse_args()
torch.manual_seed(flags.seed)
np.random.seed(flags.seed)  # noqa: NPY002 - Tianshou explores with the global generator


class WithMask(gymnasium.ObservationWrapper):
    """Tianshou's Q-learners look for the keys `obs` and `mask`."""

    def __init__(self, env: durak_env.DurakEnv) -> None:
        super().__init__(env)
        mask = gymnasium.spaces.MultiBinary(int(env.action_space.n))
        self.observation_space = gymnasium.spaces.Dict(obs=env.observation_space, mask=mask)

    def observation(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        return {"obs": observation, "mask": self.env.action_masks()}


envs = DummyVectorEnv([lambda: WithMask(durak_env.DurakEnv(opponents="random"))] * TABLES)
envs.seed(flags.seed * TABLES)  # Each table adds its number.

rules = durak_env.Rules()
network = Net(
    state_shape=durak_env.Layout(rules).size,
    action_shape=rules.num_actions,
    hidden_sizes=[128, 128],
    dueling_param=({}, {}),
)
policy = DiscreteQLearningPolicy(model=network, action_space=envs.action_space[0], eps_training=0.4)
dqn = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=2e-4),
    n_step_return_horizon=16,  # The only reward comes at the end.
    target_update_freq=50,
)
collector = Collector(dqn, envs, VectorReplayBuffer(20_000, TABLES), exploration_noise=True)


def best_actions(observations: torch.Tensor, masks: torch.Tensor) -> np.ndarray:
    return policy(Batch(obs=Batch(obs=observations, mask=masks), info={})).act


scoring.report(best_actions, 0, flags)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=flags.steps,
        collection_step_num_env_steps=10 * TABLES,
        update_step_num_gradient_steps_per_sample=1 / 32,
        batch_size=128,
        verbose=False,
        show_progress=False,
    )
)
scoring.report(best_actions, collector.collect_step, flags)
