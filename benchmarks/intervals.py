"""How often intervals and the sequential test are right: `python benchmarks/intervals.py`."""

import runpy
from pathlib import Path

SIMULATION = Path(__file__).parents[1] / "tests/experiments/arena/statistics/simulation.py"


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
    statistics()
