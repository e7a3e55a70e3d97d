"""Take agents through a fixed suite of matches, and print a table that others can compare.

Only the suite endgames takes the flags for rules.
"""

import argparse

from durak_experiments.arena.benchmark import benchmark
from durak_experiments.arena.suites import NAMES
from durak_experiments.cli.rule_flags import add_rule_flags, given_rules
from durak_experiments.cli.run_flags import (
    AGENT_HELP,
    add_format_flags,
    add_run_flags,
    add_seed_flag,
    call,
    given,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=AGENT_HELP)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--suite", default=argparse.SUPPRESS, help=f"{', '.join(NAMES)} (default: standard)")
    add(
        "--quick",
        action="store_const",
        const="quick",
        dest="suite",
        default=argparse.SUPPRESS,
        help="as --suite quick: about a minute for an agent that searches",
    )
    add_seed_flag(parser.add_argument)
    add_format_flags(parser)
    add_run_flags(parser, "10")
    add_rule_flags(parser)


def run(args: argparse.Namespace) -> None:
    arguments = given(args, "suite", "seed") | ({"agents": args.agents} if args.agents else {})
    if rules := given_rules(args):
        arguments["rules"] = rules
    print(call("benchmark", benchmark, arguments).render(args.format))
