"""Neural fictitious self-play (Heinrich and Silver, 2016; arXiv 1603.01121).

One network learns a best response by Q-learning, and another the average of all the responses so
far, from a reservoir of their moves. In each game a seat plays the response with the chance
`anticipation`, and otherwise the average. The saved player draws from the average.

Departures: the response learns from lambda-returns (Peng's Q(lambda)). The paper's one-step
targets, which `gae_lambda=0` gives, add up the overestimate of a maximum at each of a long game's
decisions. The target network is refreshed in every round, so every 8 updates by default, where
OpenSpiel waits for 1,000 steps of the response. The seats share both networks; the optimiser is
Adam, and takes one step for both; and exploration falls in a straight line.
"""

import copy
from typing import Annotated, Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from durak_experiments.algorithms import Decisions, Memory, Trainer, epsilon_greedy, summed_back


def learn(
    trainer: Trainer,
    *,
    games: int = 512,
    rollout: int = 8,
    minibatch: int = 512,
    learning_rate: float = 3e-3,
    gae_lambda: float = 0.8,
    replay: int = 20_000,
    reservoir: Annotated[int, 1, 10**8, "moves kept to learn the average from"] = 200_000,
    anticipation: Annotated[float, 1e-3, 1, "the share of games played by the response"] = 0.1,
    epsilon: Annotated[float, 0, 1, "the chance of a random move"] = 0.06,
    max_norm: Annotated[float, 0, 1e6, "the gradient is clipped to this length"] = 10.0,
) -> None:
    trainer.refuse("opponents")  # The average is a strategy against itself.
    trainer.require_room(replay=replay, reservoir=reservoir)
    average, tensor = trainer.network, trainer.tensor
    response, target = copy.deepcopy(average), copy.deepcopy(average)
    parameters = [*average.parameters(), *response.parameters()]
    transitions, responses = Memory(replay), Memory(reservoir, reservoir=True)
    # The average is only as old as the reservoir, so that must outlast a restart.
    optimiser = torch.optim.Adam(parameters, learning_rate, fused=True)
    trainer.begin(optimiser, temperature=1, response=response, responses=responses)
    table, random = trainer.games(games), trainer.random

    def policy(seen: Decisions, exploring: float) -> Tensor:
        chances = average.logits(seen).softmax(1)
        if (responds := seen.lot < anticipation).any():
            chances[tensor(responds)] = epsilon_greedy(response.logits(seen[responds]), exploring)
        return chances

    def play(spent: float) -> Decisions:
        played = table.play(lambda seen: policy(seen, epsilon * (1 - spent)), games * rollout)
        seen = played.seen()
        after = {f"then_{name}": rows for name, rows in seen[played.following].columns.items()}
        with torch.no_grad():
            best = response.logits(seen).amax(1).cpu().numpy()
        results = lambda_terms(played, best, gae_lambda)
        transitions.add(seen.having(action=played.action, **results, **after), random)
        return played

    trainer.refill(replay, lambda spent: len(play(spent)))

    for spent in trainer.rounds():
        played = play(spent)
        seen = played.seen()
        responses.add(seen.having(action=played.action)[played.lot < anticipation], random)

        target.load_state_dict(response.state_dict())
        for _ in range(max(1, len(played) // minibatch)):
            batch = transitions.sample(minibatch, random)
            then = Decisions(**{name: batch.columns[f"then_{name}"] for name in seen.columns})
            with torch.no_grad():
                later = target.logits(then)
            q_loss = q_learning_loss(
                response.logits(batch, training=True),
                later,
                *map(tensor, (batch.action, batch.earned, batch.weight)),
            )
            average_loss = torch.zeros_like(q_loss)
            if len(responses):
                batch = responses.sample(minibatch, random)
                average_loss = torch.nn.functional.cross_entropy(
                    average.logits(batch, training=True), tensor(batch.action)
                )
            trainer.update(
                q_loss + average_loss, max_norm=max_norm, q_loss=q_loss, average_loss=average_loss
            )
        trainer.report(len(played))


def lambda_terms(played: Decisions, best: NDArray[Any], gae_lambda: float) -> dict[str, Any]:
    """A lambda-return is what was `earned`, plus a `weight` times the next decision's best Q-value.

    The target network gives that one as the return is replayed. Later ones come from `best`.
    """
    goes_on = played.following >= 0
    weight = (1 - gae_lambda) * goes_on
    terms = played.reward + weight * best[played.following]
    returns = summed_back(terms, gae_lambda, played.following)
    earned = played.reward + gae_lambda * goes_on * returns[played.following]
    return {"earned": earned, "weight": weight}


def q_learning_loss(
    q_values: Tensor, later: Tensor, actions: Tensor, earned: Tensor, weights: Tensor
) -> Tensor:
    """`later` holds the target network's Q-values at the same seat's next decision."""
    targets = earned + weights * later.amax(1)
    return (q_values.gather(1, actions[:, None])[:, 0] - targets).square().mean()
