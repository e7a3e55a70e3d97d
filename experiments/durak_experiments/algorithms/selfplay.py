"""Self-play with PPO (Schulman and others, 2017; arXiv 1707.06347).

One network plays every seat that no fixed opponent holds. Its critic sees all the cards and values
every seat, and its belief learns where the unseen cards are; a search can use both. The saved
player takes its likeliest move.

Departure: learning costs more than playing, and a decision with a small advantage teaches little.
So the networks learn from samples of a rollout, the policy's drawn by the size of the advantage and
weighted to make up for that. With both shares at 1, this is the usual PPO.
"""

import math
from typing import Annotated, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from durak_experiments.algorithms import Decisions, Games, Trainer, draw, next_rows, summed_back


def learn(
    trainer: Trainer,
    *,
    games: Annotated[int, "games played at once"] = 512,
    rollout: Annotated[int, "decisions in each game between updates"] = 16,
    minibatch: Annotated[int, "decisions for one gradient step, before sampling"] = 1024,
    epochs: Annotated[int, "passes over each rollout"] = 1,
    learning_rate: Annotated[float, "at the start; it falls to 0"] = 2e-3,
    gamma: Annotated[float, "the discount for each of a seat's decisions"] = 1.0,
    gae_lambda: Annotated[float, "trust in later results over the critic"] = 0.7,
    clip: Annotated[float, "how far a move's probability may change, as a share"] = 0.2,
    entropy: Annotated[float, "the weight of exploring, at the start"] = 0.12,
    final_entropy: Annotated[float, 0, 1, "the share of that weight that is left at the end"] = 0.2,
    policy_share: Annotated[float, 1e-3, 1, "of the decisions that the policy learns from"] = 0.25,
    least_odds: Annotated[float, 1e-3, 1e3, "added to an advantage's size, to draw them"] = 0.1,
    value_share: Annotated[float, 1e-3, 1, "of the decisions that the critic learns from"] = 0.5,
    value_weight: Annotated[float, 0, 100, "of the critic's loss"] = 1.0,
    belief_weight: Annotated[float, 0, 100, "of the belief's loss"] = 1.0,
    logit_weight: Annotated[float, 0, 1, "holds logits near 0, where bfloat16 is exact"] = 1e-3,
    max_norm: Annotated[float, 0, 1e6, "the gradient is clipped to this length"] = 1.0,
    beta1: Annotated[float, 0, 0.9999, "Adam's memory of the gradient"] = 0.9,
    beta2: Annotated[float, 0, 0.9999, "and of its square"] = 0.99,
    eps: Annotated[float, 0, 1, "and what it adds to the root of that"] = 1e-6,
) -> None:
    network = trainer.network
    adam = torch.optim.Adam(network.parameters(), learning_rate, (beta1, beta2), eps, fused=True)
    trainer.begin(adam, heads=["critic", "belief"], parallel=True)
    table, random = trainer.games(games), trainer.random

    for spent in trainer.rounds():
        exploring = entropy * (1 - (1 - final_entropy) * spent)

        # Judge each decision by what followed for the seat that made it.
        played, last = play(trainer, table, rollout)
        returns = lambda_returns(played, last, gamma, gae_lambda)
        gains = (returns - played.values)[np.arange(len(played)), played.seat]
        advantages = (gains - gains.mean()) / (gains.std() + 1e-8)
        odds = abs(advantages) + least_odds if policy_share < 1 else np.ones(len(played))
        chances = np.minimum(1, policy_share * odds / odds.mean())
        played = played.having(returns=returns, advantage=advantages * policy_share / chances)

        updates = max(1, len(played) // minibatch)
        for _ in range(epochs):
            for rows in np.array_split(random.permutation(len(played)), updates):
                is_drawn = random.random(len(rows)) < chances[rows]
                batch = played[rows[is_drawn] if is_drawn.any() else rows]
                for_critic = played[rows[: math.ceil(value_share * len(rows))]]

                said = network(batch)
                terms = policy_terms(said.logits, batch, clip, trainer.tensor)
                value_loss = network(for_critic).value_errors(for_critic.returns).mean()
                loss = (
                    terms["policy_loss"]
                    - exploring * terms["entropy"]
                    + logit_weight * terms["logit_loss"]
                    + value_weight * value_loss
                    + belief_weight * said.belief_loss
                )
                terms |= {"value_loss": value_loss, "belief_loss": said.belief_loss}
                trainer.update(loss, max_norm=max_norm, **terms)
        trainer.report(len(played))


@torch.no_grad()
def play(trainer: Trainer, table: Games, rollout: int) -> tuple[Decisions, Decisions]:
    """The next moves of every game; and the decisions that are then due, with their `values`."""
    steps: list[Decisions] = []
    values: Any = 0.0
    while True:
        said = trainer.network(seen := table.look())
        logits = said.logits if len(steps) < rollout else None
        # A network without a critic values only the mover. The others keep their last estimates.
        estimates = said.values.cpu().numpy()
        values = np.where(np.isnan(estimates), values, estimates)
        if logits is None:
            return Decisions.join(steps), seen.having(values=values)
        chances = logits.softmax(1).cpu().numpy()
        actions = draw(chances, trainer.random)
        chosen = chances[np.arange(len(actions)), actions]
        steps.append(table.step(actions).having(values=values, log_chance=np.log(chosen)))
        values = values * ~steps[-1].ended[:, None]


def lambda_returns(
    played: Decisions, last: Decisions, gamma: float, gae_lambda: float
) -> NDArray[np.float32]:
    """(decisions, seats): the target for each seat's value.

    A seat's return is discounted, and blended with the critic's estimate, only at that seat's own
    decisions. To it, the other players' moves are part of one transition.
    """
    later = next_rows(np.concatenate([played.game, last.game]))
    seats, values = (
        np.concatenate([played.columns[c], last.columns[c]]) for c in ("seat", "values")
    )
    decides_next = (seats[later, None] == np.arange(values.shape[1])) & (later >= 0)[:, None]
    # A game that goes on earns what the critic expects of it.
    terms = np.concatenate([played.rewards, last.values])
    terms += decides_next * gamma * (1 - gae_lambda) * values[later]
    return summed_back(terms, np.where(decides_next, gamma * gae_lambda, 1), later)[: len(played)]


def policy_terms(logits: Tensor, batch: Decisions, clip: float, tensor: Any) -> dict[str, Tensor]:
    """PPO's clipped loss, and the figures that go with it."""
    logs, actions = logits.log_softmax(1), tensor(batch.action)[:, None]
    chosen = logs.gather(1, actions)[:, 0]
    change, advantage = chosen - tensor(batch.log_chance), tensor(batch.advantage)
    ratio = change.exp()
    clipped = ratio.clamp(1 - clip, 1 + clip)
    # All the logits of a decision lie this far above their log-probabilities.
    offset, moves = logits.gather(1, actions)[:, 0] - chosen, tensor(batch.action_mask.sum(axis=1))
    return {
        "policy_loss": -torch.min(ratio * advantage, clipped * advantage).mean(),
        "entropy": -(logits.softmax(1) * logs).sum() / len(batch),
        "logit_loss": (moves * offset.square()).sum() / moves.sum(),
        "approx_kl": (ratio - 1 - change).detach().mean(),
    }
