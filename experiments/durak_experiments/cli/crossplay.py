"""Score every pair of the agents as a team, against one reference team, on the same deals."""

import argparse

from durak_experiments.arena.crossplay import crossplay
from durak_experiments.cli.rule_flags import add_rule_flags, given_rules
from durak_experiments.cli.run_flags import AGENT_HELP, add_format_flags, add_run_flags, call, given
from durak_experiments.reports.crossplay import picture_format


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=AGENT_HELP)
    add_format_flags(parser)
    parser.add_argument("--heat-map", metavar="FILE", help="draw the matrix: .png, .svg or .pdf")
    add = parser.add_argument_group("games", argument_default=argparse.SUPPRESS).add_argument
    add("--reference", metavar="AGENT", help="every seat of the other team (default: greedy)")
    add("--games", type=int, help="for each pair (default: 2000)")
    add("--seed", type=int, help="(default: 0)")
    add("--forfeits", action="store_true", help="a bot that fails loses, and the run goes on")
    add_run_flags(parser, "none for Python, 10 for a program")
    add_rule_flags(parser, players=4, teams=True)


def run(args: argparse.Namespace) -> None:
    if args.heat_map:
        picture_format(args.heat_map)
    arguments = given(args, "reference", "games", "seed") | {"rules": given_rules(args)}
    if args.agents:
        arguments["agents"] = args.agents
        arguments["rules"] = {"players": 4, "teams": True} | arguments["rules"]
    result = call("crossplay", crossplay, arguments)
    print(result.render(args.format))
    if args.heat_map:
        result.draw(args.heat_map)
