"""`LearnerBatch`: many games in which the caller holds one seat and agents hold the rest."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_env import checks
from durak_env.batch.features import FeatureFunction, Observer
from durak_env.batch.shaping import RewardFunction, Shaper
from durak_env.batch.slots import Slots, forfeits
from durak_env.engine import seating
from durak_env.engine.randomness import as_key
from durak_env.engine.state import NOBODY, copy_states
from durak_env.errors import IllegalMoveError, ResetNeededError
from durak_env.game.actions import Indices
from durak_env.game.array import GameArray, full_states
from durak_env.game.chronicle import Tokens
from durak_env.game.game import Game
from durak_env.game.lineup import Lineup
from durak_env.game.players import AgentLike, Player
from durak_env.game.positions import Starts
from durak_env.game.rules import Rules, resolve_rules
from durak_env.game.view import View
from durak_env.locking import exclusive

MAX_OPPONENTS = 1000


class Outcome(NamedTuple):
    rewards: NDArray[np.float32]  # shaped, if the user asked
    results: NDArray[np.float32]  # never shaped
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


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
        self._opponents = checks.integer("the number of opponents", len(agents), 1, MAX_OPPONENTS)
        self._lineup = Lineup(self.slots, agents, at_once=self.slots.size)
        self._shaper = None if reward is None else Shaper(reward, self.observer.layout, size, 1)

        self.seats = np.zeros(size, np.int64)
        self.masks = np.zeros((size, self.rules.num_actions), np.int8)
        self._observations = np.zeros((size, self.observer.layout.size), np.int8)
        # Games that were over before the learner had a choice, as shown to it for one step.
        self._formalities: dict[int, Game] = {}
        self._ready = False

    def observations(self, which: Indices) -> NDArray[Any]:
        """What the learner sees in these games, as a new array."""
        return self.observer.extend(self._observations[which])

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
        games, given = self.slots, given or {}
        self._ready = False
        # In a game that is under way the learner takes the seat to play, unless it is pinned.
        pinned = np.full(len(which), NOBODY)
        movers = games.deal(which)
        if games.starts:
            pinned[:] = movers
        for i, game in given.items():
            games.place(i, game)
            pinned[np.searchsorted(which, i)] = game.to_play
        if self._pinned != NOBODY:
            pinned[:] = self._pinned
        seated = np.empty((len(which), self.rules.players), np.int64)
        seed = as_key(games.seed)
        seating.seat_learner(seed, which, games.episodes, pinned, self._opponents, seated)
        self.seats[which] = (seated == seating.CALLER).argmax(axis=1)
        seeds = Player.seeds(games.seed, which, self.rules.players, games.episodes[which])
        self._lineup.seat(which, seated, seeds)
        self._lineup.play_on(which)
        self._look(which)

        self._formalities = {i: g for i, g in self._formalities.items() if i not in which}
        for i in which[games.to_play(which) == NOBODY].tolist():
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
    def step(self, actions: Any, idle: NDArray[np.bool_] | None = None) -> Outcome:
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
        live = np.flatnonzero(active & (games.to_play(everyone) != NOBODY))
        games.play(live, checked[live])
        self._lineup.play_on(live)
        self._look(everyone)
        rewards = results = np.where(active, games.rewards(everyone)[everyone, self.seats], 0)
        if self._shaper:
            self._shaper.forget(np.flatnonzero(~active))
            first = np.zeros_like(everyone)
            rewards = self._shaper.rewards(everyone, first, self._observations, results)
        self._ready = True
        return Outcome(rewards, results, active & games.terminated(), active & games.truncated())

    def _look(self, which: Indices) -> None:
        history = self.observer.history
        self._observations[which] = self.slots.observe(which, self.seats[which], history)
        self.masks[which] = self.slots.masks(which)

    def _refusal(self, i: int, action: int) -> str:
        game = self.game(i)
        reason = "the learner can only pass" if game.is_over else game._refusal(action)
        where = f"game {i}: " if self.slots.size > 1 else ""
        return f"{where}action {action} is illegal: {reason}"

    def close(self) -> None:
        self._lineup.close()

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if "tables" in stored:  # as release 0.1 called them
            stored["slots"] = stored.pop("tables")
        vars(self).update(stored)

    def require_reset(self) -> None:
        if not self._ready:
            raise ResetNeededError(
                "call reset() first: the environment is new, or its last call failed"
            )
