"""Play seat 0 against agents, in the terminal or, with --web, in a browser."""

import argparse
import time
from pathlib import Path
from typing import Any

from durak_env import Rules, SettingError
from durak_experiments import table
from durak_experiments.analysis.adviser import strongest
from durak_experiments.cli.rule_flags import add_rule_flags, given_rules
from durak_experiments.table.pace import DEFAULT_PACE
from durak_experiments.table.series import CUSTOMS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "opponents",
        nargs="*",
        metavar="OPPONENT",
        help="a built-in name, a run folder, a model, or my_bot.py:MyBot; one for all other seats, "
        f"or one for each (default: {strongest()})",
    )
    parser.add_argument(
        "--partner", metavar="AGENT", help="with --teams: takes the other seats of your team"
    )
    parser.add_argument("--seed", type=int, help="fixes the deal (default: a fresh one)")
    parser.add_argument(
        "--record", metavar="FILE", help="where a terminal game is kept (default: in runs/games)"
    )
    parser.add_argument(
        "--series",
        choices=list(CUSTOMS),
        help="play on, with a tally: the seat on the last durak's left leads, or the one on the "
        "right leads at the durak (default: one game)",
    )
    add_table_flags(parser)
    add_rule_flags(parser)


def add_table_flags(parser: argparse.ArgumentParser) -> None:
    """The flags that `play` and `replay` share."""
    parser.add_argument(
        "--adviser", metavar="AGENT", help=f"gives hints and analysis (default: {strongest()})"
    )
    parser.add_argument(
        "--pace", type=float, default=DEFAULT_PACE, help="seconds a move (default: %(default)s)"
    )
    group = parser.add_argument_group("in a browser")
    group.add_argument("--web", action="store_true", help="serve a page; needs the [web] extra")
    group.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    group.add_argument("--port", type=int, help="0: any free one (default: 8000)")
    group.add_argument(
        "--no-browser", action="store_false", dest="browser", default=None, help="open none"
    )


def web_settings(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in ("host", "port", "browser")}
    given = {name: value for name, value in given.items() if value is not None}
    if given and not args.web:
        raise SettingError("--host, --port and --no-browser belong to the page; add --web")
    return given


def run(args: argparse.Namespace) -> None:
    fields, named = given_rules(args), len(args.opponents)
    players = max(named, 1) + 1
    if fields.get("teams") and (args.partner or named <= 1):
        players = 2 * max(named, 2)
    rules = Rules.from_dict({"players": players} | fields)
    names = "seed", "adviser", "pace", "series", "partner"
    settings = {name: getattr(args, name) for name in names} | web_settings(args)
    if not args.web:
        table.play(args.opponents, rules, record=args.record or _fresh_path(), **settings)
    elif args.record:
        raise SettingError("the page saves a record with its own button; leave out --record")
    else:
        table.serve(args.opponents, rules, **settings)


def _fresh_path() -> Path:
    path = Path("runs", "games", time.strftime("%Y%m%d-%H%M%S.jsonl"))
    while path.exists():
        path = path.with_stem(path.stem + "+")
    return path
