"""Random-legal-move loops, ours and the peers'. Each makes observations and masks at every step.

A loop is a function that does a small amount of work and returns how many steps its caller made.
"""

import random
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from durak_env import GameBatch, Positions, Rules, core
from durak_env.compiler import kernel
from durak_env.core import below, derive

_ID = "durak_env/Durak-v0"
_SETTLING_STEPS = 150  # Until then all the games of a batch are at the same stage.

Loop = Callable[[], int]


def aec_loop(env: Any) -> Loop:
    """One game of any PettingZoo environment with masks, reset included."""
    chance = random.Random(0).random
    env.reset(seed=0)

    def loop() -> int:
        steps = 0
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                legal = observation["action_mask"].nonzero()[0]
                env.step(legal[int(chance() * len(legal))])
                steps += 1
        return steps

    return loop


def holdem_loop() -> Loop:
    from pettingzoo.classic.rlcard_envs import texas_holdem

    return aec_loop(texas_holdem.env())


def gymnasium_loop(opponent: str) -> Loop:
    """One game against `opponent`, with the wrappers that `make` adds."""
    env, chance = gymnasium.make(_ID, opponents=opponent), random.Random(0).random
    env.reset(seed=0)

    def loop() -> int:
        (_, info), steps, terminated, truncated = env.reset(), 0, False, False
        while not (terminated or truncated):
            legal = info["action_mask"].nonzero()[0]
            _, _, terminated, truncated, info = env.step(legal[int(chance() * len(legal))])
            steps += 1
        return steps

    return loop


def cartpole_loop() -> Loop:
    """One episode of CartPole, which has no mask to read."""
    env, chance, legal = gymnasium.make("CartPole-v1"), random.Random(0).random, np.arange(2)
    env.reset(seed=0)

    def loop() -> int:
        env.reset()
        steps, terminated, truncated = 0, False, False
        while not (terminated or truncated):
            _, _, terminated, truncated, _ = env.step(legal[int(chance() * len(legal))])
            steps += 1
        return steps

    return loop


def openspiel_loop(name: str) -> Loop:
    """One game of OpenSpiel's. Chance moves are the environment's work, and are not counted."""
    import pyspiel

    import durak_env.openspiel  # noqa: F401 - it registers "durak"

    game, chance = pyspiel.load_game(name), random.Random(0).random

    def loop() -> int:
        steps, state = 0, game.new_initial_state()
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                state.legal_actions_mask()
                steps += 1
            legal = state.legal_actions()
            state.apply_action(legal[int(chance() * len(legal))])
        return steps

    return loop


class Picker:
    """Picks a random legal action in each row of a mask, in compiled code.

    NumPy's way, the argmax of noise times the mask, would cost several times our whole step.
    """

    def __init__(self) -> None:
        self._noise = np.random.default_rng(0).integers(1, 2**22, 2**12, np.int32) << 8
        self._key = 0

    def __call__(self, masks: NDArray[np.int8]) -> NDArray[np.int32]:
        actions = np.empty(len(masks), np.int32)
        self._key += 1
        _pick(masks, self._noise, self._key, actions)
        return actions


@kernel
def _pick(masks: Any, noise: Any, key: int, actions: Any) -> None:
    width = masks.shape[1]
    for i in range(len(masks)):
        start, best = below(derive(key << 32, i), len(noise) - width), np.int32(0)
        for j in range(width):
            ticket = noise[np.uint64(start + j)] | j
            best = max(best, np.int32(ticket & -masks[i, np.uint64(j)]))
        actions[i] = best & 255


def batch_loop(rules: Rules, size: int) -> Loop:
    batch, pick = GameBatch(rules, size, seed=0), Picker()
    out = batch.reset()

    def loop() -> int:
        batch.step(pick(out.action_mask), out=out)
        return size

    return _settled(loop)


def vector_loop(size: int) -> Loop:
    """Gymnasium's vector environment against `greedy`, whose moves are not counted."""
    games, pick = gymnasium.make_vec(_ID, size, opponents="greedy"), Picker()
    _, info = games.reset(seed=0)

    def loop() -> int:
        nonlocal info
        _, _, terminated, truncated, info = games.step(pick(info["action_mask"]))
        return size - int(np.count_nonzero(terminated | truncated))  # Each end costs an idle step.

    return _settled(loop)


def sb3_loop(size: int) -> Loop:
    """The same for Stable-Baselines3, which needs the `[train]` extra."""
    from durak_env import DurakVecEnv

    games, pick = DurakVecEnv(size, seed=0, opponents="greedy"), Picker()
    games.reset()

    def loop() -> int:
        games.step(pick(games.action_masks()))
        return size

    return _settled(loop)


def _settled(loop: Loop) -> Loop:
    for _ in range(_SETTLING_STEPS):
        loop()
    return loop


def writing_loop(size: int) -> Loop:
    """Only fills a batch's observations and masks with zeros: the floor for any step."""
    out = GameBatch(Rules(), size, seed=0).reset()

    def loop() -> int:
        out.observation.fill(0)
        out.action_mask.fill(0)
        return size

    return loop


def pgx_loop(size: int) -> Loop:
    """Leduc poker under `jit` and `vmap`, with automatic reset."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env, pick = pgx.make("leduc_holdem"), Picker()

    @jax.jit
    def step(state: Any, actions: Any, key: Any) -> tuple[Any, Any]:
        keys = jax.random.split(key, size + 1)
        return jax.vmap(auto_reset(env.step, env.init))(state, actions, keys[1:]), keys[0]

    key = jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, size))

    def loop() -> int:
        nonlocal state, key
        state, key = step(state, pick(np.asarray(state.legal_action_mask).view(np.int8)), key)
        state.observation.block_until_ready()
        return size

    return loop


def playout_loop() -> Loop:
    """Whole games, counted as one each."""
    keys = random.Random(0)

    def loop() -> int:
        _play_randomly(Positions.deal(Rules(), 1000, keys.getrandbits(63)).to_core(), 0)
        return 1000

    return loop


@kernel
def _play_randomly(positions: Any, key: int) -> None:
    for position in positions:
        while not core.is_over(position):
            key = derive(key, 0)
            action = core.nth_legal(position, below(key, core.legal_count(position)))
            core.play_unchecked(position, action)
