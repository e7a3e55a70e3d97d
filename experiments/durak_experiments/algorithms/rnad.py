"""Regularised Nash dynamics, as in DeepNash (Perolat and others, 2022; arXiv 2206.15378).

A seat pays its opponent `eta` times the logarithm of how far it strays from an anchor policy. That
game has one equilibrium, which replicator dynamics (NeuRD) reach. Every `period` decisions the
policy becomes the next anchor, and the equilibria tend to one of the true game. The saved player
draws from the target network, a moving average of the one that learns.

Departures: V-trace runs along both seats' decisions, with the sign turned, since the critic sees
the hidden cards; its weights are cut at 1, and `gae_lambda` shortens it; the target and the anchors
move far sooner than DeepNash's; and there is no last phase of thresholding the policy.
"""

import copy
from typing import Annotated, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from durak_env import SettingError
from durak_experiments.algorithms import Decisions, Network, Trainer, summed_back


def learn(
    trainer: Trainer,
    *,
    games: int = 256,
    rollout: int = 32,
    minibatch: int = 1024,
    learning_rate: float = 3e-3,
    gae_lambda: float = 0.9,
    eta: Annotated[float, 0, 100, "the payment for straying from the anchor"] = 0.02,
    period: Annotated[int, 1, 10**15, "decisions until the policy becomes the anchor"] = 100_000,
    threshold: Annotated[float, 0, 100, "how far a logit may get from the mean"] = 3.0,
    max_advantage: Annotated[float, 0, 10**9, "the size at which an advantage is clipped"] = 100.0,
    target_rate: Annotated[float, 0, 1, "how far the target network moves at each update"] = 0.05,
    beta2: Annotated[float, 0, 0.9999, "Adam's memory of the gradient's square"] = 0.999,
    max_norm: Annotated[float, 0, 1e6, "the gradient is clipped to this length"] = 10.0,
) -> None:
    trainer.refuse("opponents", "reward")  # Its game must be zero-sum, with itself in both seats.
    if any(rules.players != 2 for rules in trainer.tables):
        raise SettingError("algo rnad is for two players; for more, use mmd or selfplay")
    target, tensor = trainer.network, trainer.tensor
    learner, anchor, old_anchor = (copy.deepcopy(target) for _ in range(3))
    optimiser = torch.optim.Adam(learner.parameters(), learning_rate, (0.0, beta2), fused=True)
    clock = {"decisions": np.array(0)}  # since the anchor last moved
    trainer.begin(
        optimiser, temperature=1, learner=learner, anchor=anchor, old_anchor=old_anchor, clock=clock
    )
    table = trainer.games(games)
    optimiser.register_step_post_hook(lambda *_: follow(target, learner, target_rate))

    for _ in trainer.rounds():
        played = table.play(lambda seen: learner.logits(seen).softmax(1), games * rollout)

        # The new anchor takes over in the first half of its period.
        with torch.no_grad():
            anchored = anchor.logits(played).log_softmax(1)
            if (share := 2 * float(clock["decisions"]) / period) < 1:
                anchored = old_anchor.logits(played).log_softmax(1).lerp(anchored, share)
            logs = learner.logits(played).log_softmax(1)
            strayed = (logs - anchored) * tensor(played.action_mask)
            arrays = (each.cpu().numpy() for each in (logs.exp(), strayed, target.values(played)))
        values, q_values = regularised_values(played, *arrays, eta=eta, gae_lambda=gae_lambda)

        for batch in played.having(value=values, q=q_values).batches(minibatch, trainer.random):
            said, legal = learner(batch), tensor(batch.action_mask > 0)
            pushed = neurd_loss(said.logits, legal, tensor(batch.q), threshold, max_advantage)
            value_loss = (said.value - tensor(batch.value)).square().mean()
            trainer.update(pushed + value_loss, max_norm=max_norm, value_loss=value_loss)

        clock["decisions"] += trainer.report(len(played))
        if clock["decisions"] >= period:
            old_anchor.load_state_dict(anchor.state_dict())
            anchor.load_state_dict(target.state_dict())
            clock["decisions"] = np.array(0)


@torch.no_grad()
def follow(target: Network, learner: Network, rate: float) -> None:
    for slow, fast in zip(target.parameters(), learner.parameters(), strict=True):
        slow.lerp_(fast, rate)
    for held, buffer in zip(target.buffers(), learner.buffers(), strict=True):
        held.copy_(buffer)


def regularised_values(
    played: Decisions,
    policy: NDArray[Any],
    strayed: NDArray[Any],
    values: NDArray[Any],
    *,
    eta: float,
    gae_lambda: float,
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The critic's targets, and a Q-value for every action, in the game with the payments.

    `strayed` is the logarithm of `policy` over the anchor, and `values` are the critic's.
    """
    chosen, is_last = (np.arange(len(played)), played.action), played.next < 0
    sides = np.where(played.seat[played.next] == played.seat, 1, -1) * ~is_last
    rewards = played.reward * is_last
    payments = eta * (policy * strayed).sum(axis=1)
    weights = np.minimum(1, policy[chosen] / played.chances[chosen])

    errors = weights * (rewards - payments + sides * values[played.next] - values)
    targets = values + summed_back(errors, gae_lambda * weights * sides, played.next)
    q_values = values[:, None] - eta * strayed
    q_values[chosen] += (rewards + sides * targets[played.next] - values) / played.chances[chosen]
    return targets, q_values


def neurd_loss(
    logits: Tensor, legal: Tensor, q_values: Tensor, threshold: float, max_advantage: float
) -> Tensor:
    """Pushes each logit by its action's advantage, as far as `threshold` from the mean."""
    expected = (logits.detach().softmax(1) * q_values).sum(1, keepdim=True)
    force = (q_values - expected).clamp(-max_advantage, max_advantage)
    centred = logits * legal - (logits * legal).sum(1, keepdim=True) / legal.sum(1, keepdim=True)
    may_move = legal & (centred * force.sign() < threshold)
    return -(centred * force * may_move).sum(1).mean()
