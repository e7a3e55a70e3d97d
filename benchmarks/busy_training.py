"""Training beside a busy process: `python benchmarks/busy_training.py`. Needs [train].

With default settings, each trainer should keep 0.8 of the pace that one thread has there.
"""

import argparse
import dataclasses
import os
import subprocess
import sys
import tempfile

from durak_experiments import TrainSettings, train

TARGET = 0.8


def pace(settings: TrainSettings) -> float:
    """Decisions a second."""
    with tempfile.TemporaryDirectory() as folder:
        result = train(settings, folder)
    return result.steps / result.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=8, help="for each run")
    parser.add_argument("--algos", nargs="+", default=["sb3", "selfplay"])
    args = parser.parse_args()
    spin = [sys.executable, "-c", "while True: pass"]
    busy = [subprocess.Popen(spin) for _ in range(max(1, (os.cpu_count() or 2) // 2))]
    try:
        for algo in args.algos:
            default = TrainSettings(
                algo=algo, minutes=args.seconds / 60, eval_against=(), curve_points=1
            )
            pace(dataclasses.replace(default, steps=1))  # Compiling is not part of the pace.
            one, usual, every = (
                pace(dataclasses.replace(default, threads=threads))
                for threads in (1, None, os.cpu_count())
            )
            print(
                f"{algo}: {one:,.0f} decisions a second on one thread; {usual / one:.2f} of that "
                f"by default (target {TARGET}), and {every / one:.2f} with a thread for each core"
            )
    finally:
        for process in busy:
            process.kill()
            process.wait()


if __name__ == "__main__":
    main()
