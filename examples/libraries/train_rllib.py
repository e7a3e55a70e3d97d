"""RLlib: masked PPO in self-play, on the PettingZoo environment and several Ray env runners."""

from typing import Any

import ray
import scoring
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env import EnvContext
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from torch import nn

import durak_env

parser = scoring.parser(__doc__, steps=50_000)
parser.add_argument("--runners", type=scoring.at_least(1), default=2, help="each takes one CPU")
parser.add_argument("--address", default="local", help="of a Ray cluster; 'local' starts one")
flags = parser.parse_args()


class Durak(PettingZooEnv):
    def __init__(self, settings: EnvContext) -> None:
        super().__init__(durak_env.env(**settings))
        self.runner = settings.worker_index

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        # RLlib's seeds overlap between runners, which would be dealt the same games.
        seed = None if seed is None else seed * 2**16 + self.runner
        return super().reset(seed=seed, options=options)


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """An actor and a critic. RLlib's default module takes no mask."""

    def setup(self) -> None:
        inputs = self.observation_space["observation"].shape[0]
        self.actor, self.critic = (
            nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, outputs))
            for outputs in (self.action_space.n, 1)
        )

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, torch.Tensor]:
        seen = batch[Columns.OBS]
        logits = self.actor(seen["observation"].float())
        # Not minus infinity, which would make the entropy NaN.
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, -1e9)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.critic(batch[Columns.OBS]["observation"].float()).squeeze(-1)


ray.init(flags.address)
if flags.runners > (cpus := ray.cluster_resources().get("CPU", 0)):  # RLlib would wait for more.
    parser.error(f"--runners {flags.runners} needs as many CPUs, and the cluster has {cpus:.0f}")

ppo = (
    PPOConfig()
    .environment(Durak, disable_env_checking=True)  # The check steps without the mask.
    .env_runners(num_env_runners=flags.runners, num_envs_per_env_runner=16)
    .multi_agent(policies={"player"}, policy_mapping_fn=lambda *_, **__: "player")
    .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
    .training(train_batch_size_per_learner=2048, minibatch_size=256, num_epochs=3)
    .training(lr=1e-3, gamma=1.0, lambda_=0.95, use_kl_loss=False)
    .debugging(seed=flags.seed)
    .build_algo()
)


def best_actions(observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    batch = {Columns.OBS: {"observation": observations, "action_mask": masks}}
    return ppo.get_module("player").forward_inference(batch)[Columns.ACTION_DIST_INPUTS].argmax(1)


scoring.report(best_actions, 0, flags)
steps = 0
while steps < flags.steps:
    steps = int(ppo.train()["env_runners"]["num_env_steps_sampled_lifetime"])
scoring.report(best_actions, steps, flags)
ppo.stop()
