"""Self-play's pace beside another checkout's: `python benchmarks/own_network.py OTHER`.

With release 4f2418e as OTHER, our network should keep 0.95 of its decisions a second, though it
now goes through the network contract. Both trainers stay alive and take turns, a few updates at a
time, and each counts its own CPU time. Needs [train].
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = 0.95
UPDATES = 3  # in a turn


def take_turns(config: str | None) -> None:
    """Train, and for each line of input print the decisions a CPU second of some updates."""
    from durak_experiments import TrainSettings, train
    from durak_experiments.config_file import read_config
    from durak_experiments.training.run import Run

    def rounds(run: Run):  # noqa: ANN202
        next(usual := usual_rounds(run))  # It opens the folder; no turn saves or scores.
        while sys.stdin.readline():
            steps, started = run.progress.steps, time.process_time()
            yield from [0.0] * UPDATES
            print((run.progress.steps - steps) / (time.process_time() - started), flush=True)
        usual.close()

    usual_rounds, Run.rounds = Run.rounds, rounds
    given = read_config(config) if config else {"algo": "selfplay"}
    given |= {"steps": 1, "threads": 1, "eval_against": []}
    with tempfile.TemporaryDirectory() as folder:
        train(TrainSettings.from_dict(given), folder)


def start(checkout: Path) -> subprocess.Popen[str]:
    paths = os.pathsep.join(str(checkout / part) for part in (".", "agents", "experiments"))
    return subprocess.Popen(
        [sys.executable, __file__, *sys.argv[1:], "--take-turns"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONPATH": paths},
    )


def pace(trainer: subprocess.Popen[str]) -> float:
    print(file=trainer.stdin, flush=True)
    return float(trainer.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout to compare with")
    parser.add_argument("--config", help="settings of self-play (default: its defaults)")
    parser.add_argument("--turns", type=int, default=20)
    parser.add_argument("--take-turns", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.take_turns:
        return take_turns(args.config)
    with start(Path(__file__).parents[1]) as ours, start(args.other.resolve()) as other:
        paces = [(pace(ours), pace(other)) for _ in range(args.turns + 1)][1:]
    ratios = [here / there for here, there in paces]
    here, there = map(statistics.median, zip(*paces, strict=True))
    low, middle, high = statistics.quantiles(ratios)
    print(
        f"{here:,.0f} decisions a CPU second here and {there:,.0f} there: {middle:.3f} of its "
        f"pace (quartiles {low:.3f} and {high:.3f}; target {TARGET})"
    )


if __name__ == "__main__":
    main()
