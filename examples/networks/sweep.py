"""An Optuna sweep over self-play's settings, which prunes the runs that fall behind.

    pip install optuna
    python examples/networks/sweep.py --trials 20 --steps 500000

Runs are ranked on validation deals, so the winner's score on evaluation deals stays honest.
"""

import argparse
from pathlib import Path
from typing import Any

import optuna

from durak_experiments import TrainSettings, train


def objective(trial: optuna.Trial, steps: int, games: int, out: Path) -> float | None:
    settings = TrainSettings(
        algo="selfplay",
        learning_rate=trial.suggest_float("learning_rate", 1e-4, 1e-2, log=True),
        entropy=trial.suggest_float("entropy", 0.01, 0.5, log=True),
        width=trial.suggest_categorical("width", [32, 64, 128]),
        steps=steps,
        eval_against=["greedy"],
        eval_games=games,
        curve_points=4,
        curve_games=games,
    )

    def report(figures: dict[str, Any]) -> None:
        if figures["event"] == "curve" and figures["steps"]:
            trial.report(figures["validation_score"], figures["steps"])
            if trial.should_prune():
                raise optuna.TrialPruned  # The run is saved first, and could be resumed.

    result = train(settings, out / f"trial-{trial.number}", callback=report)
    if result.interrupted:
        raise KeyboardInterrupt
    return result.validation_score


def main(argv: list[str] | None = None) -> optuna.Study:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--steps", type=int, default=500_000, help="for each trial")
    parser.add_argument("--games", type=int, default=1000, help="for each score")
    parser.add_argument("--out", type=Path, default=Path("runs/sweep"))
    args = parser.parse_args(argv)
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=0),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
    )
    study.optimize(lambda trial: objective(trial, args.steps, args.games, args.out), args.trials)
    best = study.best_trial
    print(f"{args.out}/trial-{best.number} scores {best.value:.1%} with {best.params}")
    return study


if __name__ == "__main__":
    main()
