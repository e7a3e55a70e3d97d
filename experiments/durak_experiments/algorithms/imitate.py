"""Behavioural cloning: the policy learns to predict a teacher's moves.

The moves are those in `records`, of every seat or of the one agent that `teacher` names. Without
records, the `teacher` plays itself as the run goes. A share of the deals is held out, with every
game that was played from them, and `held_out_agreement` is measured there.
"""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
import torch
from numpy.typing import NDArray

from durak_env import Player, SettingError
from durak_experiments.algorithms import Decisions, Memory, Trainer


def learn(
    trainer: Trainer,
    *,
    teacher: str | None = None,
    records: str | None = None,
    games: int = 256,
    minibatch: int = 512,
    learning_rate: float = 3e-3,
    held_out: Annotated[float, 0.001, 0.9, "the share of the deals that it never learns"] = 0.1,
    tested: Annotated[int, 1, 10**6, "held-out decisions that it is tested on in a round"] = 4096,
    updates: Annotated[int, 1, 1000, "minibatches in a round"] = 32,
    max_norm: Annotated[float, 0, 1e6, "the gradient is clipped to this length"] = 1.0,
) -> None:
    trainer.refuse("opponents", "reward", *(["starts"] if records else []))
    network, tensor = trainer.network, trainer.tensor
    data: dict[str, Any] = {}  # what tells one record file from another
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, fused=True)
    trainer.begin(optimiser, q_values=False, data=data)
    random, tests = trainer.random, Memory(tested)
    if records is not None:
        moves = trainer.recorded(records, teacher)
        checksum = (moves.deal * (1 + moves.action)).sum()
        if data.setdefault("checksum", checksum) != checksum:
            raise SettingError(f"{records} has changed since the run began; start a new run")
        source = _from_records(trainer, moves, held_out)
    elif teacher is not None:
        source = _from_agent(trainer, teacher, games)
    else:
        raise SettingError("algo imitate needs a --teacher, such as expert, or --records FILE")

    for _ in trainer.rounds():
        moves = source(updates * minibatch)
        is_test = is_held_out(moves.deal, held_out)
        moves = moves.seen().having(action=moves.action)
        tests.add(moves[is_test], random)
        for batch in moves[~is_test].batches(minibatch, random):
            logits = network.logits(batch, training=True)
            loss = torch.nn.functional.cross_entropy(logits, tensor(batch.action))
            trainer.update(loss, max_norm=max_norm)

        figures = {}
        if len(tests):
            batch = tests.sample(tested, random)
            with torch.no_grad():
                agrees = network.logits(batch).argmax(1) == tensor(batch.action)
            figures["held_out_agreement"] = agrees.float().mean()
        trainer.report(len(moves), **figures)


def is_held_out(deals: NDArray[np.int64], share: float) -> NDArray[np.bool_]:
    return deals % 10_000 < share * 10_000


def _from_records(trainer: Trainer, moves: Decisions, share: float) -> Callable[[int], Decisions]:
    if len(set(is_held_out(moves.deal, share))) < 2:
        raise SettingError(
            f"the records have moves from {len(set(moves.deal))} deals, too few to hold out "
            f"{share:.0%} and learn from the rest; record more games"
        )
    return lambda count: moves[trainer.random.permutation(len(moves))[:count]]


def _from_agent(trainer: Trainer, name: str, games: int) -> Callable[[int], Decisions]:
    teachers = [Player(name, rules) for rules in trainer.tables]
    tables = [trainer.games(games, table=k) for k in range(len(teachers))]

    def play(k: int, count: int) -> Decisions:
        def policy(seen: Decisions) -> NDArray[Any]:
            actions = tables[k].positions().choose(teachers[k], int(trainer.random.integers(2**62)))
            return actions[:, None] == np.arange(trainer.tables[k].num_actions)

        return tables[k].play(policy, round(count * trainer.shares[k]))

    return lambda count: Decisions.join([play(k, count) for k in range(len(tables))])
