"""`Games`: a `GameBatch` for each table, stepped as one and encoded as tensors."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_env import GameBatch
from durak_env.core import MAX_PLAYERS
from durak_experiments.training.run import Run
from durak_experiments.training.selfplay.opposed import OpposedBatch
from durak_experiments.training.settings import games_by_rules


class Sight(NamedTuple):
    """One decision in every game. The legal moves of all of them are in one list."""

    positions: Tensor  # (games, columns): what the seat to play sees
    secrets: Tensor  # (games, columns): the hidden cards, for the critic alone
    moves: Tensor  # (moves, columns)
    rows: Tensor  # (moves,): the game of each move


class Games:
    """The games of one process. Arrays by seat have MAX_PLAYERS columns at any table."""

    def __init__(
        self, run: Run, games: int, seed: int, dtype: torch.dtype, opponents: Sequence[str] = ()
    ) -> None:
        settings = run.settings
        self._encoders, self._device, self._dtype = run.encoders, run.processes.device, dtype
        make: Any = GameBatch
        if opponents:
            make = functools.partial(OpposedBatch, opponents=opponents)
        own = {"history": settings.history, "features": run.features, "reward": run.reward}
        self._batches = [
            make(rules, size, seed + (table << 32), **own)
            for table, (rules, size) in enumerate(games_by_rules(settings, games))
        ]
        self._outs = [batch.reset() for batch in self._batches]
        self._edges = np.cumsum([0, *(batch.size for batch in self._batches)])
        self.size = int(self._edges[-1])
        self.players = np.concatenate([np.full(b.size, b.rules.players) for b in self._batches])

    def look(self) -> tuple[Sight, Indices, Indices, Indices]:
        """The decisions; the game and the action of each move; and each game's seat to play."""
        each = [
            encoder.encode(out.observation, out.action_mask)
            for encoder, out in zip(self._encoders, self._outs, strict=True)
        ]
        secrets = [
            encoder.secrets(decisions, batch.state())
            for encoder, decisions, batch in zip(self._encoders, each, self._batches, strict=True)
        ]
        rows = np.concatenate([d.rows + first for d, first in zip(each, self._edges, strict=False)])
        sight = Sight(
            self._tensor([decisions.positions for decisions in each]),
            self._tensor(secrets),
            self._tensor([decisions.moves for decisions in each]),
            torch.from_numpy(rows).to(self._device),
        )
        actions = np.concatenate([decisions.actions for decisions in each])
        return sight, rows, actions, np.concatenate([out.to_play for out in self._outs])

    def close(self) -> None:
        """End the processes of opponents that are programs."""
        for batch in self._batches:
            if isinstance(batch, OpposedBatch):
                batch.close()

    def _tensor(self, parts: list[Floats]) -> Tensor:
        tensors = [torch.from_numpy(part).to(self._device, self._dtype) for part in parts]
        return torch.cat(tensors) if tensors[1:] else tensors[0]

    def step(self, actions: Indices) -> tuple[Floats, NDArray[np.bool_]]:
        """Play; return the rewards by absolute seat, and which games ended."""
        rewards = np.zeros((self.size, MAX_PLAYERS), np.float32)
        for table, (batch, out) in enumerate(zip(self._batches, self._outs, strict=True)):
            games = slice(*self._edges[table : table + 2])
            batch.step(actions[games], out=out)
            rewards[games, : batch.rules.players] = out.rewards
        return rewards, np.concatenate([out.terminated | out.truncated for out in self._outs])


def typical_sight(run: Run) -> Sight:
    """Decisions from all stages of some random games, the same in every process."""
    games, sights = Games(run, 64, run.settings.seed, torch.float32), []
    random = np.random.default_rng(run.settings.seed)
    for _ in range(120):
        sight, rows, actions, _ = games.look()
        sights.append(sight)
        counts = np.bincount(rows)
        games.step(actions[counts.cumsum() - 1 - random.integers(counts)])
    return join(sights)


def join(sights: list[Sight]) -> Sight:
    """Several steps of the same games as one larger batch."""
    games = len(sights[0].positions)
    shifted = [sight._replace(rows=sight.rows + k * games) for k, sight in enumerate(sights)]
    return Sight(*map(torch.cat, zip(*shifted, strict=True))) if sights[1:] else sights[0]
