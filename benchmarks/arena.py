"""The arena's targets. `python benchmarks/arena.py [speed] [workers] [records] [statistics]`.

Without a word, all four are measured. `workers` needs two idle cores and under a minute.
"""

import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from durak_env import Rules
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.records import read_records, write_records

SIMULATION = Path(__file__).parents[1] / "tests/experiments/arena/statistics/simulation.py"


def durak(arguments: str) -> tuple[float, float, float]:
    """A whole command's wall-clock seconds, CPU seconds and peak megabytes."""
    command = [sys.executable, "-m", "durak_experiments", *arguments.split()]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"`durak {arguments}` failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def speed() -> None:
    durak("eval greedy random --games 2")
    for games in (100_000, 1_000_000):
        wall, cpu, megabytes = durak(f"eval greedy random --games {games}")
        print(f"eval, {games:,} games: {wall:.1f} s ({cpu:.1f} s of CPU), {megabytes:.0f} MB")
    print("  target: 1,000,000 games in 20 s, in the same memory")


def workers() -> None:
    evaluate("ismcts", "ismcts", games=2)
    start = time.perf_counter()
    evaluate("ismcts", "ismcts", games=8)
    # About two minutes for one worker, in chunks that two can share equally.
    games = 16 * max(1, round(60 / (time.perf_counter() - start)))
    seconds = []
    for count in (1, 2):
        start = time.perf_counter()
        evaluate("ismcts", "ismcts", games=games, workers=count)
        seconds.append(time.perf_counter() - start)
    print(
        f"ismcts against itself, {games} games: {seconds[0]:.1f} s on one worker and "
        f"{seconds[1]:.1f} s on two, starting them included: {seconds[0] / seconds[1]:.2f} times"
    )
    print("  target: 1.8 times")


def records() -> None:
    for players in (2, 6):
        _records(Rules(players=players), games=6000)
    print("  target: 2,000 a second each way")


def _records(rules: Rules, games: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        evaluate("expert", "greedy", rules, games=games, records=Path(folder, "played.jsonl"))
        played = list(read_records(Path(folder, "played.jsonl")))
        for path in (Path(folder, "games.jsonl"), Path(folder, "games.jsonl.gz")):
            start = time.process_time()
            write_records(path, played)
            middle = time.process_time()
            assert sum(1 for _ in read_records(path)) == games
            print(
                f"{rules.players} players, {path.name}: "
                f"{games / (middle - start):,.0f} written and "
                f"{games / (time.process_time() - middle):,.0f} read a CPU second, "
                f"{path.stat().st_size / games:,.0f} bytes each"
            )


def statistics(trials: int = 4000) -> None:
    simulation = runpy.run_path(str(SIMULATION))
    for elos, players, deals, style in [
        ((0, -400, 100), 2, 50, "round-robin"),
        ((0, -400, 100), 2, 500, "round-robin"),
        ((0, -200, 50, 150), 2, 200, "gauntlet"),
        ((0, -200, 50, 150), 3, 200, "round-robin"),
        ((0, -100, 150), 4, 100, "round-robin"),
        ((0, 150), 6, 100, "round-robin"),
    ]:
        covered = simulation["rating_coverage"](elos, players, deals, trials, style)
        print(f"ratings {elos}, {players} players, {deals} deals, {style}: {covered:.1%} covered")
    for elo in (0, 150, 550):
        score, cell = simulation["score_coverage"](elo, 300, trials)
        print(f"a lead of {elo} Elo, 300 deals: scores {score:.1%}, matrix {cell:.1%} covered")
    print("  target: 93% to 97%")
    for setting in ({}, {"players": 4}, {"alike": 0.9}, {"alpha": 0.01, "beta": 0.2}):
        (false, deals), (found, more) = (
            simulation["verdicts"](elo, 5 * trials, **setting) for elo in (0, 20)
        )
        print(
            f"sequential test {setting}: {false:.2%} false alarms, {1 - found:.2%} misses, "
            f"{(deals + more) / 2:,.0f} deals on average"
        )
    print("  target: within alpha and beta, by default 5%")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, workers, records, statistics)}
    if set(sys.argv[1:]) - set(parts):
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        parts[name]()
