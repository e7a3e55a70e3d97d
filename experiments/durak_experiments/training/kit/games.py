"""`Games`: many games that a policy plays at once, handed over as they end."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from durak_agents.networks.observed import tokens_of
from durak_env import GameBatch, Positions, TrainingError
from durak_experiments.training.kit.decisions import Decisions, deal_numbers, joined


class Games:
    """Training deals, from `Trainer.games`."""

    def __init__(self, batch: GameBatch, reads_tokens: int, random: np.random.Generator) -> None:
        self._batch, self._reads_tokens, self._random = batch, reads_tokens, random
        self._out = batch.reset()
        self._unfinished: list[Decisions] = []
        self._is_new = np.ones(batch.size, bool)
        self._games, self._deals, self._lengths = np.zeros((3, batch.size), np.int64)
        self._lots = np.zeros((batch.size, batch.rules.players))
        self._begun = 0

    def play(self, policy: Callable[[Decisions], Any], decisions: int) -> Decisions:
        """Play on until games with that many `decisions` have ended, and return those, whole.

        `policy` gives a probability for each action, (decisions, actions), and is called without
        gradients. The other games go on at the next call, so a game may span several policies.
        The rows come game by game, in the order of play; docs/algorithms.md lists the columns.
        """
        steps, count = list(self._unfinished), 0
        while count < max(decisions, 1):
            seen = self._look()
            with torch.no_grad():
                chances = _checked(policy(seen), seen.action_mask)
            totals = chances.cumsum(axis=1, dtype=np.float64)
            actions = (totals > self._random.random((len(seen), 1)) * totals[:, -1:]).argmax(axis=1)
            self._out = out = self._batch.step(actions)
            steps.append(seen.having(action=actions, chances=chances, rewards=out.rewards))
            self._is_new = out.terminated | out.truncated
            self._lengths += 1
            count += self._lengths[self._is_new].sum()
        rows = joined(steps)
        goes_on = np.isin(rows.game, self._games[~self._is_new])
        self._unfinished = [rows[goes_on]]
        ended = np.flatnonzero(~goes_on)
        return _linked(rows[ended[rows.game[ended].argsort(kind="stable")]])

    def positions(self) -> Positions:
        """Copies of the games as they stand. In a policy, they are those that it is asked of."""
        return self._batch.positions()

    def _look(self) -> Decisions:
        out, new, state = self._out, np.flatnonzero(self._is_new), self._batch.state()
        self._games[new] = self._begun + np.arange(len(new))
        self._deals[new], self._lengths[new] = deal_numbers(state[new]), 0
        self._lots[new] = self._random.random(self._lots[new].shape)
        self._begun += len(new)
        return seen_in(self._batch, out.observation, out.action_mask, self._reads_tokens).having(
            state=state,
            seat=out.to_play,
            game=self._games.copy(),
            deal=self._deals.copy(),
            lot=self._lots[np.arange(len(state)), out.to_play],
        )


def seen_in(games: Any, observation: Any, action_mask: Any, reads_tokens: int) -> Decisions:
    seen = Decisions(observation=observation, action_mask=action_mask)
    tokens, lengths = tokens_of(games, reads_tokens)
    return seen.having(tokens=tokens, token_lengths=lengths) if reads_tokens else seen


def _checked(answer: Any, action_mask: NDArray[np.int8]) -> NDArray[np.float32]:
    chances = np.array(answer.cpu().numpy() if torch.is_tensor(answer) else answer, np.float32)
    if chances.shape != action_mask.shape:
        raise TrainingError(
            f"the policy returned the shape {chances.shape}, not {action_mask.shape}: "
            "a probability for each action of each decision"
        )
    legal, everything = np.einsum("ij,ij->i", chances, action_mask), abs(chances).sum(axis=1)
    if not ((abs(legal - 1) < 1e-3) & (everything - legal < 1e-6)).all():
        raise TrainingError(
            "the policy's probabilities must add up to 1 over the legal actions; "
            "if they have become NaN, try a lower learning_rate"
        )
    return chances


def _linked(rows: Decisions) -> Decisions:
    """Whole games, with each decision linked to its seat's next, and what it earned till then."""
    here = np.arange(len(rows))
    by_seat = np.lexsort((rows.seat, rows.game))
    earlier, later = by_seat[:-1], by_seat[1:]
    is_same = (rows.game[earlier] == rows.game[later]) & (rows.seat[earlier] == rows.seat[later])
    following = np.full(len(rows), -1)
    following[earlier[is_same]] = later[is_same]

    ends = rows.game.searchsorted(rows.game, "right")
    earned = np.pad(rows.columns.pop("rewards").cumsum(axis=0, dtype=np.float64), [(1, 0), (0, 0)])
    reward = earned[np.where(following < 0, ends, following), rows.seat] - earned[here, rows.seat]
    return rows.having(
        reward=reward.astype(np.float32),
        following=following,
        next=np.where(here + 1 < ends, here + 1, -1),
    )
