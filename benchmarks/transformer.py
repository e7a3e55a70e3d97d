"""The example transformer, from self-play to search: `python benchmarks/transformer.py FOLDER`.

It trains for as many steps as fit in three minutes of its own CPU time, so a busy machine changes
little. Then it is exported, compared with its module, and searched with. Needs [train].
"""

import argparse
import dataclasses
import time
from pathlib import Path

import numpy as np

from durak_agents import load
from durak_env import Positions
from durak_experiments import TrainSettings, evaluate, export_onnx, train

NETWORK = f"{Path(__file__).parents[1] / 'examples' / 'networks' / 'transformer.py'}:Transformer"
VIEWS = 10_000


def timed(settings: TrainSettings, folder: Path) -> tuple[int, float]:
    """Train; return the steps, and the CPU seconds from the first update to the last."""
    times = []

    def note(figures: dict[str, object]) -> None:
        if figures["event"] == "update" or not times:
            times.append(time.process_time())

    return train(settings, folder, callback=note).steps, times[-1] - times[0]


def differing_moves(file: Path, run: Path) -> tuple[int, int]:
    """Of how many views the file and the module choose differently, in the file's own games."""
    exported, module = load(file), load(run, network=NETWORK)
    games, views, different = Positions.deal(None, 400, seed=1), 0, 0
    while views < VIEWS and not games.is_over.all():
        moves = games.choose(exported, seed=0)
        different += np.count_nonzero(moves != games.choose(module, seed=0))
        views += np.count_nonzero(~games.is_over)
        games.step(moves)
    return different, views


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for the runs")
    parser.add_argument("--seconds", type=float, default=180, help="of CPU time, for training")
    parser.add_argument("--games", type=int, default=400, help="of the search against the file")
    parser.add_argument("--worlds", type=int, default=72, help="for each move of the search")
    args = parser.parse_args()
    run, file = args.folder / "run", args.folder / "transformer.onnx"
    settings = TrainSettings(
        algo="selfplay", network=NETWORK, steps=40_000, eval_against=(), curve_points=1
    )
    steps, seconds = timed(settings, args.folder / "pace")
    budget = int(0.88 * args.seconds * steps / seconds)  # Later games have longer histories.
    steps, seconds = timed(dataclasses.replace(settings, steps=budget), run)
    print(f"{steps:,} steps in {seconds:.0f} CPU seconds", flush=True)
    export_onnx(run, file)
    print(evaluate(file, "random", games=2000), "(target 90%)", flush=True)
    print(evaluate(file, "greedy", games=2000), flush=True)
    print("{:,} moves differ in {:,} views".format(*differing_moves(file, run)), flush=True)
    started = time.process_time()
    searcher = f"champion-v2:model={file},worlds={args.worlds}"
    print(evaluate(searcher, file, games=args.games), "(target 60%)")
    print(f"{(time.process_time() - started) / args.games:.1f} CPU seconds a game")


if __name__ == "__main__":
    main()
