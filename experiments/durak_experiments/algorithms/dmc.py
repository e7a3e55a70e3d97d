"""Deep Monte Carlo, as in DouZero (Zha and others, 2021; arXiv 2106.06135).

The network's logits are Q-values. It plays itself, and each move that it made is regressed on what
its seat went on to earn. The saved player takes the highest value.

Departures: one network plays every seat, where DouZero has one for each role; and playing and
learning take turns in one process.
"""

from typing import Annotated

import torch
from torch import Tensor

from durak_experiments.algorithms import Trainer, epsilon_greedy, summed_back


def learn(
    trainer: Trainer,
    *,
    games: int = 256,
    rollout: int = 32,
    minibatch: int = 512,
    learning_rate: float = 3e-3,
    epsilon: Annotated[float, 0, 1, "the chance of a random move"] = 0.01,
    eps: Annotated[float, 0, 1, "what RMSprop adds to the gradient's size"] = 1e-5,
    max_norm: Annotated[float, 0, 1e6, "the gradient is clipped to this length"] = 40.0,
) -> None:
    network, tensor = trainer.network, trainer.tensor
    trainer.begin(torch.optim.RMSprop(network.parameters(), learning_rate, eps=eps), q_values=True)
    table = trainer.games(games)

    for _ in trainer.rounds():
        played = table.play(
            lambda seen: epsilon_greedy(network.logits(seen), epsilon), games * rollout
        )
        returns = summed_back(played.reward, 1.0, played.following)
        samples = played.seen().having(action=played.action, returns=returns)
        for batch in samples.batches(minibatch, trainer.random):
            q_values = network.logits(batch, training=True)
            loss = regression(q_values, tensor(batch.action), tensor(batch.returns))
            trainer.update(loss, max_norm=max_norm)
        trainer.report(len(played))


def regression(q_values: Tensor, actions: Tensor, returns: Tensor) -> Tensor:
    return (q_values.gather(1, actions[:, None])[:, 0] - returns).square().mean()
