"""Self-play with PPO (Schulman and others, 2017; arXiv 1707.06347).

One network plays every seat that no fixed opponent holds. Its critic sees all the cards and values
every seat, and its belief learns where the unseen cards are; a search can use both. The saved
player takes its likeliest move.

Departures: the network over cards learns by SOAP. And since learning costs more than playing, it
uses samples of a rollout. The policy's are drawn by the size of their gradients, and weighted to
make up for that. With `optimiser="adam"` and both shares at 1, this is the usual PPO.
"""

import math
from types import MappingProxyType, SimpleNamespace
from typing import Annotated, Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from durak_experiments.algorithms import (
    Decisions,
    Games,
    Soap,
    Trainer,
    draw,
    next_rows,
    summed_back,
)


def learn(
    trainer: Trainer,
    *,
    network: Annotated[Any, "unless the run names or shapes another"] = "cards",
    network_settings: Annotated[Any, "of that default network"] = MappingProxyType({"depth": 3}),
    games: int = 256,
    rollout: int = 16,
    minibatch: Annotated[int, "decisions for one gradient step, before sampling"] = 1024,
    epochs: int = 1,
    learning_rate: Annotated[float | None, "0.01 for the default network, else 0.002"] = None,
    gamma: float = 1.0,
    gae_lambda: float = 0.6,
    clip: float = 0.2,
    entropy: float = 0.2,
    final_entropy: Annotated[float, 0, 1, "the share of `entropy` that is left at the end"] = 0.2,
    policy_share: Annotated[float, 1e-3, 1, "of the decisions that the policy learns from"] = 0.2,
    least_odds: Annotated[float, 1e-3, 1e3, "added to each factor of their priority"] = 0.1,
    value_share: Annotated[float, 1e-3, 1, "of the decisions that the critic learns from"] = 0.25,
    value_weight: Annotated[float, 0, 100, "of the critic's loss"] = 1.0,
    belief_weight: Annotated[float, 0, 100, "of the belief's loss"] = 0.2,
    logit_weight: Annotated[float, 0, 1, "holds logits near 0, where bfloat16 is exact"] = 1e-3,
    max_norm: Annotated[float, 0, 1e6, "the gradient is clipped to this length"] = 1.0,
    optimiser: Annotated[Literal["auto", "soap", "adam"], "auto is SOAP over cards"] = "auto",
    decay: Annotated[float, 1e-6, 1, "the last share of the run, in which its rate falls"] = 0.7,
    weight_decay: Annotated[float, 0, 100, "of the optimiser"] = 0.03,
    beta1: Annotated[float, 0, 0.9999, "its memory of the gradient"] = 0.9,
    beta2: Annotated[float, 0, 0.9999, "and of its square"] = 0.99,
    eps: Annotated[float, 0, 1, "what Adam adds to the root of that"] = 1e-6,
) -> None:
    args = SimpleNamespace(**locals())
    is_over_cards = trainer.settings.network == "cards"
    if optimiser == "auto":  # On other networks' larger matrices, SOAP costs what it gains.
        optimiser = "soap" if is_over_cards else "adam"
    is_new = is_over_cards and optimiser == "soap" and not trainer.settings.init
    rate = learning_rate or (1e-2 if is_new else 2e-3)
    weights, betas = trainer.network.parameters(), (beta1, beta2)
    trainer.begin(
        Soap(weights, rate, weight_decay, betas)
        if optimiser == "soap"
        else torch.optim.AdamW(weights, rate, betas, eps, weight_decay, fused=True),
        heads=["critic", "belief"],
        parallel=True,
    )
    table = trainer.games(games)
    for spent in trainer.rounds(decay=decay):
        trainer.report(ppo_round(trainer, table, spent, args))


def ppo_round(trainer: Trainer, table: Games, spent: float, args: Any) -> int:
    """Play a rollout and learn from it, by the `args` of `learn`. Returns its length."""
    network, random = trainer.network, trainer.random
    exploring = args.entropy * (1 - (1 - args.final_entropy) * spent)

    # Judge each decision by what followed for the seat that made it.
    played, last = play(trainer, table, args.rollout)
    returns = lambda_returns(played, last, args.gamma, args.gae_lambda)
    gains = (returns - played.values)[np.arange(len(played)), played.seat]
    advantages = (gains - gains.mean()) / (gains.std() + 1e-8)

    # A gradient grows with the advantage, and with the chance of another move. The entropy bonus
    # is weighted back only for the latter, so it is in proportion to what is at stake.
    stake, doubt = abs(advantages), 1 - np.exp(played.log_chance)
    stake, doubt = (x * (args.policy_share < 1) + args.least_odds for x in (stake, doubt))
    chances = np.minimum(1, args.policy_share * stake * doubt / (stake * doubt).mean())
    played = played.having(
        returns=returns,
        advantage=advantages * args.policy_share / chances,
        entropy_weight=chances.sum() / (chances / doubt).sum() / doubt,
    )

    updates = max(1, len(played) // args.minibatch)
    for _ in range(args.epochs):
        for rows in np.array_split(random.permutation(len(played)), updates):
            is_drawn = random.random(len(rows)) < chances[rows]
            batch = played[rows[is_drawn] if is_drawn.any() else rows]
            for_critic = played[rows[: math.ceil(args.value_share * len(rows))]]

            said = network(batch)
            terms = policy_terms(said.logits, batch, args.clip, trainer.tensor)
            value_loss = network(for_critic).value_errors(for_critic.returns).mean()
            loss = (
                terms["policy_loss"]
                - exploring * terms["entropy"]
                + args.logit_weight * terms["logit_loss"]
                + args.value_weight * value_loss
                + args.belief_weight * said.belief_loss
            )
            terms |= {"value_loss": value_loss, "belief_loss": said.belief_loss}
            trainer.update(loss, max_norm=args.max_norm, **terms)
    return len(played)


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
        "entropy": -((logits.softmax(1) * logs).sum(1) * tensor(batch.entropy_weight)).mean(),
        "logit_loss": (moves * offset.square()).sum() / moves.sum(),
        "approx_kl": (ratio - 1 - change).detach().mean(),
    }
