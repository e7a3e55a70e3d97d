"""First use with an empty cache: `python benchmarks/first_use.py`.

Each figure is the median CPU time of a new process, imports included.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile

USES = {
    "a Gymnasium step": """
import durak_env, gymnasium
env = gymnasium.make("durak_env/Durak-v0", opponents="greedy")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
""",
    "the end of champion's first game": """
import durak_agents, durak_env
game, champion = durak_env.Game(seed=0), durak_agents.load("champion")
champion.reset(0)
while not game.is_over:
    game.play(champion.act(game.view(game.to_play)))
""",
}


def seconds(script: str) -> float:
    command = [sys.executable, "-c", f"{script}import time; print(time.process_time())"]
    with tempfile.TemporaryDirectory() as empty:
        variables = os.environ | {"NUMBA_CACHE_DIR": empty}
        done = subprocess.run(command, cwd=empty, env=variables, capture_output=True, check=True)
    return float(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=3)
    args = parser.parse_args()
    for name, script in USES.items():
        median = statistics.median(seconds(script) for _ in range(args.turns))
        print(f"To {name}: {median:.1f} s")


if __name__ == "__main__":
    main()
