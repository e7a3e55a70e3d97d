"""The native Gymnasium vector environment."""

import copy
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from durak_env import checks
from durak_env.batch.learner import LearnerBatch
from durak_env.envs import conventions
from durak_env.errors import SettingError
from durak_env.game.game import Game
from durak_env.game.layout import Layout


class DurakVectorEnv(VectorEnv[Any, Any, Any]):
    """Many `DurakEnv` games in one batch, with the same settings. `gymnasium.make_vec` makes one.

    A game that ends restarts in the same step, and leaves `final_obs` and `final_info` in `info`.

    >>> games = gymnasium.make_vec("durak_env/Durak-v0", num_envs=64, opponents="greedy")
    >>> observations, info = games.reset(seed=0)
    >>> info["action_mask"].shape
    (64, 111)
    """

    metadata = {  # noqa: RUF012 - Gymnasium declares it so
        "render_modes": conventions.RENDER_MODES,
        "render_fps": conventions.RENDER_FPS,
        "autoreset_mode": AutoresetMode.SAME_STEP,
    }
    autoreset_mode = AutoresetMode.SAME_STEP  # Gymnasium's own have it here too; TorchRL reads it.

    def __init__(
        self,
        num_envs: int = 1,
        *,
        render_mode: str | None = None,
        render_view: str | int = "own",
        **settings: Any,
    ) -> None:
        self.render_mode = conventions.checked_render_mode(render_mode)
        self._batch = LearnerBatch(num_envs, **settings)
        self.num_envs = self._batch.tables.size
        self.rules = self._batch.rules
        self._render_view = conventions.checked_render_view(render_view, self.rules)
        self.layout = self._batch.observer.layout
        self.single_observation_space = conventions.observation_box(self._batch.observer)
        self.single_action_space = gymnasium.spaces.Discrete(self.rules.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        """Start every game anew. One `seed` serves them all: game i is its slot i."""
        if options and "reset_mask" in options:
            raise SettingError("reset_mask is not supported: games that end restart by themselves")
        game = conventions.starting_game(options, self.rules)
        super().reset(seed=None if seed is None else checks.seed(seed))
        self._batch.reset(seed, game)
        return self._report()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Make one move in every game. If any action is bad, no game moves."""
        outcome = self._batch.step(actions)
        over = outcome.terminated | outcome.truncated
        ended, finals = np.flatnonzero(over), {}
        if len(ended):
            last = np.full(self.num_envs, None, object)
            for i, observation in zip(ended, self._batch.observations(ended), strict=True):
                last[i] = observation
            info = _with_presence(
                over, result=outcome.results.copy(), seat=self._batch.seats.copy()
            )
            finals = _with_presence(over, final_obs=last, final_info=info)
            self._batch.restart(ended)
        observations, info = self._report()
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, info | finals

    def _report(self) -> tuple[NDArray[Any], dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        everywhere = np.ones(self.num_envs, bool)
        info = _with_presence(
            everywhere, action_mask=self.action_masks(), seat=self._batch.seats.copy()
        )
        return self._batch.observations(self._batch.tables.all), info

    def action_masks(self) -> NDArray[np.int8]:
        """(games, actions): 1 for each legal action."""
        self._batch.require_reset()
        return self._batch.masks.copy()

    @property
    def state_layout(self) -> Layout:
        """The names of the parts of `state()`."""
        return Layout(self.rules, state=True)

    def state(self) -> NDArray[np.int8]:
        """Each game with its hidden cards, from the learner's seat, as in `state_layout`."""
        return self._batch.states(self.state_layout)

    def game(self, i: int) -> Game:
        """A copy of game i, with all cards open."""
        return self._batch.game(self._batch.tables.index(i))

    def render(self) -> Any:
        """Each table, as its learner sees it unless `render_view` is a seat or `open`."""
        seats = enumerate(self._batch.seats.tolist())
        tables = [conventions.shown(self.game(i), self._render_view, seat) for i, seat in seats]
        return conventions.render_many(self.render_mode, tables)

    def close_extras(self, **kwargs: Any) -> None:
        self._batch.close()
        conventions.close_window(self.render_mode)

    def __copy__(self) -> "DurakVectorEnv":
        return copy.deepcopy(self)


def _with_presence(present: NDArray[np.bool_], **entries: Any) -> dict[str, Any]:
    """Gymnasium's form of a vector info: `_name` says which games have `name`."""
    return entries | {f"_{name}": present.copy() for name in entries}
