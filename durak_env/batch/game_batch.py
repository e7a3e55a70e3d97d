"""`GameBatch`: thousands of games a call, every seat played by the caller."""

import copy
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from durak_env import checks
from durak_env.batch.features import FeatureFunction, Observer
from durak_env.batch.shaping import RewardFunction, Shaper
from durak_env.batch.slots import Slots, forfeits
from durak_env.engine import many
from durak_env.engine.randomness import PURPOSES, as_key
from durak_env.errors import ResetNeededError, SettingError
from durak_env.game import actions as action_checks
from durak_env.game.actions import Indices
from durak_env.game.array import Bytes, GameArray, full_states
from durak_env.game.game import Game
from durak_env.game.layout import Layout
from durak_env.game.positions import Positions, Starts
from durak_env.game.rules import Rules, resolve_rules
from durak_env.game.token_cache import Tokens
from durak_env.locking import exclusive
from durak_env.pickling import pickled

MAX_THREADS = 256
_NO_PROCESS = -1


@pickled
class BatchStep(NamedTuple):
    """What a batch returns. Where a game ended, the last three fields describe the old game."""

    observation: NDArray[Any]  # (size, values), of the seat to play
    action_mask: NDArray[np.int8]  # (size, actions)
    to_play: NDArray[np.int64]  # (size,)
    rewards: NDArray[np.float32]  # (size, players), by absolute seat
    terminated: NDArray[np.bool_]  # (size,)
    truncated: NDArray[np.bool_]  # (size,)


@pickled
class GameBatch:
    """Games that step together. One that ends restarts in the same step.

    Game i plays the deals `Game(rules, seed, slot=i, episode=0, 1, ...)`, whatever the size of
    the batch and the number of threads. Given `starts`, positions or a list of games, the same
    numbers choose one of those in place of a deal.

    >>> batch = GameBatch(Rules(), size=1024, seed=0)
    >>> out = batch.reset()
    >>> out = batch.step(out.action_mask.argmax(axis=1))
    >>> out.rewards.shape
    (1024, 2)
    """

    _finals: GameArray | None = None  # the games that the last step ended, once they are needed
    _offered: Indices | None = None  # the masks of the last step as bits, if they still hold
    # Until the first reset, a seed that nobody gave is good only in the process that drew it, and
    # not in a copy. Otherwise the copies of a new batch would all deal the same games.
    _seed_drawn_by: int | None = None

    def __init__(
        self,
        rules: Rules | None = None,
        size: int = 1024,
        seed: int | None = None,
        *,
        threads: int = 1,
        history: int = 0,
        features: FeatureFunction | None = None,
        reward: RewardFunction | None = None,
        skip_forced: bool = True,
        on_illegal: str = "raise",
        purpose: str = "training",
        starts: Starts | None = None,
    ) -> None:
        self.rules = resolve_rules(rules)
        self._threads = checks.integer("threads", threads, 1, MAX_THREADS)
        self._forfeits = forfeits(on_illegal)
        self._observer = Observer(self.rules, history, features)
        self._slots = Slots(
            self.rules, size, seed, purpose=purpose, skip_forced=skip_forced, starts=starts
        )
        self._seed_drawn_by = os.getpid() if seed is None else None
        self.size = self._slots.size
        self.layout = self._observer.layout
        self.state_layout = Layout(self.rules, state=True)
        players = self.rules.players
        self._shaper = None if reward is None else Shaper(reward, self.layout, self.size, players)
        self._ended_after = np.full(self.size, -1)  # moves, for games that the last step ended
        self._ready = False
        self._pool: tuple[int, ThreadPoolExecutor] | None = None
        self._forms: tuple[tuple[tuple[int, ...], np.dtype[Any]], ...] = (
            ((self.size, self._observer.size), self._observer.dtype),
            ((self.size, self.rules.num_actions), np.dtype(np.int8)),
            ((self.size,), np.dtype(np.int64)),
            ((self.size, players), np.dtype(np.float32)),
            ((self.size,), np.dtype(bool)),
            ((self.size,), np.dtype(bool)),
        )

    @property
    def seed(self) -> int:
        """The seed of the deals, also when none was given."""
        if self._seed_drawn_by not in (None, os.getpid()):
            self._slots.reseed(checks.seed(None))
            self._seed_drawn_by = os.getpid()
        return self._slots.seed

    @property
    def episodes(self) -> Indices:
        """The episode that each game is in, from 0."""
        return self._slots.episodes.copy()

    @exclusive
    def reset(self, seed: int | None = None, *, out: BatchStep | None = None) -> BatchStep:
        """Deal every game its next episode or, given a `seed`, that seed's first."""
        out, games = self._buffers(out), self._slots
        if seed is not None or self._seed_drawn_by is not None:
            games.reseed(self.seed if seed is None else seed)
        self._seed_drawn_by = None
        self._ready, self._finals, self._offered = False, None, None
        games.deal(games.all)
        self._ended_after[:] = -1
        out.to_play[:] = games.to_play(games.all)
        out.action_mask[:] = games.masks(games.all)
        out.rewards[:] = out.terminated[:] = out.truncated[:] = 0
        observation = games.observe(games.all, out.to_play, self.layout.history)
        if self._shaper:
            self._shaper.forget(games.all)
        return self._finish(observation, out)

    @exclusive
    def step(self, actions: ArrayLike, *, out: BatchStep | None = None) -> BatchStep:
        """Make one move in every game. If any action is bad, no game moves.

        The arrays are new unless `out` gives a `BatchStep` of arrays to write into.
        """
        self._require_reset()
        out, games = self._buffers(out), self._slots
        checked = games.as_actions(actions) if self._forfeits else self._legal(actions)
        observation = out.observation
        if self._observer.features is not None:
            observation = np.empty((self.size, self.layout.size), np.int8)

        self._ready, self._finals = False, None
        history, redeal = self.layout.history, games.starts is None
        deals, are_legal = (PURPOSES[games.purpose], as_key(games.seed)), not self._forfeits
        offered = np.empty((self.size, 3), np.int64) if self._offered is None else self._offered
        arguments = (
            (games.states, games.logs, games.lengths, games.episodes, self._ended_after, offered),
            (*deals, history, games.skip_forced, redeal, are_legal),
            checked,
            (observation, *out[1:]),
        )
        games.make_room(max(self._in_threads(lambda a, b: many.step_all(*arguments, a, b))))
        self._offered = offered if redeal else None
        if not redeal:
            self._restart(observation, out)
        elif games.is_followed:
            games.forget(self._ended())
        return self._finish(observation, out)

    def _legal(self, actions: ArrayLike) -> Indices:
        """A private int64 copy of `actions`, if each is legal in its game."""
        games, given = self._slots, action_checks.as_integers(actions, self.size)
        if self._offered is not None and given.dtype.kind in "iu":
            checked = given.astype(np.int64)
            if many.are_offered(self._offered, self.rules.deck, checked):
                return checked
        return action_checks.legal(self.rules, games.states, games.all, given)

    def _restart(self, observation: Bytes, out: BatchStep) -> None:
        """Begin the games that ended from their starts, which a step's kernel cannot do."""
        games, ended = self._slots, self._ended()
        if len(ended):
            self._finals = games.take(ended)
            games.deal(ended)
            out.to_play[ended] = seats = games.to_play(ended)
            observation[ended] = games.observe(ended, seats, self.layout.history)
            out.action_mask[ended] = games.masks(ended)

    def _ended(self) -> Indices:
        return np.flatnonzero(self._ended_after >= 0)

    def _in_threads(self, work: Callable[[int, int], int]) -> list[int]:
        """`work(first, stop)` for each thread's share of the games, in their order."""
        if self._threads == 1:
            return [work(0, self.size)]
        # A forked process inherits the pool but not its threads.
        if self._pool is None or self._pool[0] != os.getpid():
            self._pool = os.getpid(), ThreadPoolExecutor(self._threads - 1)
        edges = (self.size * part // self._threads for part in range(self._threads + 1))
        mine, *others = itertools.pairwise(edges)
        jobs = [self._pool[1].submit(work, *part) for part in others]
        try:
            first = work(*mine)
        finally:
            wait(jobs)
        return [first, *(job.result() for job in jobs)]

    def _finish(self, observation: Bytes, out: BatchStep) -> BatchStep:
        if self._shaper:
            self._shape(self._shaper, observation, out)
        if observation is not out.observation:
            out.observation[:] = self._observer.extend(observation)
        self._ready = True
        return out

    def _shape(self, shaper: Shaper, observation: Bytes, out: BatchStep) -> None:
        ended, players = self._ended(), self.rules.players
        if len(ended):
            which, seats = ended.repeat(players), np.tile(np.arange(players), len(ended))
            last = self._last_observations()
            out.rewards[which, seats] = shaper.rewards(
                which, seats, last, out.rewards[which, seats]
            )
            shaper.forget(ended)
        everyone = self._slots.all
        out.rewards[everyone, out.to_play] += shaper.rewards(everyone, out.to_play, observation)

    @exclusive
    def state(self) -> Bytes:
        """Each game with its hidden cards, from the seat to play, as in `state_layout`."""
        self._require_reset()
        return full_states(self.rules, self._slots.states)

    @exclusive
    def tokens(self, last: int | None = None) -> Tokens:
        """The whole history that each seat to play knows, or its `last` tokens; and the lengths.

        The tokens are int8 of the shape (games, longest, 4), oldest first and padded with zeros.
        Their columns are the kind, the seat counted from the observer, the rank and the suit;
        docs/observations.md lists the values. Nothing is spent on them until this is called.
        """
        self._require_reset()
        return self._slots.tokens(self._slots.all, self._slots.movers(), last)

    @exclusive
    def positions(self) -> Positions:
        """A copy of every game as it stands."""
        self._require_reset()
        return Positions._holding(self._slots.take(self._slots.all))

    @exclusive
    def game(self, i: int) -> Game:
        """A copy of game i, with its whole history."""
        self._require_reset()
        return self._slots.game(self._slots.index(i))

    @exclusive
    def final_game(self, i: int) -> Game:
        """The game that the last step ended at index i."""
        self._require_reset()
        i = self._slots.index(i)
        if self._ended_after[i] < 0:
            raise SettingError(f"game {i} did not end in the last step; game({i}) gives it")
        return self._final_games().game(int(np.searchsorted(self._ended(), i)))

    @exclusive
    def final_observations(self) -> NDArray[Any]:
        """(games, players, values): what each seat saw last in the games that the last step ended.

        The games are in the order of `np.flatnonzero(out.terminated | out.truncated)`.
        """
        self._require_reset()
        rows = self._observer.extend(self._last_observations())
        return rows.reshape(-1, self.rules.players, self._observer.size)

    def _final_games(self) -> GameArray:
        if self._finals is None:
            ended = self._ended()
            self._finals = self._slots.previous(ended, self._ended_after[ended])
        return self._finals

    def _last_observations(self) -> Bytes:
        games, players = self._final_games(), self.rules.players
        rows, seats = np.divmod(np.arange(games.size * players), players)
        return games.observe(rows, seats, self.layout.history)

    def _buffers(self, out: BatchStep | None) -> BatchStep:
        if out is None:
            return BatchStep(*(np.empty(shape, dtype) for shape, dtype in self._forms))
        if not isinstance(out, BatchStep):
            raise SettingError("out must be a BatchStep, such as an earlier step returned")
        for name, array, (shape, dtype) in zip(out._fields, out, self._forms, strict=True):
            if not (
                type(array) is np.ndarray
                and array.shape == shape
                and array.dtype == dtype
                and array.flags.carray
            ):
                raise SettingError(
                    f"out.{name} must be a writable, contiguous {dtype} array of shape {shape}"
                )
        return out

    def _require_reset(self) -> None:
        if not self._ready:
            raise ResetNeededError("call reset() first: the batch is new, or its last call failed")

    def __len__(self) -> int:
        return self.size

    def __getstate__(self) -> dict[str, Any]:
        left_behind = {"_pool": None, "_seed_drawn_by": self._seed_drawn_by and _NO_PROCESS}
        kept = {name: value for name, value in vars(self).items() if name != "_offered"}
        return kept | left_behind | ({} if self._slots.starts else {"_finals": None})

    def __copy__(self) -> "GameBatch":
        return copy.deepcopy(self)
