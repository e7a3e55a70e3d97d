"""Seat one agent against copies of another, playing each deal from every seat."""

import argparse
import json

from durak_env import Rules
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.cli.rule_flags import add_rule_flags, given_rules


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", help="a built-in name, a run folder, a model, or my_bot.py:MyBot")
    parser.add_argument("opponent", help="the agent in every other seat")
    parser.add_argument(
        "--games", type=int, default=2000, help="rounded up to whole rotations (default: 2000)"
    )
    parser.add_argument("--seed", type=int, default=0, help="(default: 0)")
    parser.add_argument(
        "--workers", type=int, default=1, help="processes; the result is the same for any number"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_rule_flags(parser)


def run(args: argparse.Namespace) -> None:
    result = evaluate(
        args.agent,
        args.opponent,
        Rules.from_dict(given_rules(args)),
        games=args.games,
        seed=args.seed,
        workers=args.workers,
        progress=True,
    )
    print(json.dumps(result.to_dict(), indent=2) if args.json else result)
