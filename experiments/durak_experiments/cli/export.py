"""Write a run's player as one ONNX file, which plays without torch or its author's code.

Like --resume, it runs the Python files that the run's settings name.
"""

import argparse

from durak_experiments.training.onnx.export import export_onnx


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="RUN", help="a run folder, one of its snapshots, or net-v2")
    add("--onnx", metavar="FILE", required=True, help="the file to write, ending in .onnx")
    add("--network", metavar="FILE.py:CLASS", help="the run's network, if it has moved")
    add("--features", metavar="FILE.py:NAME", help="the run's features, if they have moved")


def run(args: argparse.Namespace) -> None:
    path = export_onnx(args.source, args.onnx, network=args.network, features=args.features)
    print(f"Wrote {path} ({path.stat().st_size:,} bytes), which plays as {args.source} does.")
