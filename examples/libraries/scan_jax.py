"""JAX: a compiled rollout, which steps a `GameBatch` from inside `lax.scan`."""

import jax
import jax.numpy as jnp
from jax.experimental import io_callback

from durak_env import BatchStep, GameBatch

GAMES, STEPS = 256, 200

deals, weights_key, rollout_key = jax.random.split(jax.random.key(0), 3)
batch = GameBatch(size=GAMES, seed=jax.random.bits(deals))
first = jax.tree.map(jnp.asarray, batch.reset())
forms = jax.tree.map(lambda array: jax.ShapeDtypeStruct(array.shape, array.dtype), first)
weights = 0.1 * jax.random.normal(weights_key, (batch.layout.size, batch.rules.num_actions))


@jax.jit
def rollout(weights: jax.Array, now: BatchStep, key: jax.Array) -> tuple[BatchStep, BatchStep]:
    """The step to go on from, and every step on the way."""

    def move(now: BatchStep, key: jax.Array) -> tuple[BatchStep, BatchStep]:
        logits = jnp.where(now.action_mask == 1, now.observation @ weights, -jnp.inf)
        # The batch changes with each call, so JAX must neither drop a call nor reorder them.
        after = io_callback(batch.step, forms, jax.random.categorical(key, logits), ordered=True)
        return after, after

    return jax.lax.scan(move, now, jax.random.split(key, STEPS))


last, steps = rollout(weights, first, rollout_key)
ended = int((steps.terminated | steps.truncated).sum())
print(f"{GAMES * STEPS:,} moves ended {ended:,} games; the batch counts {batch.episodes.sum():,}")
