"""The PettingZoo AEC environment.

It makes its own checks of order and legality, since the stock wrappers cost most of the speed.
"""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from durak_env import checks
from durak_env.batch.features import FeatureFunction, Observer
from durak_env.batch.shaping import RewardFunction, Shaper
from durak_env.batch.slots import forfeits
from durak_env.engine import single
from durak_env.engine.actions import FORFEIT
from durak_env.engine.randomness import PURPOSES
from durak_env.engine.state import FINISHED, TRUNCATED, copy_states
from durak_env.envs import conventions
from durak_env.errors import IllegalMoveError, ResetNeededError, SettingError
from durak_env.game import array
from durak_env.game.game import Game
from durak_env.game.layout import Layout
from durak_env.game.rules import Rules, resolve_rules
from durak_env.game.view import View
from durak_env.locking import exclusive
from durak_env.pickling import pickled

Observation = dict[str, NDArray[Any]]

_BYTE = np.dtype(np.int8)  # NumPy would look this up again for every array.
NO_GAME = "no game is in progress; call reset() to start one"


class _AfterReset:
    """Stands in for an attribute until `reset` sets it, at no cost to the steps after that."""

    def __get__(self, instance: object, owner: type) -> "_AfterReset":
        if instance is None:
            return self
        raise _NotResetError("call reset() before using the environment")


class _NotResetError(ResetNeededError, AttributeError):
    """Also an AttributeError, so that `hasattr` works on a new environment."""


@pickled
class DurakAECEnv(AECEnv[str, Observation, Any]):
    """Durak for PettingZoo. The agent `player_0` has seat 0. `env(...)` makes one.

    Give the fields of `Rules` as keywords, or `rules=`.

    >>> aec = DurakAECEnv(players=3, variant="perevodnoy")
    >>> aec.reset(seed=0)
    >>> sorted(aec.observe("player_0"))
    ['action_mask', 'observation']
    """

    metadata = {  # noqa: RUF012 - PettingZoo declares it so
        "name": "durak_v0",
        "render_modes": conventions.RENDER_MODES,
        "render_fps": conventions.RENDER_FPS,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        rules: Rules | None = None,
        *,
        history: int = 0,
        features: FeatureFunction | None = None,
        reward: RewardFunction | None = None,
        skip_forced: bool = True,
        on_illegal: str = "raise",
        purpose: str = "training",
        render_mode: str | None = None,
        render_view: str | int = "open",
        **fields: Any,
    ) -> None:
        super().__init__()
        self.rules = resolve_rules(rules, fields, beside=DurakAECEnv)
        self.render_mode = conventions.checked_render_mode(render_mode)
        self._render_view = conventions.checked_render_view(render_view, self.rules)
        self._skip_forced = checks.flag("skip_forced", skip_forced)
        self._forfeits = forfeits(on_illegal)
        self._purpose = checks.choice("purpose", purpose, PURPOSES)
        self._observer = Observer(self.rules, history, features)
        self.layout = self._observer.layout
        self.state_layout = Layout(self.rules, state=True)
        players = self.rules.players
        self._shaper = None if reward is None else Shaper(reward, self.layout, 1, players)
        self._sizes = self.layout.size, self.rules.num_actions

        self.possible_agents = [f"player_{seat}" for seat in range(players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces = {a: spaces.Discrete(self.rules.num_actions) for a in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=conventions.observation_box(self._observer),
                action_mask=spaces.Box(0, 1, (self.rules.num_actions,), np.int8),
            )
            for agent in self._seats
        }
        self.state_space = spaces.Box(0, self.state_layout.high, dtype=np.int8)

        self._seed, self._episode = 0, -1
        # The game is `_start` and then `_choices`; a step updates only the bare state `_now`.
        self._start: Game | None = None
        self._choices: list[int] = []
        self._over = True
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[self.possible_agents[self._seat(agent)]]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[self.possible_agents[self._seat(agent)]]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal the first game of `seed`, or else the next; or go on from `options["game"]`."""
        given = conventions.starting_game(options, self.rules)
        # Without a seed one is drawn only now, so that copies of a new environment differ.
        if seed is not None or self._start is None:
            self._seed, self._episode = checks.seed(seed), -1
        if given is None:
            self._episode += 1
            self._start = Game(self.rules, self._seed, episode=self._episode, purpose=self._purpose)
        else:
            self._start = given.copy()
        self._now = copy_states(self._start._now)
        self._choices = []
        self._over = False
        seat = single.open_game(self._now, self._skip_forced)

        self.agents = self.possible_agents.copy()
        self.agent_selection = self.agents[seat]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        if self._shaper:
            self._shaper.forget(np.zeros(1, np.int64))
            self._give_rewards([seat])
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        """Play an action, or a `Move`, for `agent_selection`; None once the game is over."""
        if self._over:
            self._retire(action)
            return
        action = conventions.as_action(self.rules, action)
        seat = single.step(self._now, action, self._skip_forced)
        if seat != single.ILLEGAL:
            self._choices.append(action)
        elif self._forfeits:
            seat = single.step(self._now, FORFEIT, False)
        else:
            raise IllegalMoveError(f"action {action} is illegal: {self.game._refusal(action)}")

        self._cumulative_rewards[self.agent_selection] = 0.0
        if seat == single.OVER:
            self._finish()
        else:
            self.agent_selection = self.possible_agents[seat]
            if self._shaper:
                self._give_rewards([seat])
        if self.render_mode == "human":
            self.render()

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The observation, reward since its last move, flags and info of `agent_selection`."""
        if not self.agents:
            raise ResetNeededError(NO_GAME)
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        """Yields `agent_selection` until every agent has left. Step once for each."""
        if self._start is None:
            raise ResetNeededError("call reset() before agent_iter()")
        return self._turns(max_iter)

    def _turns(self, left: int) -> Iterator[str]:
        # A generator takes a fraction of the time of PettingZoo's iterator class.
        while self.agents and left > 0:
            left -= 1
            yield self.agent_selection

    def _finish(self) -> None:
        self._over = True
        flags = self.truncations if self._now[0]["phase"] == TRUNCATED else self.terminations
        flags.update(dict.fromkeys(self.agents, True))
        self.agent_selection = self.agents[0]
        self._give_rewards(list(range(self.rules.players)))

    def _give_rewards(self, seats: list[int]) -> None:
        results = np.empty(self.rules.players)
        single.outcome(self._now, results)
        rewards = results[seats].tolist()
        if self._shaper:
            which, at = np.zeros(len(seats), np.int64), np.array(seats)
            seen = array.observe(self.rules, self._now, which, at, self.layout.history)
            rewards = self._shaper.rewards(which, at, seen, rewards).tolist()
        self._clear_rewards()
        for seat, reward in zip(seats, rewards, strict=True):
            self.rewards[self.possible_agents[seat]] = reward
        self._accumulate_rewards()

    def _retire(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeededError(NO_GAME)
        if action is not None:
            raise ResetNeededError(
                f"the game is over, so the action must be None, not {action!r}; "
                "step(None) for each agent or call reset()"
            )
        self._was_dead_step(None)

    def observe(self, agent: str) -> Observation:
        """What `agent` sees, and its mask: all 0 unless it is to play. The arrays are new."""
        observation = np.empty(self._sizes[0], _BYTE)
        mask = np.zeros(self._sizes[1], _BYTE)
        single.observe(self._now, self._seat(agent), self._observer.history, observation, mask)
        if self._observer.features is not None:
            observation = self._observer.extend(observation[None])[0]
        return {"observation": observation, "action_mask": mask}

    def _seat(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise SettingError(checks.unknown("agent", agent, self._seats)) from None

    def state(self) -> NDArray[np.int8]:
        """The game with its hidden cards, from the seat to play, as in `state_layout`."""
        return array.full_states(self.rules, self._now)[0]

    @property
    def game(self) -> Game:
        """A copy of the game, with all cards open. It is for referees, not for players."""
        return self._caught_up().copy()

    @exclusive
    def _caught_up(self) -> Game:
        """`_start`, moved on to the present, so that no move is replayed twice."""
        now = copy_states(self._now)[0]
        assert self._start is not None
        used = self._start._follow(
            self._choices, self._skip_forced, now["moves"], now["phase"] >= FINISHED
        )
        del self._choices[:used]
        return self._start

    def view(self, agent: str | None = None) -> View:
        """What `agent`, by default `agent_selection`, knows: the argument of an agent's `act`."""
        return self._caught_up().view(self._seat(self.agent_selection if agent is None else agent))

    def render(self) -> Any:
        """The table, with all cards open unless `render_view` is a seat or `own`."""
        table = conventions.shown(self.game, self._render_view, self._seats[self.agent_selection])
        return conventions.render(self.render_mode, table)

    def close(self) -> None:
        """Close the window of the `human` mode."""
        conventions.close_window(self.render_mode)

    # These exist from the first reset on.
    _now: Any = _AfterReset()
    agent_selection: Any = _AfterReset()

    def __getstate__(self) -> dict[str, Any]:
        present = {} if self._start is None else {"_now": self.game}
        return vars(self) | present

    def __setstate__(self, stored: dict[str, Any]) -> None:
        self.__dict__.update(stored)
        if self._start is not None:
            self._now = copy_states(stored["_now"]._now)

    def __copy__(self) -> "DurakAECEnv":
        return copy.deepcopy(self)


def env(rules: Rules | None = None, **settings: Any) -> DurakAECEnv:
    """The PettingZoo environment. The settings are the fields of `Rules` and those of the class.

    >>> env(players=4).possible_agents
    ['player_0', 'player_1', 'player_2', 'player_3']
    """
    return DurakAECEnv(rules, **settings)
