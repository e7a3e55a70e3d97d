"""Training's use of two cores: `python benchmarks/two_cores.py`. Needs [train] and an idle machine.

By default a run should have 0.9 of the pace of two separate runs together. Beside one busy process,
it should keep the pace of one core.
"""

import argparse
import json
import subprocess
import sys
import tempfile


def pace(algo: str, steps: int, *runs: list[str]) -> float:
    """Decisions a second, summed over runs with these flags that go side by side."""
    command = [sys.executable, "-m", "durak_experiments", "train", "--json", "--algo", algo]
    command += f"--steps {steps} --curve-points 1 --curve-games 1 --eval-games 1".split()
    with tempfile.TemporaryDirectory() as folder:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        started = [subprocess.Popen([*command, *flags], cwd=folder, **pipes) for flags in runs]
        results = [json.loads(process.communicate()[0]) for process in started]
    return sum(result["steps"] / result["seconds"] for result in results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algo", default="selfplay")
    parser.add_argument("--steps", type=int, default=300_000, help="for each process")
    args = parser.parse_args()
    alone = ["--processes", "1"]
    pace(args.algo, 1, alone)  # Compiling is not part of the pace.
    apart, together = pace(args.algo, args.steps, alone, alone), pace(args.algo, 2 * args.steps, [])
    print(f"idle: {together:,.0f} decisions a second, {together / apart:.2f} of two separate runs")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            one, usual = (pace(args.algo, args.steps, flags) for flags in (alone, []))
        finally:
            busy.kill()
    print(f"beside a busy process: {usual:,.0f} a second, {usual / one:.2f} of one process")


if __name__ == "__main__":
    main()
