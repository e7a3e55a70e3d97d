"""Train every method of a TOML file with every seed, and sum them up in curves and a table.

The exit status is 1 if any run failed.
"""

import argparse
import contextlib
import sys

from durak_env import SettingError
from durak_experiments.cli.run_flags import add_format_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="in TOML; see docs/study.md in the project's repository")
    add("--out", metavar="DIR", help="for the runs and reports (default: a new folder in runs/)")
    add("--resume", nargs="?", const=True, metavar="DIR", help="go on in this folder, or --out")
    add("--trust-agents", action="store_true", help="resume even if their files have changed")
    add("--workers", type=int, metavar="N", help="runs at once (default: 1, or a cluster's CPUs)")
    add("--ray", metavar="ADDRESS", help="train on this Ray cluster: HOST:PORT, or auto")
    add_format_flags(parser)


def run(args: argparse.Namespace) -> int:
    from durak_experiments.studies.study import study

    out = args.resume if isinstance(args.resume, str) else args.out
    if args.out not in (None, out):
        raise SettingError("--out and --resume name different folders; give just one")
    where = {"workers": args.workers, "ray": args.ray, "resume": bool(args.resume)}
    try:
        with contextlib.redirect_stdout(sys.stderr):  # What a user's code prints is no result.
            result = study(args.file, out, **where, trust_agents=args.trust_agents, progress=True)
    except KeyboardInterrupt:
        print("durak: to go on, repeat the command with --resume and its folder", file=sys.stderr)
        raise
    print(result.render(args.format))
    print(f"durak: the reports are in {result.folder}", file=sys.stderr)
    return int(bool(result.failed))
