"""Policy-space response oracles (Lanctot and others, 2017; arXiv 1711.00832).

A population starts with the random player. An oracle learns a best response to a mixture of it for
`period` decisions, and joins it. The next mixture is the Nash equilibrium of the members' results
against each other. The saved player draws its moves as the last mixture does.

Departures: both seats share one population; the oracle learns Q-values from whole games' returns,
and goes on from its last weights; and the mixture is saved as one network, which learns from the
members' moves how likely the mixture is to make each. That is exact only as far as the network
fits them, which `mixture_loss` shows. The members themselves are in the checkpoint.
"""

import copy
import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import linprog
from torch import Tensor

from durak_env import Positions, SettingError
from durak_experiments.algorithms import Decisions, Network, Trainer, epsilon_greedy, summed_back


def learn(
    trainer: Trainer,
    *,
    games: int = 512,
    rollout: int = 16,
    minibatch: int = 512,
    learning_rate: float = 3e-3,
    period: Annotated[int, 1, 10**15, "decisions spent on training each member"] = 100_000,
    match: Annotated[int, 1, 10**9, "and on the match between each pair of members"] = 8000,
    last_to_join: Annotated[float, 0, 1, "of the budget; the rest fits the last mixture"] = 0.75,
    epsilon: Annotated[float, 0, 1, "the chance of a random move"] = 0.1,
    max_norm: Annotated[float, 0, 1e6, "the gradient is clipped to this length"] = 10.0,
) -> None:
    # Its population is one table of results, from the deals of one set of rules.
    trainer.refuse("tables", "opponents", "starts", "reward", "processes")
    trainer.require_room(match=match)
    if trainer.rules.players != 2:
        raise SettingError("algo psro is for two players; for more, use nfsp or selfplay")
    mixture, tensor = trainer.network, trainer.tensor
    oracle = copy.deepcopy(mixture)
    optimiser = torch.optim.Adam(
        [*mixture.parameters(), *oracle.parameters()], learning_rate, fused=True
    )
    league = {"payoffs": np.zeros((1, 1)), "decisions": np.array(0), "is_open": np.array(False)}
    trainer.begin(optimiser, temperature=1, oracle=oracle, league=league)
    members = [None, *(_member(oracle, league, k) for k in range(1, len(league["payoffs"])))]
    table, shares = trainer.games(games), equilibrium(league["payoffs"])

    def policy(seen: Decisions) -> Tensor:
        """The oracle has one seat, and a member that is drawn for the whole game has the other."""
        is_own = seen.seat == seen.game % 2
        who = np.where(is_own, len(members), shares.cumsum()[:-1].searchsorted(seen.lot, "right"))
        logits = _logits([*members, oracle], who, seen, trainer)
        exploring = epsilon_greedy(logits, epsilon)
        return exploring.where(tensor(is_own)[:, None], epsilon_greedy(logits, 0))

    for spent in trainer.rounds():
        played = table.play(policy, games * rollout)
        returns = summed_back(played.reward, 1.0, played.following)
        samples = played.seen().having(
            action=played.action, returns=returns, is_own=played.seat == played.game % 2
        )
        for batch in samples.batches(2 * minibatch, trainer.random):
            own, others = batch[batch.is_own], batch[~batch.is_own]
            if len(own) and len(others):
                q_values = oracle.logits(own, training=True).gather(1, tensor(own.action)[:, None])
                q_loss = (q_values[:, 0] - tensor(own.returns)).square().mean()
                fit = torch.nn.functional.cross_entropy(
                    mixture.logits(others, training=True), tensor(others.action)
                )
                trainer.update(q_loss + fit, max_norm=max_norm, q_loss=q_loss, mixture_loss=fit)
        league["decisions"] += len(played)

        tried = 0
        # A budget that was cut on resuming may leave too little to fit another member.
        is_in_time = spent < (1 + last_to_join) / 2 or len(members) == 1
        league["is_open"] = np.array((league["is_open"] and is_in_time) or spent < last_to_join)
        if league["is_open"] and (league["decisions"] >= period or spent >= last_to_join):
            league |= _weights(oracle, len(members))
            members.append(_member(oracle, league, len(members)))
            deals = math.ceil(match / 2 * len(set(played.game)) / len(played))
            results, tried = _results(members, deals, trainer)
            league["payoffs"] = np.pad(league["payoffs"], (0, 1))
            league["payoffs"][-1, :-1], league["payoffs"][:-1, -1] = results, -results
            league["decisions"], league["is_open"] = np.array(0), np.array(spent < last_to_join)
            table, shares = trainer.games(games), equilibrium(league["payoffs"])
        trainer.report(len(played) + tried, members=len(members), in_mixture=(shares > 0).sum())


def equilibrium(payoffs: NDArray[np.float64]) -> NDArray[np.float64]:
    """A mixture of the rows that no column beats. The game is symmetric, so its value is 0."""
    size = len(payoffs)
    found = linprog(np.zeros(size), -payoffs.T, np.zeros(size), np.ones((1, size)), [1])
    if not found.success:
        raise ValueError(f"the members' results have no equilibrium: {found.message}")
    return found.x.clip(0) / found.x.clip(0).sum()


@torch.no_grad()
def _results(
    members: Sequence[Network | None], deals: int, trainer: Trainer
) -> tuple[NDArray[Any], int]:
    """The newest member's mean reward against each other, from both seats of the same deals; and
    how many decisions that took.
    """
    newest, seed = len(members) - 1, int(trainer.random.integers(2**62))
    positions = Positions.deal(trainer.rules, deals, seed).repeat(2 * newest)
    rivals, seats = np.divmod(np.arange(len(positions)) % (2 * newest), 2)
    decisions = 0
    while len(live := np.flatnonzero(~positions.is_over)):
        seen, actions = trainer.decisions(positions[live]), np.zeros(len(positions), int)
        who = np.where(seen.seat == seats[live], newest, rivals[live])
        actions[live] = _logits(members, who, seen, trainer).argmax(1).cpu().numpy()
        positions.step(actions)
        decisions += len(live)
    rewards = positions.rewards[np.arange(len(positions)), seats]
    return np.bincount(rivals, rewards) / (2 * deals), decisions


def _logits(
    networks: Sequence[Network | None], who: NDArray[Any], seen: Decisions, trainer: Trainer
) -> Tensor:
    """Each decision's logits, from the network that `who` names. None plays at random."""
    logits, seen = trainer.tensor(np.empty(seen.action_mask.shape, np.float32)), seen.seen()
    for k in np.unique(who):
        own, network = seen[who == k], networks[k]
        if network is None:
            lots = trainer.random.random(own.action_mask.shape)
            logits[who == k] = trainer.tensor(np.where(own.action_mask, lots, -np.inf))
        else:
            logits[who == k] = network.logits(own)
    return logits


def _weights(network: Network, k: int) -> dict[str, NDArray[Any]]:
    return {f"{k}.{name}": t.cpu().numpy().copy() for name, t in network.state_dict().items()}


def _member(like: Network, league: dict[str, NDArray[Any]], k: int) -> Network:
    member = copy.deepcopy(like)
    member.load_state_dict(
        {name: torch.tensor(league[f"{k}.{name}"]) for name in like.state_dict()}
    )
    return member
