"""Sampling worlds, and random numbers that follow from a seed."""

from durak_env.compiler import compiled
from durak_env.engine import randomness
from durak_env.engine.sampling import Sampler, next_world
from durak_env.engine.state import State
from durak_env.errors import SettingError


@compiled
def sample_world(sampler: Sampler, world: State) -> None:
    """Overwrite `world` with the next whole game of `sampler`, from `view.sampler(seed)[0]`."""
    next_world(sampler, world)


@compiled
def roll(sampler: Sampler, n: int) -> int:
    """A random number from 0 to `n` - 1, from the sampler's stream. `n` is at most 32,767."""
    check_choices(n)
    return randomness.roll(sampler.world, n)


@compiled
def decision_key(position: State) -> int:
    """In the position that `act_compiled` is given, that decision's item of `ViewBatch.keys`."""
    return position.random


@compiled
def derive(key: int, number: int) -> int:
    """The `number`th random 64-bit integer of the stream `key`. It can be a key in its turn."""
    return randomness.derive(key | 0, number | 0)


@compiled
def below(key: int, n: int) -> int:
    """A number from 0 to `n` - 1, taken from the random integer `key`. `n` is at most 32,767."""
    check_choices(n)
    return randomness.below(key, n)


@compiled
def check_choices(n: int) -> None:
    if not 0 < n < 2**15:
        raise SettingError("n must be from 1 to 32,767")
