"""First use with an empty cache, beside another checkout: `python benchmarks/first_use.py OTHER`.

Each figure is the median CPU time of a new process, imports included. The checkouts take turns.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

USES = {
    "a Gymnasium step": """
import durak_env, gymnasium
env = gymnasium.make("durak_env/Durak-v0", opponents="greedy")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
""",
    "champion's first move": """
import durak_agents, durak_env
game = durak_env.Game(seed=0)
durak_agents.load("champion").act(game.view(game.to_play))
""",
}


def seconds(checkout: Path, script: str) -> float:
    paths = os.pathsep.join(str(checkout / part) for part in (".", "agents", "experiments"))
    command = [sys.executable, "-c", f"{script}import time; print(time.process_time())"]
    with tempfile.TemporaryDirectory() as empty:
        variables = os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": empty}
        done = subprocess.run(command, cwd=empty, env=variables, capture_output=True, check=True)
    return float(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="as from `git worktree add DIR COMMIT`")
    parser.add_argument("--turns", type=int, default=3)
    args = parser.parse_args()
    checkouts = Path(__file__).resolve().parents[1], args.other.resolve()
    for name, script in USES.items():
        turns = [[seconds(side, script) for side in checkouts] for _ in range(args.turns)]
        here, there = map(statistics.median, zip(*turns, strict=True))
        print(f"To {name}: {here:.1f} s here and {there:.1f} s there, {here / there:.2f} of it")


if __name__ == "__main__":
    main()
