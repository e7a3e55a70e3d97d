"""Strength against CPU time: `python benchmarks/time_to_strength.py RELEASE`. Needs [train].

`RELEASE` is a checkout of 0.2. It trains this checkout's default algorithm, that release's
self-play and Stable-Baselines3's MaskablePPO, in turns, and scores each against `net-v2` on
validation deals. The learning rate falls over a run, so each point is a run of its own. Its time
is that of the whole command, once compiled. All run on one core, since virtual cores slow each
other down.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from durak_experiments import evaluate

HERE, GOAL = Path(__file__).parents[1], 35.0


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(checkout: Path, algo: str, steps: int, seed: int, games: int) -> tuple[float, float]:
    """The CPU seconds of one run, and its score in per cent."""
    paths = os.pathsep.join(str(checkout / part) for part in (".", "agents", "experiments"))
    flags = f"--algo {algo} --steps {steps} --seed {seed} --out run"
    flags += " --curve-points 1 --curve-games 1 --eval-games 1"
    command = [sys.executable, "-m", "durak_experiments", "train", *flags.split()]
    with tempfile.TemporaryDirectory() as folder:
        before, environment = cpu_seconds(), os.environ | {"PYTHONPATH": paths}
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        seconds = cpu_seconds() - before
        result = evaluate(Path(folder, "run"), "net-v2", games=games, purpose="validation")
    return seconds, 100 * result.score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("--times", type=float, nargs="+", default=[1, 2], help="each one's budget")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--games", type=int, default=10_000, help="for each score")
    parser.add_argument("--picture", default="time-to-strength.png")
    args = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    trainers = {  # with a budget in steps
        "durak train": (HERE, "selfplay", 500_000),
        "selfplay of 0.2": (args.release.resolve(), "selfplay", 3_000_000),
        "MaskablePPO": (HERE, "sb3", 800_000),
    }
    for checkout, algo, _ in trainers.values():
        run(checkout, algo, steps=1, seed=0, games=2)
    curves: dict[str, list[np.ndarray]] = {name: [] for name in trainers}
    for times in args.times:
        for name, (checkout, algo, budget) in trainers.items():
            steps = int(times * budget)
            runs = [run(checkout, algo, steps, seed, args.games) for seed in range(args.seeds)]
            curves[name].append(mean := np.mean(runs, axis=0))
            print(f"{name}, {steps:,} steps: {mean[0]:.0f} CPU s, {mean[1]:.1f}%", flush=True)

    axes = Figure(figsize=(7, 4.2), dpi=110, layout="constrained").subplots()
    for name, points in curves.items():
        seconds, scores = np.transpose(points)
        axes.plot(seconds, scores, "-o", label=name)
        if scores[0] <= GOAL <= scores[-1]:
            reached = np.exp(np.interp(GOAL, np.maximum.accumulate(scores), np.log(seconds)))
            print(f"{name} reaches {GOAL:g}% after about {reached:.0f} CPU s")
    axes.axhline(GOAL, color="grey", linewidth=0.8, linestyle=":")
    axes.set(xlabel="CPU seconds", ylabel="score against net-v2, %", xlim=(0, None))
    axes.legend()
    axes.figure.savefig(args.picture)


if __name__ == "__main__":
    main()
