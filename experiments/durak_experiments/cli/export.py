"""Write a run's player as one ONNX file, which plays without torch or its author's code.

Like --resume, it runs the Python files that the run's settings.toml names. For a model file that
is in no run folder, name them yourself.
"""

import argparse

from durak_env.files import require_new
from durak_experiments.training.onnx.export import export_onnx


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="RUN", help="a run folder, one of its snapshots, or net-v2")
    add("--onnx", metavar="FILE", required=True, help="the new file to write, ending in .onnx")
    add(
        "--network",
        metavar="FILE.py:CLASS",
        help="the run's network, if it has moved or there is no run",
    )
    add("--features", metavar="FILE.py:NAME", help="the run's features, likewise")


def run(args: argparse.Namespace) -> None:
    target = require_new(args.onnx)
    path = export_onnx(args.source, target, network=args.network, features=args.features)
    print(f"Wrote {path} ({path.stat().st_size:,} bytes), which plays as {args.source} does.")
