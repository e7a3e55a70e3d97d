"""`LearnerBatch`: many games in which the caller holds one seat and agents hold the rest."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numba
import numpy as np
from numpy.typing import NDArray

from durak_env import checks
from durak_env.batch.features import FeatureFunction, Observer
from durak_env.batch.shaping import RewardFunction, Shaper
from durak_env.batch.slots import Slots, forfeits
from durak_env.engine import turns
from durak_env.engine.actions import FORFEIT, NO_ACTION
from durak_env.engine.state import NOBODY, TRUNCATED, copy_states
from durak_env.errors import IllegalMoveError, ResetNeededError
from durak_env.game.actions import Indices
from durak_env.game.array import GameArray, full_states
from durak_env.game.game import Game
from durak_env.game.lineup import Lineup
from durak_env.game.players import AgentLike
from durak_env.game.positions import Starts
from durak_env.game.rules import Rules, resolve_rules
from durak_env.game.token_cache import Tokens
from durak_env.game.view import View
from durak_env.locking import exclusive, lock_of
from durak_env.pickling import pickled

MAX_OPPONENTS = 1000
_NO_ACTIONS = np.empty(0, np.int64)
_LONE_ACTIONS = [np.array([action], np.int64) for action in range(FORFEIT)]


class LearnerStep(NamedTuple):
    rewards: NDArray[np.float32]  # shaped, if the user asked
    results: NDArray[np.float32]  # never shaped
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


@pickled
class LearnerBatch:
    """The core of the single-agent environments, whose keyword arguments are these."""

    def __init__(
        self,
        size: int,
        /,
        *,
        rules: Rules | None = None,
        opponents: AgentLike | Sequence[AgentLike] = "random",
        seat: int | None = None,
        history: int = 0,
        features: FeatureFunction | None = None,
        reward: RewardFunction | None = None,
        skip_forced: bool = True,
        on_illegal: str = "raise",
        purpose: str = "training",
        starts: Starts | None = None,
        **fields: Any,
    ) -> None:
        self.rules = resolve_rules(rules, fields, beside=LearnerBatch)
        last_seat = self.rules.players - 1
        self._pinned = NOBODY if seat is None else checks.integer("seat", seat, 0, last_seat)
        self._forfeits = forfeits(on_illegal)
        self.observer = Observer(self.rules, history, features)
        self.slots = Slots(
            self.rules, size, None, purpose=purpose, skip_forced=skip_forced, starts=starts
        )
        listed = isinstance(opponents, Sequence) and not isinstance(opponents, str | os.PathLike)
        agents: Any = opponents if listed else [opponents]
        checks.integer("the number of opponents", len(agents), 1, MAX_OPPONENTS)
        self._lineup = Lineup(self.slots, agents, at_once=self.slots.size)
        self._shaper = None if reward is None else Shaper(reward, self.observer.layout, size, 1)

        self.seats = np.zeros(size, np.int64)
        self.masks = np.zeros((size, self.rules.num_actions), np.int8)
        self._observations = np.zeros((size, self.observer.layout.size), np.int8)
        # Games that were over before the learner had a choice, as shown to it for one step.
        self._formalities: dict[int, Game] = {}
        self._ready = False

    def observations(self, which: Indices | None = None) -> NDArray[Any]:
        """What the learner sees in these games, or in all, as a new array."""
        rows = self._observations
        return self.observer.extend(rows.copy() if which is None else rows[which])

    def report_alone(self, result: float) -> tuple[NDArray[Any], dict[str, Any]]:
        """Gymnasium's observation and info for a batch of one game, as new arrays."""
        info = {"action_mask": self.masks[0].copy(), "seat": self.seats.item(), "result": result}
        if self.observer.features is None:
            return self._observations[0].copy(), info
        return self.observations()[0], info

    @exclusive
    def states(self) -> NDArray[np.int8]:
        """Each game as the learner was last shown it, from its seat, with the hidden cards."""
        self.require_reset()
        states = copy_states(self.slots.states)
        for i, game in self._formalities.items():
            states[i] = game._now[0]
        states["to_play"] = self.seats  # A finished game would be seen from its last mover.
        return full_states(self.rules, states)

    @exclusive
    def tokens(self, last: int | None) -> Tokens:
        """The learner's history in each game, as it was last shown it."""
        self.require_reset()
        games: GameArray = self.slots
        if self._formalities:
            games, shown = games.take(games.all), GameArray.of(list(self._formalities.values()))
            games.put(np.array(list(self._formalities)), shown, shown.all)
        return games.tokens(games.all, self.seats, last)

    @exclusive
    def view(self, i: int) -> View:
        """What the learner knows in game i."""
        self.require_reset()
        seat = int(self.seats[i])
        return (
            self._formalities[i].view(seat) if i in self._formalities else self.slots.view(i, seat)
        )

    @exclusive
    def game(self, i: int) -> Game:
        """A copy of game i as the learner was last shown it."""
        self.require_reset()
        return self._formalities[i].copy() if i in self._formalities else self.slots.game(i)

    @exclusive
    def reset(self, seed: int | None, given: Mapping[int, Game] | None = None) -> None:
        """Start every game anew: game i from a copy of `given[i]`, or else from its next deal."""
        # Without a seed one is drawn only now, so that copies of a new environment differ.
        if seed is not None or self.slots.episodes[0] < 0:
            self.slots.reseed(checks.seed(seed))
        self.restart(self.slots.all, given)

    @exclusive
    def restart(self, which: Indices, given: Mapping[int, Game] | None = None) -> None:
        games, seats = self.slots, self.seats
        self._ready = False
        # In a game that is under way the learner takes the seat to play, unless it is pinned.
        movers, is_free = games.deal(which), self._pinned == NOBODY
        seats[which] = movers if is_free and movers is not None else self._pinned
        for i, game in given.items() if given else ():
            games.place(i, game)
            seats[i] = game._fields["to_play"] if is_free else self._pinned
        self._lineup.seat_learner(which, games.seed, games.episodes, seats)
        any_ended = self._take_turns(which, _NO_ACTIONS)

        if self._formalities:
            self._formalities = {i: g for i, g in self._formalities.items() if i not in which}
        for i in which[games.to_play(which) == NOBODY].tolist() if any_ended else ():
            self._hold_back(i, int(games.given[i]))
        if self._shaper:
            self._shaper.forget(which)
            self._shaper.rewards(which, np.zeros_like(which), self._observations[which])
        self._ready = True

    def _hold_back(self, i: int, since: int) -> None:
        """A reset may not end a game: offer the learner's last forced move, or else a pass."""
        game, seat = self.slots.game(i), int(self.seats[i])
        own = [n for n, (mover, _) in enumerate(game.history) if mover == seat and n >= since]
        self._formalities[i] = game.rewound(own[-1]) if own else game
        view = self._formalities[i].view(seat)
        self._observations[i] = view.observation(self.observer.history)
        self.masks[i] = view.action_mask()
        if not own:
            self.masks[i, self.rules.action("pass")] = 1

    @exclusive
    def step(self, actions: Any, idle: NDArray[np.bool_] | None = None) -> LearnerStep:
        """Make the learner's move and the replies in every game. Ended games await `restart`.

        Games that are `idle` ignore their actions, and have no reward and no flag.
        """
        self.require_reset()
        games, everyone = self.slots, self.slots.all
        checked = games.as_actions(actions)
        active = np.ones(games.size, bool) if idle is None else ~idle
        for i in np.flatnonzero(active & (self.masks[everyone, checked] == 0)).tolist():
            if not self._forfeits:
                raise IllegalMoveError(self._refusal(i, checked[i]))
            if i in self._formalities and not self._formalities[i].is_over:
                forfeited = self._formalities[i].copy()
                forfeited.forfeit()
                games.place(i, forfeited)

        self._ready = False
        self._formalities = {}
        checked[~active] = NO_ACTION
        self._take_turns(everyone, checked)
        rewards = results = np.where(active, games.rewards(everyone)[everyone, self.seats], 0)
        if self._shaper:
            self._shaper.forget(np.flatnonzero(~active))
            first = np.zeros_like(everyone)
            rewards = self._shaper.rewards(everyone, first, self._observations, results)
        self._ready = True
        return LearnerStep(
            rewards, results, active & games.terminated(), active & games.truncated()
        )

    def step_alone(self, action: int) -> tuple[float, float, bool, bool]:
        """`step` for a batch of one game and an action in range, without arrays to fill."""
        with lock_of(self):
            if self._formalities or self._shaper or not (self._ready and self.masks.item(action)):
                reward, result, terminated, truncated = self.step([action])
                return reward.item(), result.item(), terminated.item(), truncated.item()
            games = self.slots
            self._ready = False
            is_over = self._take_turns(games.all, _LONE_ACTIONS[action])
            self._ready = True
            if not is_over:
                return 0.0, 0.0, False, False
            paid = games.rewards(games.all).item(self.seats.item())
            is_cut_off = games.states["phase"].item() == TRUNCATED
            return paid, paid, not is_cut_off, is_cut_off

    def _take_turns(self, which: Indices, actions: Indices) -> bool:
        """Play `actions` and the replies, and look at these games; return whether any is over.

        Both arrays must be contiguous int64.
        """
        games = self.slots
        while True:
            met = self._turns(games.logs, which, actions)
            if not met & turns.UNSETTLED:
                return met == turns.ENDED
            games.make_room(int(games.lengths.max()))
            self._lineup.play_on(which)
            actions = _NO_ACTIONS

    @functools.cached_property
    def _turns(self) -> Callable[[Any, Indices, Indices], int]:
        """`take_turns` with the arguments that stay the same, and no check of any one's type.

        Gathering and checking them would cost a lone game more than playing it.
        """
        games = self.slots
        fixed = (
            *(games.states, games.lengths, games.skip_forced, *self._lineup.compiled()),
            *(self.seats, self.observer.history, self._observations, self.masks),
        )
        kinds = tuple(map(numba.typeof, (*fixed, games.logs, games.all, _NO_ACTIONS)))
        return functools.partial(cast(Any, turns.take_turns).compile(kinds), *fixed)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_turns"}

    def _refusal(self, i: int, action: int) -> str:
        game = self.game(i)
        reason = "the learner can only pass" if game.is_over else game._refusal(action)
        where = f"game {i}: " if self.slots.size > 1 else ""
        return f"{where}action {action} is illegal: {reason}"

    def close(self) -> None:
        self._lineup.close()

    def require_reset(self) -> None:
        if not self._ready:
            raise ResetNeededError(
                "call reset() first: the environment is new, or its last call failed"
            )
