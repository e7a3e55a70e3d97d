"""`Games`: a `GameBatch` for each table, stepped as one."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.networks.observed import Observed, join, tokens_of
from durak_env import GameBatch
from durak_env.core import MAX_PLAYERS
from durak_experiments.training.run import Run
from durak_experiments.training.selfplay.opposed import OpposedBatch
from durak_experiments.training.settings import games_by_rules


class Games:
    """The games of one process. Arrays by seat have MAX_PLAYERS columns at any table."""

    def __init__(self, run: Run, seed: int) -> None:
        settings = run.settings
        self._reads_tokens = run.trainee.blank.reads_tokens
        make: Any = GameBatch
        if settings.opponents:
            make = functools.partial(OpposedBatch, opponents=settings.opponents)
        own = {"history": settings.history, "features": run.features, "reward": run.reward}
        self._batches = [
            make(rules, size, seed + (table << 32), starts=run.starts, **own)
            for table, (rules, size) in enumerate(games_by_rules(settings))
        ]
        self._outs = [batch.reset() for batch in self._batches]
        self.players = np.concatenate([np.full(b.size, b.rules.players) for b in self._batches])
        self.size = len(self.players)
        edges = np.cumsum([batch.size for batch in self._batches])
        self._by_table = np.split(np.arange(self.size), edges[:-1])

    def look(self) -> tuple[list[Observed], Indices]:
        """The decisions at each table, and each game's seat to play."""
        tables = []
        for batch, out in zip(self._batches, self._outs, strict=True):
            seen = out.observation, out.action_mask, *tokens_of(batch, self._reads_tokens)
            tables.append(Observed(batch.layout, *seen, batch.state()))
        return tables, np.concatenate([out.to_play for out in self._outs])

    def step(self, actions: Indices) -> tuple[Floats, NDArray[np.bool_]]:
        """Play; return the rewards by absolute seat, and which games ended."""
        rewards = np.zeros((self.size, MAX_PLAYERS), np.float32)
        for table, (batch, games) in enumerate(zip(self._batches, self._by_table, strict=True)):
            self._outs[table] = out = batch.step(actions[games])
            rewards[games, : batch.rules.players] = out.rewards
        return rewards, np.concatenate([out.terminated | out.truncated for out in self._outs])

    def gather(
        self, looks: Sequence[list[Observed]], steps: Indices
    ) -> tuple[list[Observed], Indices]:
        """Some `steps` of `looks` as one, and each decision's place in a flat (steps, games)."""
        tables = [join(parts) for parts in zip(*(looks[step] for step in steps), strict=True)]
        places = [(steps[:, None] * self.size + games).ravel() for games in self._by_table]
        return tables, np.concatenate(places)

    def close(self) -> None:
        """End the processes of opponents that are programs."""
        for batch in self._batches:
            if isinstance(batch, OpposedBatch):
                batch.close()
