"""Scores with the luck removed, on one core: `python benchmarks/luck.py`."""

import argparse
import time
import zlib
from typing import Any

import numpy as np

from durak_env import Positions, Rules, preset
from durak_experiments.arena.evaluation import match_arena, match_table
from durak_experiments.arena.statistics.intervals import Sums
from durak_experiments.exploit.deals import all_deals

SEED = 1616


class WrongCritic:
    def values(self, positions: Positions) -> Any:
        keys = np.array([zlib.crc32(state.tobytes()) for state in positions.state()])
        return 3 * np.sin(keys[:, None] * np.array([1.0, 2.0])) + 0.5


def by_deal(agents: tuple[str, str], rules: Rules, games: int, critic: Any) -> Any:
    """Each deal's plain score, and its adjusted one."""
    table, plain, adjusted = match_table(rules, games, SEED), [], []
    with match_arena(rules, agents, None, {}, critic) as arena:
        for played in arena.play([table]):
            assert played.luck is not None
            plain.append(played.half_points() / 4)
            adjusted.append(plain[-1] - played.luck)
    return np.concatenate(plain), np.concatenate(adjusted)


def variance(games: int = 2000) -> None:
    started = time.process_time()
    plain, adjusted = by_deal(("net", "net-v3"), Rules(), games, "net")
    resampled = np.random.default_rng(0).integers(len(plain), size=(2000, len(plain)))
    ratios = adjusted[resampled].var(axis=1) / plain[resampled].var(axis=1)
    print(
        f"net against net-v3: plain {plain.mean():.4f}, adjusted {adjusted.mean():.4f}; "
        f"variance ratio {adjusted.var() / plain.var():.3f} {np.quantile(ratios, [0.025, 0.975])}; "
        f"{1000 * (time.process_time() - started) / games:.0f} ms a game"
    )


def coverage(runs: int = 600, deals: int = 30) -> None:
    rules = preset("small")
    orders = (["expert", "greedy"], ["greedy", "expert"])
    rewards = [all_deals(rules)[0].play_out(agents, 0)[:, k] for k, agents in enumerate(orders)]
    exact = (1 + np.mean(rewards)) / 2
    adjusted = by_deal(("expert", "greedy"), rules, 2 * runs * deals, WrongCritic())[1]
    spans = [Sums().add(run).mean_and_interval()[1] for run in adjusted.reshape(runs, deals)]
    print(
        f"small, with a wrong critic: exact {exact:.4f}, adjusted "
        f"{Sums().add(adjusted).mean_and_interval()}; "
        f"{np.mean([low < exact < high for low, high in spans]):.1%} of {runs} intervals cover"
    )


if __name__ == "__main__":
    parts = {"variance": variance, "coverage": coverage}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for name in [only] if only else parts:
        parts[name]()
