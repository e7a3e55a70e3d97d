"""ESCHER (McAleer and others, 2023; arXiv 2206.04122): neural CFR without importance sampling.

In each game one seat explores at random, and the other plays the current policy. A critic that sees
the hidden cards values every move of the explorer, which gives each a regret. One network learns
the mean of all regrets so far, and the current policy matches its positive ones. Another learns the
average of all the policies, and the saved player draws from that. As in OpenSpiel's version, a move
has the value of the position that it leads to, and both means weigh later rounds more (linear CFR).

Departures: the seats share the networks, and learn in the same round. No network is trained afresh
for each iteration: all go on from their last weights, for a few steps in every round. The critic
has no games of its own, and learns from the explorer's by Retrace (arXiv 1606.02647).
"""

import copy
from typing import Annotated, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss

from durak_env import Positions, SettingError
from durak_experiments.algorithms import (
    Decisions,
    Games,
    Memory,
    Network,
    Trainer,
    draw,
    epsilon_greedy,
    next_rows,
    summed_back,
)


def learn(
    trainer: Trainer,
    *,
    games: int = 128,
    rollout: int = 8,
    minibatch: int = 256,
    learning_rate: float = 1e-3,
    gae_lambda: float = 0.9,
    reservoir: Annotated[int, 1, 10**8, "regrets kept, and as many policies"] = 200_000,
    epsilon: Annotated[float, 0, 1, "the chance that the explorer moves at random"] = 1.0,
    max_norm: Annotated[float, 0, 1e6, "the gradient is clipped to this length"] = 1.0,
) -> None:
    # It tries each move in a copy of the game, which must be zero-sum.
    trainer.refuse("tables", "opponents", "reward")
    trainer.require_room(reservoir=2 * reservoir)
    if trainer.rules.players != 2:
        raise SettingError("algo escher is for two players; for more, use nfsp or selfplay")
    average, tensor = trainer.network, trainer.tensor
    regret = copy.deepcopy(average)
    trainer.require_critic()
    regrets, policies = (Memory(reservoir, reservoir=True) for _ in range(2))
    parameters = [*average.parameters(), *regret.parameters()]
    optimiser = torch.optim.Adam(parameters, learning_rate, fused=True)
    trainer.begin(optimiser, temperature=1, regret=regret, regrets=regrets, policies=policies)
    table, random = trainer.games(games), trainer.random

    for _ in trainer.rounds():
        played = Decisions.join([step(trainer, table, regret, epsilon) for _ in range(rollout)])
        gains = played.q_values - played.value[:, None]
        # Drawing in proportion to `time` is what weighs later rounds more.
        seen = played.seen().having(time=np.full(len(played), trainer.steps + len(played)))
        regrets.add(seen.having(regrets=gains)[played.explores], random)
        # Only the other seat comes to its decisions as often as its policy would take it there.
        policies.add(seen.having(policy=played.policy)[~played.explores], random)

        for batch in played.having(target=retrace(played, gae_lambda)).batches(minibatch, random):
            losses = {"value_loss": mse_loss(average.values(batch), tensor(batch.target))}
            if len(regrets):
                drawn = regrets.sample(minibatch, random, priority="time", uniform=0)
                errors = regret.logits(drawn, training=True) - tensor(drawn.regrets)
                losses["regret_loss"] = errors[tensor(drawn.action_mask > 0)].square().mean()
            if len(policies):
                drawn = policies.sample(minibatch, random, priority="time", uniform=0)
                logits = average.logits(drawn, training=True)
                losses["average_loss"] = cross_entropy(logits, tensor(drawn.policy))
            trainer.update(torch.stack([*losses.values()]).sum(), max_norm=max_norm, **losses)
        trainer.report(len(played))


@torch.no_grad()
def step(trainer: Trainer, table: Games, regret: Network, epsilon: float) -> Decisions:
    """A move in each game, with the current `policy`, its `value`, and all moves' `q_values`."""
    seen = table.look()
    policy = regret_matching(regret.logits(seen)).cpu().numpy()
    q_values = move_values(trainer, table.positions(), seen)
    explores = seen.seat == seen.game % 2
    uniform = seen.action_mask / seen.action_mask.sum(axis=1, keepdims=True)
    chances = policy + epsilon * explores[:, None] * (uniform - policy)
    played = table.step(draw(chances, trainer.random)).having(chances=chances, explores=explores)
    return played.having(policy=policy, q_values=q_values, value=(policy * q_values).sum(axis=1))


def move_values(trainer: Trainer, positions: Positions, seen: Decisions) -> NDArray[np.float32]:
    """(decisions, actions): the mover's value after each legal move, and 0 for the others."""
    rows, actions = np.nonzero(seen.action_mask)
    after, seats = positions[rows], seen.seat[rows]
    after.step(actions)
    values = after.rewards[np.arange(len(rows)), seats]
    if (live := ~after.is_over).any():
        then = trainer.decisions(after[live])
        sides = np.where(then.seat == seats[live], 1, -1)
        values[live] = sides * trainer.network.values(then).cpu().numpy()
    q_values = np.zeros(seen.action_mask.shape, np.float32)
    q_values[rows, actions] = values
    return q_values


def retrace(played: Decisions, gae_lambda: float) -> NDArray[Any]:
    """The critic's targets: the mover's value if both seats follow `policy` from there on."""
    chosen, later = (np.arange(len(played)), played.action), next_rows(played.game)
    ratios = np.minimum(1, played.policy[chosen] / played.chances[chosen])
    traces = gae_lambda * ratios * (later >= 0)
    sides = np.where(played.seat[later] == played.seat, 1, -1)
    return summed_back(played.value - traces * played.q_values[chosen], traces * sides, later)


def regret_matching(regrets: Tensor) -> Tensor:
    """Probabilities in proportion to the positive regrets; if there are none, the best action."""
    positive = regrets.clamp(min=0)
    total = positive.sum(1, keepdim=True)
    return torch.where(total > 0, positive / total, epsilon_greedy(regrets, 0))
