"""The PettingZoo parallel environment, for trainers that step every agent at once."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from durak_env import checks
from durak_env.envs.aec import NO_GAME, DurakAECEnv, Observation
from durak_env.errors import IllegalMoveError, ResetNeededError, SettingError
from durak_env.game.game import Game
from durak_env.game.rules import Rules
from durak_env.game.view import View
from durak_env.pickling import pickled

Infos = dict[str, dict[str, Any]]


@pickled
class DurakParallelEnv(ParallelEnv[str, Observation, Any]):
    """Durak for PettingZoo's parallel API. `parallel_env(...)` makes one.

    A step is one move. The seats that wait are offered only `pass`, and their actions are ignored.
    Forced moves are steps too, since skipping one would tell the others that it was forced.

    >>> table = DurakParallelEnv(players=3)
    >>> observations, infos = table.reset(seed=0)
    >>> sorted(int(seen["action_mask"].sum()) for seen in observations.values())
    [1, 1, 6]
    """

    metadata = DurakAECEnv.metadata.copy()

    def __init__(self, rules: Rules | None = None, **settings: Any) -> None:
        if checks.flag("skip_forced", settings.pop("skip_forced", False)):
            raise SettingError(
                "the parallel environment cannot skip forced moves, as the waiting seats would see "
                "who had no choice; leave out skip_forced, or use durak_env.env"
            )
        self._aec = aec = DurakAECEnv(rules, skip_forced=False, **settings)
        self.rules, self.layout, self.state_layout = aec.rules, aec.layout, aec.state_layout
        self.render_mode, self.state_space = aec.render_mode, aec.state_space
        self.observation_spaces, self.action_spaces = aec.observation_spaces, aec.action_spaces
        self.possible_agents = aec.possible_agents.copy()
        self.agents: list[str] = []
        self._pass = self.rules.action("pass")

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._aec.observation_space(agent)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._aec.action_space(agent)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        """Deal the first game of `seed`, or else the next; or go on from `options["game"]`."""
        self._aec.reset(seed, options)
        self.agents = self.possible_agents.copy()
        return self._observations(), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play the action, or the `Move`, of the agent to play. The others' may be left out."""
        if not self.agents:
            raise ResetNeededError(NO_GAME)
        aec = self._aec
        mover = aec.agent_selection
        if not isinstance(actions, Mapping) or mover not in actions:
            raise IllegalMoveError(
                f"give a dict with an action for {mover}, who is to play, "
                f"not {checks.quoted(actions)}"
            )
        aec.step(actions[mover])
        if aec.terminations[mover] or aec.truncations[mover]:
            self.agents = []
        flags = aec.terminations.copy(), aec.truncations.copy()
        return self._observations(), aec.rewards.copy(), *flags, self._infos()

    def _observations(self) -> dict[str, Observation]:
        observations = {agent: self._aec.observe(agent) for agent in self.possible_agents}
        for agent, seen in observations.items():
            if not self.agents or agent != self._aec.agent_selection:
                seen["action_mask"][self._pass] = 1  # A policy cannot choose from an empty mask.
        return observations

    def _infos(self) -> Infos:
        return {agent: {} for agent in self.possible_agents}

    def state(self) -> NDArray[np.int8]:
        """The game with its hidden cards, from the seat to play, as in `state_layout`."""
        return self._aec.state()

    @property
    def game(self) -> Game:
        """A copy of the game, with all cards open. It is for referees, not for players."""
        return self._aec.game

    def view(self, agent: str | None = None) -> View:
        """What `agent`, by default the one to play, knows: the argument of an agent's `act`."""
        return self._aec.view(agent)

    def render(self) -> Any:
        """The table, with all cards open unless `render_view` is a seat or `own`."""
        return self._aec.render()

    def close(self) -> None:
        """Close the window of the `human` mode."""
        self._aec.close()

    def __copy__(self) -> "DurakParallelEnv":
        return copy.deepcopy(self)


def parallel_env(rules: Rules | None = None, **settings: Any) -> DurakParallelEnv:
    """The parallel PettingZoo environment. It takes the settings of `env` but for `skip_forced`.

    >>> parallel_env(players=3).possible_agents
    ['player_0', 'player_1', 'player_2']
    """
    return DurakParallelEnv(rules, **settings)
