"""Magnetic mirror descent (Sokota and others, 2023; arXiv 2206.05825), in the paper's deep form.

Each update seeks the most advantage, less `entropy` times the divergence from a magnet, which is
the uniform policy, and less `kl` times that from the policy that played. With two players the
policy itself, not its average, tends to a quantal response equilibrium, and that nears a Nash
equilibrium as the magnet weakens. The saved player draws from the last policy.

Departures: the divergence from the last policy is summed over the actions, not sampled; advantages
are not standardised, so both weights are in units of reward; the magnet weakens in a straight line;
and the critic sees the hidden cards.
"""

from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from durak_experiments.algorithms import Trainer, summed_back


def learn(
    trainer: Trainer,
    *,
    games: int = 256,
    rollout: int = 32,
    minibatch: int = 1024,
    epochs: int = 1,
    learning_rate: float = 3e-3,
    gae_lambda: float = 0.8,
    clip: float = 0.2,
    entropy: Annotated[float, "the weight of the magnet, at the start"] = 0.02,
    final_entropy: Annotated[float, 0, 1, "the share of `entropy` that is left at the end"] = 0.2,
    kl: Annotated[float, 0, 100, "the weight of the divergence from the last policy"] = 0.05,
    value_weight: Annotated[float, 0, 100, "of the critic's loss"] = 0.5,
    max_norm: Annotated[float, 0, 1e6, "the gradient is clipped to this length"] = 1.0,
) -> None:
    network, tensor = trainer.network, trainer.tensor
    trainer.begin(torch.optim.Adam(network.parameters(), learning_rate, fused=True), temperature=1)
    table = trainer.games(games)

    for spent in trainer.rounds():
        magnet = entropy * (1 - (1 - final_entropy) * spent)
        played = table.play(lambda seen: network.logits(seen).softmax(1), games * rollout)

        # Generalised advantages, along each seat's own decisions.
        with torch.no_grad():
            values = network.values(played).cpu().numpy()
        later = np.where(played.following < 0, 0, values[played.following])
        advantages = summed_back(played.reward + later - values, gae_lambda, played.following)
        played = played.having(advantage=advantages, target=values + advantages)

        for _ in range(epochs):
            for batch in played.batches(minibatch, trainer.random):
                said = network(batch)
                old = tensor(batch.chances), tensor(batch.action), tensor(batch.advantage)
                policy_loss = mirror_loss(said.logits.log_softmax(1), *old, magnet, kl, clip)
                value_loss = (said.value - tensor(batch.target)).square().mean()
                loss = policy_loss + value_weight * value_loss
                trainer.update(loss, max_norm=max_norm, value_loss=value_loss)
        trainer.report(len(played))


def mirror_loss(
    logs: Tensor,
    old_chances: Tensor,
    actions: Tensor,
    advantages: Tensor,
    magnet: float,
    kl: float,
    clip: float,
) -> Tensor:
    """Unclipped, it is least where log policy = (advantage + kl log old) / (kl + magnet) + c."""
    changes = logs - old_chances.clamp(min=1e-12).log()
    ratios = changes.gather(1, actions[:, None])[:, 0].exp()
    gains = torch.min(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages)
    return ((logs.exp() * (magnet * logs + kl * changes)).sum(1) - gains).mean()
