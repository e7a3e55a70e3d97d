"""The measurements behind `durak bench`."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Mapping

from durak_env import GameBatch, Rules, env
from durak_experiments.speed import loops
from durak_experiments.speed.loops import Loop

SMALL, LARGE = 1024, 100_000
_ROUNDS = 10
_SIX = Rules(players=6, variant="perevodnoy")

_ALWAYS: dict[str, Callable[[], Loop]] = {
    "aec": lambda: loops.aec_loop(env()),
    "aec_six_players": lambda: loops.aec_loop(env(_SIX)),
    "batch": lambda: loops.batch_loop(Rules(), SMALL),
    "batch_six_players": lambda: loops.batch_loop(_SIX, SMALL),
    "batch_large": lambda: loops.batch_loop(Rules(), LARGE),
    "writing": lambda: loops.writing_loop(SMALL),
    "writing_large": lambda: loops.writing_loop(LARGE),
    "playouts": loops.playout_loop,
    "gymnasium": lambda: loops.gymnasium_loop("greedy"),
    "gymnasium_random": lambda: loops.gymnasium_loop("random"),
    "cartpole": loops.cartpole_loop,
    "vector": lambda: loops.vector_loop(SMALL),
}
_WITH_EXTRAS: dict[str, Callable[[], Loop]] = {
    "sb3": lambda: loops.sb3_loop(SMALL),
    "openspiel": lambda: loops.openspiel_loop("durak"),
    "pettingzoo_holdem": loops.holdem_loop,
    "openspiel_leduc": lambda: loops.openspiel_loop("leduc_poker"),
    "pgx_leduc": lambda: loops.pgx_loop(SMALL),
}

_FIRST_USE = """
import durak_env
env = durak_env.env()
env.reset(seed=0)
for agent in env.agent_iter():
    observation, _, terminated, truncated, _ = env.last()
    env.step(None if terminated or truncated else observation["action_mask"].argmax())
"""


def one_core_rates(seconds: float) -> dict[str, float]:
    """Steps a second of each loop. One whose extra is not installed is left out."""
    # JAX sizes its thread pool as it starts, so the pinning needs a process of its own.
    script = f"import json, {__name__} as m; print(json.dumps(m._pinned_rates({seconds})))"
    done = subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def _pinned_rates(seconds: float) -> dict[str, float]:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["JAX_PLATFORMS"] = "cpu"
    ready = {name: make() for name, make in _ALWAYS.items()}
    for name, make in _WITH_EXTRAS.items():
        with contextlib.suppress(ImportError):
            ready[name] = make()
    return _rates(ready, seconds)


def _rates(ready: Mapping[str, Loop], seconds: float) -> dict[str, float]:
    """The loops take turns, so that a busy moment slows them alike; each gets its median."""
    rates: dict[str, list[float]] = {name: [] for name in ready}
    for _ in range(_ROUNDS):
        for name, loop in ready.items():
            loop()
            steps, start = 0, time.perf_counter()
            while not steps or time.perf_counter() - start < seconds / _ROUNDS:
                steps += loop()
            rates[name].append(steps / (time.perf_counter() - start))
    return {name: statistics.median(found) for name, found in rates.items()}


def thread_rates(seconds: float) -> dict[str, float]:
    """Steps a second of a large batch on one thread and on two, timing `step` alone."""
    names = {"one_thread": 1, "two_threads": 2}
    batches = {name: GameBatch(Rules(), LARGE, 0, threads=n) for name, n in names.items()}
    outs = {name: batch.reset() for name, batch in batches.items()}
    pick, rates = loops.Picker(), {name: list[float]() for name in names}
    stop = time.perf_counter() + 2 * seconds
    while time.perf_counter() < stop or len(rates["one_thread"]) < 2 * _ROUNDS:
        for name, batch in batches.items():
            actions = pick(outs[name].action_mask)
            start = time.perf_counter()
            batch.step(actions, out=outs[name])
            rates[name].append(LARGE / (time.perf_counter() - start))
    return {name: statistics.median(found) for name, found in rates.items()}


def bytes_per_game() -> float:
    """What a large batch and its step's arrays hold for each game, beside the observation."""
    pick = loops.Picker()
    pick(GameBatch(size=1).reset().action_mask)
    tracemalloc.start()
    try:
        batch = GameBatch(Rules(), LARGE, seed=0)
        out = batch.reset()
        for _ in range(200):  # The logs have then grown to fit long games.
            batch.step(pick(out.action_mask), out=out)
        return (tracemalloc.get_traced_memory()[0] - out.observation.nbytes) / LARGE
    finally:
        tracemalloc.stop()


def start_up_seconds() -> dict[str, float]:
    """A new process that plays one game, with an empty cache and a full one; and `--help`."""
    with tempfile.TemporaryDirectory() as cache:

        def timed(*arguments: str) -> float:
            start, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run(
                [sys.executable, *arguments], env=environment, capture_output=True, check=True
            )
            return time.perf_counter() - start

        return {
            "first_use": timed("-c", _FIRST_USE),
            "later_use": timed("-c", _FIRST_USE),
            "help": timed("-m", "durak_experiments", "--help"),
        }
