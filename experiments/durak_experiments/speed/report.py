"""`bench`: every speed measurement in one run, and the table that shows them."""

import dataclasses
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from tqdm import tqdm

from durak_env import MissingExtraError, checks
from durak_env.pickling import pickled
from durak_experiments.speed import measure

FORMAT_VERSION = 1

_PACKAGES = ("durak-env", "numba", "numpy", "pettingzoo", "open_spiel", "pgx", "jax")
_RATES = {
    "aec": "AEC steps",
    "aec_six_players": "AEC steps, six-player perevodnoy",
    "pettingzoo_holdem": "PettingZoo texas_holdem steps",
    "gymnasium": "Gymnasium steps against greedy",
    "gymnasium_random": "Gymnasium steps against random",
    "cartpole": "Gymnasium CartPole steps",
    "batch": "GameBatch steps, 1,024 games",
    "batch_six_players": "GameBatch steps, 1,024 games, six-player perevodnoy",
    "pgx_leduc": "Pgx Leduc steps, 1,024 games",
    "vector": "Vector steps against greedy, 1,024 games",
    "sb3": "DurakVecEnv steps against greedy, 1,024 games",
    "openspiel": "OpenSpiel Durak steps, from Python",
    "openspiel_leduc": "OpenSpiel Leduc steps, from Python",
    "batch_large": "GameBatch steps, 100,000 games",
    "writing": "Only writing the arrays, 1,024 games",
    "writing_large": "Only writing the arrays, 100,000 games",
    "one_thread": "GameBatch.step alone, 100,000 games, one thread",
    "two_threads": "GameBatch.step alone, 100,000 games, two threads",
    "playouts": "Compiled random games",
}
_RATIOS = {
    "AEC / PettingZoo texas_holdem": ("aec", "pettingzoo_holdem"),
    "Gymnasium / CartPole": ("gymnasium", "cartpole"),
    "Gymnasium against random / CartPole": ("gymnasium_random", "cartpole"),
    "GameBatch / Pgx Leduc": ("batch", "pgx_leduc"),
    "Vector / GameBatch": ("vector", "batch"),
    "DurakVecEnv / GameBatch": ("sb3", "batch"),
    "OpenSpiel Durak / Leduc": ("openspiel", "openspiel_leduc"),
    "GameBatch / OpenSpiel Leduc": ("batch", "openspiel_leduc"),
    "Time a step / only writing, 1,024 games": ("writing", "batch"),
    "Time a step / only writing, 100,000 games": ("writing_large", "batch_large"),
    "Two threads / one": ("two_threads", "one_thread"),
    "Time a step, 100,000 games / 1,024": ("batch", "batch_large"),
}
_START_UP = {"first_use": "First use", "later_use": "Later use", "help": "durak --help"}


@pickled
@dataclass(frozen=True)
class Speeds:
    """The result of `bench`. `print` gives a table."""

    per_second: Mapping[str, float]  # without the peers that are not installed
    bytes_per_game: float
    start_up_seconds: Mapping[str, float]
    versions: Mapping[str, str]

    def to_dict(self) -> dict[str, Any]:
        """Every figure and the format's version, ready for JSON."""
        return {"version": FORMAT_VERSION} | dataclasses.asdict(self)

    def __str__(self) -> str:
        rates = self.per_second
        rows = [
            (label, f"{rates[name]:,.0f} /s" if name in rates else "not installed")
            for name, label in _RATES.items()
        ]
        rows += [
            (label, f"{rates[ours] / rates[other]:.2f} x")
            for label, (ours, other) in _RATIOS.items()
            if ours in rates and other in rates
        ]
        rows.append(("Memory a game, beside its observation", f"{self.bytes_per_game:.0f} B"))
        rows += [(_START_UP[name], f"{took:.2f} s") for name, took in self.start_up_seconds.items()]
        width = max(len(label) for label, _ in rows)
        lines = [f"{label:{width}}  {value:>14}" for label, value in rows]
        lines += ["", ", ".join(f"{name} {version}" for name, version in self.versions.items())]
        if "sb3" not in rates:
            lines.append(str(MissingExtraError.naming("train", "Measuring DurakVecEnv")))
        if _RATES.keys() - rates.keys() - {"sb3"}:
            lines.append(str(MissingExtraError.naming("bench", "Measuring the peers")))
        return "\n".join(lines)


def bench(seconds: float = 2.0, *, progress: bool = False) -> Speeds:
    """Measure speed, memory and start-up, timing each loop for `seconds`. It takes a minute."""
    seconds = checks.number("seconds", seconds, 0.01, 600)
    progress = checks.flag("progress", progress)
    with tqdm(total=4, disable=not progress, leave=False, unit="part") as bar:
        rates = measure.one_core_rates(seconds)
        bar.update()
        rates |= measure.thread_rates(seconds)
        bar.update()
        memory = measure.bytes_per_game()
        bar.update()
        start_up = measure.start_up_seconds()
    installed = {package.name.lower(): package.version for package in metadata.distributions()}
    versions = {name: installed[name] for name in _PACKAGES if name in installed}
    return Speeds(rates, memory, start_up, {"python": platform.python_version()} | versions)
