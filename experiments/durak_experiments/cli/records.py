"""Replay and check files of game records, or export their decisions as arrays."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator

from tqdm import tqdm

from durak_env import Rules
from durak_env.files import require_new
from durak_experiments.cli.rule_flags import add_rule_flags, given_rules
from durak_experiments.records import Record, export_arrays, read_records
from durak_experiments.reports.files import as_json
from durak_experiments.reports.text import printable

_FILES = ".jsonl or .jsonl.gz; - is standard input"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    check = actions.add_parser("check", help="replay every game, and count them")
    check.add_argument("files", nargs="+", metavar="FILE", help=_FILES)
    check.add_argument("--json", action="store_true", help="print the counts as JSON")

    export = actions.add_parser(
        "export",
        help="write observations, masks, actions and outcomes",
        description="Flags of the rules keep only the games that were played by them.",
        allow_abbrev=False,
    )
    export.add_argument("files", nargs="+", metavar="FILE", help=_FILES)
    export.add_argument("--out", required=True, metavar="FILE", help="a new .npz file")
    export.add_argument("--agent", metavar="NAME", help="keep only this agent's decisions")
    export.add_argument("--history", type=int, default=0, metavar="K", help="recent moves to add")
    export.add_argument("--tokens", type=int, default=0, metavar="N", help="history tokens to add")
    export.add_argument("--forced", action="store_true", help="keep moves without an alternative")
    export.add_argument(
        "--not-for-training", action="store_true", help="allow the deals that scores are taken on"
    )
    add_rule_flags(export)


def run(args: argparse.Namespace) -> None:
    (_check if args.action == "check" else _export)(args)


def _read(files: list[str], strict: bool = False) -> Iterator[Record]:
    sources = (sys.stdin.buffer if file == "-" else file for file in files)
    records = (record for source in sources for record in read_records(source, strict=strict))
    with tqdm(records, unit="game", delay=1, leave=False, disable=None) as counted:
        yield from counted


def _check(args: argparse.Namespace) -> None:
    ends: Counter[str] = Counter()
    seats: Counter[str] = Counter()
    for record in _read(args.files, strict=True):
        ends[record.result["end"]] += 1
        seats.update(record.agents)
    if args.json:
        print(as_json({"version": 1, "games": ends.total(), "ends": ends, "seats": seats}))
        return
    print(f"{ends.total():,} games, all legal")
    for title, counts in (("ends", ends), ("seats", seats)):
        if counts:
            print(printable(f"  {title}: " + ", ".join(f"{k} {n:,}" for k, n in counts.items())))


def _export(args: argparse.Namespace) -> None:
    require_new(args.out)
    fields = given_rules(args)
    # `--teams` alone must not be refused for the default number of players.
    wanted = Rules.from_dict({"players": 4} | fields if fields.get("teams") else fields)
    records = (
        record
        for record in _read(args.files)
        if all(getattr(record.game.rules, name) == getattr(wanted, name) for name in fields)
    )
    rows = export_arrays(
        args.out,
        records,
        agent=args.agent,
        history=args.history,
        tokens=args.tokens,
        forced=args.forced,
        for_training=not args.not_for_training,
    )
    print(f"{rows:,} decisions written to {args.out}")
