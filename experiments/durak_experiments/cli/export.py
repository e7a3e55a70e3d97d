"""Write a model as one ONNX file, which plays without torch or its author's code.

Like --resume, it runs the Python files that the run's settings.toml names. For a model file that
is in no run folder, name them yourself. The file plays by the rules that the flags give; without
any, by the run's own, or for net by the default ones.
"""

import argparse
import sys

from durak_env import Rules
from durak_env.files import require_new
from durak_experiments.cli.rule_flags import add_rule_flags, given_rules
from durak_experiments.training.onnx_export import export_onnx


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="MODEL", help="net, a run folder, or one of its snapshots")
    add("--onnx", metavar="FILE", required=True, help="the new file to write, ending in .onnx")
    add(
        "--network",
        metavar="FILE.py:CLASS",
        help="the run's network, if it has moved or there is no run",
    )
    add("--features", metavar="FILE.py:NAME", help="the run's features, likewise")
    add_rule_flags(parser)


def run(args: argparse.Namespace) -> None:
    target = require_new(args.onnx)
    rules = Rules(**flags) if (flags := given_rules(args)) else None
    print(f"Exporting {args.source}, which can take a minute.", file=sys.stderr)
    path = export_onnx(args.source, target, rules, network=args.network, features=args.features)
    print(f"Wrote {path} ({path.stat().st_size:,} bytes), which plays as {args.source} does.")
