"""TorchRL: masked PPO against `random`, on the native vector environment."""

import scoring
import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.data import LazyTensorStorage, ReplayBuffer, SamplerWithoutReplacement
from torchrl.envs import DTypeCastTransform, ExplorationType, GymWrapper, set_exploration_type
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import durak_env

TABLES, BATCH = 128, 4096

flags = scoring.parser(__doc__, steps=25 * BATCH).parse_args()
torch.manual_seed(flags.seed)

# GymWrapper tries the environment with random actions, without the mask. It needs SameStep.
games = durak_env.DurakVectorEnv(
    TABLES, opponents="random", on_illegal="forfeit", autoreset_mode="SameStep"
)
env = GymWrapper(games, categorical_action_encoding=True)  # It reads `action_mask` from the info.
env.append_transform(DTypeCastTransform(torch.int8, torch.float32, in_keys=["observation"]))
env.append_transform(DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"]))
env.set_seed(flags.seed)

inputs, actions = games.layout.size, games.rules.num_actions
actor = ProbabilisticActor(
    TensorDictModule(MLP(inputs, actions, num_cells=[128, 128]), ["observation"], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(inputs, 1, num_cells=[128, 128]), in_keys=["observation"])
advantage = GAE(gamma=1.0, lmbda=0.95, value_network=critic, average_gae=True)
ppo = ClipPPOLoss(actor, critic)
optimizer = torch.optim.Adam(ppo.parameters(), lr=1e-3)
buffer = ReplayBuffer(
    storage=LazyTensorStorage(BATCH), sampler=SamplerWithoutReplacement(), batch_size=512
)


@set_exploration_type(ExplorationType.MODE)
def best_actions(observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    return actor(TensorDict(observation=observations, action_mask=masks))["action"]


scoring.report(best_actions, 0, flags)
collector = Collector(
    env,
    actor,
    frames_per_batch=BATCH,
    total_frames=flags.steps,
    auto_register_policy_transforms=True,
)
steps = 0
for batch in collector:
    with torch.no_grad():
        advantage(batch)
    buffer.extend(batch.reshape(-1))
    for _ in range(3):
        for minibatch in buffer:
            losses = ppo(minibatch)
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
    steps += batch.numel()
collector.shutdown()
scoring.report(best_actions, steps, flags)
