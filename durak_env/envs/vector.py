"""The native Gymnasium vector environment."""

import copy
from collections.abc import Mapping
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
from durak_env.game.token_cache import Tokens
from durak_env.pickling import pickled


@pickled
class DurakVectorEnv(VectorEnv[Any, Any, Any]):
    """Many `DurakEnv` games in one batch, with the same settings. `gymnasium.make_vec` makes one.

    A game that ends restarts in the next step, whose action it ignores, as Gymnasium's wrappers
    expect. With `autoreset_mode="SameStep"` it restarts at once, and leaves `final_obs` and
    `final_info` in `info`. `max_episode_steps` truncates a game as `TimeLimit` does.

    >>> games = gymnasium.make_vec("durak_env/Durak-v0", num_envs=64, opponents="greedy")
    >>> observations, info = games.reset(seed=0)
    >>> info["action_mask"].shape
    (64, 111)
    """

    metadata = {  # noqa: RUF012 - Gymnasium declares it so
        "render_modes": conventions.RENDER_MODES,
        "render_fps": conventions.RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }
    autoreset_mode = AutoresetMode.NEXT_STEP  # Gymnasium's own have it here too; TorchRL reads it.

    _max_steps: int | None = None
    _steps: NDArray[np.int64] | None = None  # the learner's in each game, under a limit
    _ended: NDArray[np.bool_] | None = None  # the games that the next step restarts

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = "NextStep",
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        render_view: str | int = "own",
        **settings: Any,
    ) -> None:
        self.render_mode = conventions.checked_render_mode(render_mode)
        self.autoreset_mode = _checked_autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        if max_episode_steps not in (None, -1):  # `gymnasium.make` takes -1 for no limit.
            self._max_steps = checks.integer("max_episode_steps", max_episode_steps, 1, 2**63 - 1)
        self._batch = LearnerBatch(num_envs, **settings)
        self.num_envs = self._batch.slots.size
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
        """Start every game anew. One `seed` serves them all: game i is its slot i.

        `options["game"]` is a `Game` for all to go on from, or a list with one or None for each.
        """
        if isinstance(options, Mapping) and "reset_mask" in options:
            raise SettingError("reset_mask is not supported: games that end restart by themselves")
        given = conventions.starting_games(options, self.rules, self.num_envs)
        super().reset(seed=None if seed is None else checks.seed(seed))
        self._batch.reset(seed, given)
        self._ended = None
        self._steps = None if self._max_steps is None else np.zeros(self.num_envs, np.int64)
        return self._report()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Make one move in every game. If any action is bad, no game moves."""
        rewards, results, terminated, truncated = self._batch.step(actions, self._ended)
        if self._steps is not None:
            self._steps += 1 if self._ended is None else ~self._ended
            truncated |= self._steps == self._max_steps
            self._steps[terminated | truncated] = 0
        over = terminated | truncated
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            restarting, self._ended = self._ended, over
            everywhere, finals = {"result": results.copy()}, {}
        else:
            restarting, everywhere, finals = over, {}, self._finals(over, results)
        if restarting is not None and len(which := restarting.nonzero()[0]):
            self._batch.restart(which)
        observations, info = self._report(**everywhere)
        return observations, rewards, terminated, truncated, info | finals

    def _finals(self, over: NDArray[np.bool_], results: NDArray[np.float32]) -> dict[str, Any]:
        ended = np.flatnonzero(over)
        if not len(ended):
            return {}
        last = np.full(self.num_envs, None, object)
        for i, observation in zip(ended, self._batch.observations(ended), strict=True):
            last[i] = observation
        info = _with_presence(over, result=results.copy(), seat=self._batch.seats.copy())
        return _with_presence(over, final_obs=last, final_info=info)

    def _report(self, **more: Any) -> tuple[NDArray[Any], dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        everywhere = np.ones(self.num_envs, bool)
        info = _with_presence(
            everywhere, action_mask=self.action_masks(), seat=self._batch.seats.copy(), **more
        )
        return self._batch.observations(), info

    def action_masks(self) -> NDArray[np.int8]:
        """(games, actions): 1 for each legal action. A game that is over offers only `pass`."""
        self._batch.require_reset()
        masks = self._batch.masks.copy()
        # A policy cannot choose from an empty mask.
        if self._ended is not None and len(ended := self._ended.nonzero()[0]):
            masks[ended, self.rules.action("pass")] |= ~masks[ended].any(axis=1)
        return masks

    @property
    def state_layout(self) -> Layout:
        """The names of the parts of `state()`."""
        return Layout(self.rules, state=True)

    def state(self) -> NDArray[np.int8]:
        """Each game with its hidden cards, from the learner's seat, as in `state_layout`."""
        return self._batch.states()

    def tokens(self, last: int | None = None) -> Tokens:
        """The learner's whole history in each game, as `GameBatch.tokens` gives it."""
        return self._batch.tokens(last)

    def game(self, i: int) -> Game:
        """A copy of game i, with all cards open."""
        return self._batch.game(self._batch.slots.index(i))

    def render(self) -> Any:
        """Each table, as its learner sees it unless `render_view` is a seat or `open`."""
        seats = enumerate(self._batch.seats.tolist())
        tables = [conventions.shown(self.game(i), self._render_view, seat) for i, seat in seats]
        return conventions.render_many(self.render_mode, tables)

    def close_extras(self, **kwargs: Any) -> None:
        # Before 1.4, Gymnasium also closes an environment whose constructor has failed.
        if hasattr(self, "_batch"):
            self._batch.close()
        conventions.close_window(self.render_mode)

    def __copy__(self) -> "DurakVectorEnv":
        return copy.deepcopy(self)


def _checked_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    name = mode.value if isinstance(mode, AutoresetMode) else mode
    modes = {"SameStep": AutoresetMode.SAME_STEP, "NextStep": AutoresetMode.NEXT_STEP}
    for known, found in modes.items():
        if isinstance(name, str) and name.strip().replace("_", "").lower() == known.lower():
            return found
    raise SettingError(checks.unknown("autoreset_mode", name, modes))


def _with_presence(present: NDArray[np.bool_], **entries: Any) -> dict[str, Any]:
    """Gymnasium's form of a vector info: `_name` says which games have `name`."""
    return entries | {f"_{name}": present.copy() for name in entries}
