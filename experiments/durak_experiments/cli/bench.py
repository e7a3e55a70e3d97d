"""Measure speed, memory and start-up, beside PettingZoo, OpenSpiel and Pgx if installed."""

import argparse
import json

from durak_experiments.speed.report import bench


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=float, default=2.0, help="for each loop (default: 2)")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> None:
    speeds = bench(args.seconds, progress=True)
    print(json.dumps(speeds.to_dict(), indent=2) if args.json else speeds)
