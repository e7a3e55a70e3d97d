"""The Gymnasium environment: one learner against agents."""

import copy
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from durak_env import checks
from durak_env.batch.learner import LearnerBatch
from durak_env.envs import conventions
from durak_env.errors import ResetNeededError
from durak_env.game.game import Game
from durak_env.game.view import View
from durak_env.pickling import pickled


@pickled
class DurakEnv(gymnasium.Env[NDArray[Any], Any]):
    """One seat of a game of Durak. `gymnasium.make("durak_env/Durak-v0", ...)` makes one.

    It takes the settings of `durak_env.env`, and three more. `opponents` is a name, an agent, or a
    list of them: one for each other seat, clockwise from the learner, or else a pool to draw from.
    `seat` pins the learner, who otherwise moves one seat on with each game. With `starts`,
    each game begins from one of those positions, and the learner takes its seat to play.

    >>> game = gymnasium.make("durak_env/Durak-v0", opponents="greedy", players=3)
    >>> observation, info = game.reset(seed=0)
    >>> sorted(info)
    ['action_mask', 'result', 'seat']
    """

    metadata = {  # noqa: RUF012 - Gymnasium declares it so
        "render_modes": conventions.RENDER_MODES,
        "render_fps": conventions.RENDER_FPS,
    }

    def __init__(
        self, *, render_mode: str | None = None, render_view: str | int = "own", **settings: Any
    ) -> None:
        self.render_mode = conventions.checked_render_mode(render_mode)
        self._batch = LearnerBatch(1, **settings)
        self._over = False
        self.rules = self._batch.rules
        self._render_view = conventions.checked_render_view(render_view, self.rules)
        self.layout = self._batch.observer.layout
        self.observation_space = conventions.observation_box(self._batch.observer)
        self.action_space = gymnasium.spaces.Discrete(self.rules.num_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        """Deal the first game of `seed`, or else the next; or go on from `options["game"]`.

        In a given game the learner takes the seat to play, unless `seat` pins it.
        """
        game = conventions.starting_game(options, self.rules)
        super().reset(seed=None if seed is None else checks.seed(seed))
        self._batch.reset(seed, None if game is None else {0: game})
        self._over = False
        if self.render_mode == "human":
            self.render()
        return self._batch.report_alone(0.0)

    def step(self, action: Any) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        """Play an action, or a `Move`, and then the opponents' replies."""
        if self._over:
            raise ResetNeededError("the game is over; call reset() to start another")
        action = conventions.as_action(self.rules, action)
        reward, result, terminated, truncated = self._batch.step_alone(action)
        self._over = terminated or truncated
        if self.render_mode == "human":
            self.render()
        observation, info = self._batch.report_alone(result)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.int8]:
        """1 for each legal action. MaskablePPO looks for this name."""
        self._batch.require_reset()
        return self._batch.masks[0].copy()

    @property
    def seat(self) -> int:
        """Where the learner sits in this game."""
        return self._batch.seats.item()

    @property
    def game(self) -> Game:
        """A copy of the game, with all cards open. It is for referees, not for players."""
        return self._batch.game(0)

    def view(self) -> View:
        """What the learner knows: the argument of an agent's `act`."""
        return self._batch.view(0)

    def render(self) -> Any:
        """The table, as the learner sees it unless `render_view` is a seat or `open`."""
        table = conventions.shown(self.game, self._render_view, self.seat)
        return conventions.render(self.render_mode, table)

    def close(self) -> None:
        """Close the opponents that were loaded by name, and the window of the `human` mode."""
        self._batch.close()
        conventions.close_window(self.render_mode)

    def __copy__(self) -> "DurakEnv":
        return copy.deepcopy(self)
