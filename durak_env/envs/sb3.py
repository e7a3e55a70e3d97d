"""The native Stable-Baselines3 `VecEnv`."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from durak_env import checks
from durak_env.envs import conventions
from durak_env.envs.vector import DurakVectorEnv
from durak_env.errors import MissingExtraError, ResetNeededError, SettingError
from durak_env.game.game import Game
from durak_env.game.token_cache import Tokens
from durak_env.pickling import pickled

try:
    from stable_baselines3.common.vec_env.base_vec_env import (
        VecEnv,
        VecEnvIndices,
        VecEnvStepReturn,
        tile_images,
    )
except ModuleNotFoundError as error:
    raise MissingExtraError.naming("train", "DurakVecEnv") from error


@pickled
class DurakVecEnv(VecEnv):
    """Many `DurakEnv` games in one batch, with the same settings, ready for MaskablePPO.

    The info of a game that ends holds `terminal_observation`, `TimeLimit.truncated` and the
    learner's true `result`; every other info is empty. `reset_infos` holds what
    `DurakEnv.reset` gave as each game began.
    """

    def __init__(self, num_envs: int = 1, *, seed: int | None = None, **settings: Any) -> None:
        settings.setdefault("autoreset_mode", AutoresetMode.SAME_STEP)
        self._games = games = DurakVectorEnv(num_envs, **settings)
        if games.autoreset_mode != AutoresetMode.SAME_STEP:
            games.close()
            raise SettingError(
                "a VecEnv restarts a game in the same step; leave out autoreset_mode"
            )
        self.rules, self.layout, self.render_mode = games.rules, games.layout, games.render_mode
        self._actions: Any = None
        super().__init__(games.num_envs, games.single_observation_space, games.single_action_space)
        self.metadata["render_fps"] = games.metadata["render_fps"]
        if seed is not None:
            self.seed(seed)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Set the seed of the next reset. One seed serves every game: game i is its slot i."""
        self._seeds = [checks.seed(seed)] * self.num_envs
        return self._seeds

    def reset(self) -> NDArray[Any]:
        starts = [conventions.starting_game(options, self.rules) for options in self._options]
        observations, info = self._games.reset(seed=self._seeds[0], options={"game": starts})
        self._note_starts(range(self.num_envs), info)
        self._reset_seeds()
        self._reset_options()
        return observations

    def _note_starts(self, started: Sequence[int], info: dict[str, Any]) -> None:
        masks, seats = info["action_mask"][started], info["seat"][started].tolist()
        for i, mask, seat in zip(started, masks, seats, strict=True):
            self.reset_infos[i] = {"action_mask": mask, "seat": seat, "result": 0.0}

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        actions, self._actions = self._actions, None
        if actions is None:
            raise ResetNeededError("call step_async(actions) before step_wait()")
        observations, rewards, terminated, truncated, info = self._games.step(actions)
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        ended = np.flatnonzero(dones).tolist()
        for i in ended:
            infos[i] = {
                "terminal_observation": info["final_obs"][i],
                "TimeLimit.truncated": truncated.item(i) and not terminated.item(i),
                "result": info["final_info"]["result"].item(i),
            }
        self._note_starts(ended, info)
        return observations, rewards, dones, infos

    def action_masks(self) -> NDArray[np.int8]:
        """(games, actions): 1 for each legal action."""
        return self._games.action_masks()

    def tokens(self, last: int | None = None) -> Tokens:
        """The learner's whole history in each game, as `GameBatch.tokens` gives it."""
        return self._games.tokens(last)

    def game(self, i: int) -> Game:
        """A copy of game i, with all cards open."""
        return self._games.game(i)

    def render(self, mode: str | None = None) -> Any:
        frames = self._games.render()
        return tile_images(frames) if self.render_mode == "rgb_array" else frames

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        return self._games.render() if self.render_mode == "rgb_array" else [None] * self.num_envs

    def close(self) -> None:
        self._games.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise SettingError("the games of a DurakVecEnv share their settings; make a new one")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise SettingError(f"the only env_method is 'action_masks', not {method_name!r}")
        return list(self.action_masks()[list(self._get_indices(indices))])

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def __copy__(self) -> "DurakVecEnv":
        return copy.deepcopy(self)
