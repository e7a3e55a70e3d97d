"""`Games`: the one collector of training games, and drawing their moves from a policy."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from durak_agents.internal.names import reported_as
from durak_env import (
    AgentError,
    BatchStep,
    DurakVectorEnv,
    GameBatch,
    Positions,
    Rules,
    SettingError,
    TrainingError,
)
from durak_env.compiler import kernel
from durak_experiments.training.decisions import Decisions, even, next_rows
from durak_experiments.training.tables import Tables, deal_numbers

OPPONENT_FAILED = "an opponent failed"


class Games:
    """Many training games at once, from `Trainer.games`. One that ends is dealt anew.

    `look` and `step` make one move in each. `play` does that until it has whole games.
    """

    def __init__(
        self,
        batches: Mapping[int, "GameBatch | OpposedBatch"],
        tables: Tables,
        random: np.random.Generator,
        watch: Callable[[Decisions, NDArray[Any]], None] | None = None,
    ) -> None:
        self._batches, self._tables, self._random, self._watch = batches, tables, random, watch
        self._outs = [batch.reset() for batch in batches.values()]
        self._edges = np.cumsum([batch.size for batch in batches.values()])
        size, seats = self._edges[-1], max(batch.rules.players for batch in batches.values())
        self._seen: Decisions | None = None
        self._unfinished: list[Decisions] = []
        self._is_new, self._begun = np.ones(size, bool), 0
        self._games, self._deals, self._lengths = np.zeros((3, size), np.int64)
        self._lots = np.zeros((size, seats))

    def __len__(self) -> int:
        return len(self._games)

    def look(self) -> Decisions:
        """The decision that is due in each game. docs/algorithms.md lists the columns."""
        if self._seen is None:
            batches = zip(self._batches.items(), self._outs, strict=True)
            seen = Decisions.join([self._tables.decisions(*own, *out[:3]) for own, out in batches])
            new = np.flatnonzero(self._is_new)
            self._games[new] = self._begun + np.arange(len(new))
            self._deals[new], self._lengths[new] = deal_numbers(seen.state[new]), 0
            self._lots[new] = self._random.random(self._lots[new].shape)
            self._begun += len(new)
            lots = self._lots[np.arange(len(seen)), seen.seat]
            self._seen = seen.having(game=self._games.copy(), deal=self._deals.copy(), lot=lots)
        return self._seen

    def step(self, actions: ArrayLike) -> Decisions:
        """Make a move in each game. Returns the decisions with their `action`, the `rewards` that
        it brought each seat, and whether the game then `ended`.
        """
        seen, actions = self.look(), np.asarray(actions)
        if actions.shape != (len(self),):
            raise SettingError(
                f"give one action for each of {len(self)} games, not {actions.shape}"
            )
        parts = zip(self._batches.values(), np.split(actions, self._edges[:-1]), strict=True)
        self._outs, self._seen = [batch.step(own) for batch, own in parts], None
        self._is_new = np.concatenate([out.terminated | out.truncated for out in self._outs])
        self._lengths += 1
        rewards = np.concatenate(even(*(out.rewards for out in self._outs)))
        return seen.having(action=actions, rewards=rewards, ended=self._is_new.copy())

    def play(self, policy: Callable[[Decisions], Any], decisions: int) -> Decisions:
        """Play on until games with that many `decisions` have ended, and return those, whole.

        `policy` gives a probability for each action, (decisions, actions), and is called without
        gradients. The other games go on at the next call, so a game may span several policies.
        The rows come game by game, in the order of play; docs/algorithms.md lists the columns.
        """
        steps, count = list(self._unfinished), 0
        while count < max(decisions, 1):
            seen = self.look()
            with torch.no_grad():
                chances = _checked(policy(seen), seen.action_mask)
                if self._watch and len(steps) == len(self._unfinished):  # the first move
                    self._watch(seen, chances)
            steps.append(self.step(draw(chances, self._random)).having(chances=chances))
            count += self._lengths[self._is_new].sum()
        rows = Decisions.join(steps)
        goes_on = np.isin(rows.game, self._games[~self._is_new])
        self._unfinished = [rows[np.flatnonzero(goes_on)]]
        ended = np.flatnonzero(~goes_on)
        return _linked(rows[ended[rows.game[ended].argsort(kind="stable")]])

    def positions(self) -> Positions:
        """Copies of the games as they stand. In a policy, they are those that it is asked of."""
        first, *others = self._batches.values()
        if isinstance(first, OpposedBatch):
            raise SettingError("this algorithm looks at positions, so it cannot take opponents")
        if others:
            raise SettingError("positions have one set of rules; use trainer.games(size, table=k)")
        return first.positions()


def draw(chances: Any, random: np.random.Generator) -> NDArray[np.int64]:
    """An action for each row of probabilities, (decisions, actions), in an array or a tensor."""
    rows = _array(chances)
    if rows.ndim != 2:
        raise SettingError(f"draw needs a row of probabilities for each decision, not {rows.shape}")
    actions = np.full(len(rows), -1)
    _draw(rows, random.random(len(rows)), actions)
    if (actions < 0).any():
        raise TrainingError(
            "the policy's probabilities are all 0 or have become NaN; try a lower learning_rate"
        )
    return actions


@kernel
def _draw(chances: Any, lots: Any, actions: Any) -> None:
    for i in range(len(chances)):
        left = lots[i]
        for action in range(chances.shape[1]):
            if chances[i, action] > 0:
                actions[i], left = action, left - chances[i, action]
                if left < 0:
                    break


def _array(chances: Any) -> NDArray[np.float32]:
    numbers = chances.detach().cpu().numpy() if torch.is_tensor(chances) else chances
    return np.ascontiguousarray(numbers, np.float32)


def _checked(answer: Any, action_mask: NDArray[np.int8]) -> NDArray[np.float32]:
    chances = _array(answer).copy()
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
    here, following = np.arange(len(rows)), next_rows(rows.game, rows.seat)
    ends = rows.game.searchsorted(rows.game, "right")
    earned = np.pad(rows.rewards.cumsum(axis=0, dtype=np.float64), [(1, 0), (0, 0)])
    reward = earned[np.where(following < 0, ends, following), rows.seat] - earned[here, rows.seat]
    links = {"following": following, "next": np.where(rows.ended, -1, here + 1)}
    return rows.having(reward=reward.astype(np.float32), **links)


class OpposedBatch:
    """Games against fixed opponents, as a `GameBatch` in which the learner is always to play."""

    def __init__(self, rules: Rules, size: int, seed: int, **settings: Any) -> None:
        self.rules, self.size, self._seed = rules, size, seed
        self._games = DurakVectorEnv(size, rules=rules, autoreset_mode="SameStep", **settings)
        self.state, self.tokens = self._games.state, self._games.tokens
        self.close = self._games.close
        # By the learner's seat: what each seat gets, on average, for each unit of its result.
        seats = np.arange(rules.players)
        alone = np.where(seats[:, None] == seats, 1, -1 / (rules.players - 1))
        self._results = (-1.0) ** (seats[:, None] + seats) if rules.teams else alone

    def reset(self) -> BatchStep:
        with reported_as(AgentError, OPPONENT_FAILED):
            observations, info = self._games.reset(seed=self._seed)
        self._seats = info["seat"]
        rewards = np.zeros((self.size, self.rules.players), np.float32)
        ended = np.zeros((2, self.size), bool)
        return BatchStep(observations, info["action_mask"], self._seats, rewards, *ended)

    def step(self, actions: NDArray[Any]) -> BatchStep:
        with reported_as(AgentError, OPPONENT_FAILED):
            observations, own, *ended, info = self._games.step(actions)
        results = info["final_info"]["result"] if "final_info" in info else np.zeros(self.size)
        rewards = (results[:, None] * self._results[self._seats]).astype(np.float32)
        rewards[np.arange(self.size), self._seats] = own
        self._seats = info["seat"]  # A new game may seat the learner elsewhere.
        return BatchStep(observations, info["action_mask"], self._seats, rewards, *ended)
