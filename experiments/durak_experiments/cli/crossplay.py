"""Score every pair of the agents as a team, against one reference team, on the same deals."""

import argparse

from durak_env.files import require_new
from durak_experiments.arena.crossplay import crossplay
from durak_experiments.cli.rule_flags import add_rule_flags, given_rules
from durak_experiments.cli.run_flags import (
    AGENT_HELP,
    add_format_flags,
    add_game_flags,
    add_run_flags,
    call,
    given,
)
from durak_experiments.reports.files import picture_format


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=AGENT_HELP)
    add_format_flags(parser)
    parser.add_argument("--heat-map", metavar="FILE", help="draw the matrix: .png, .svg or .pdf")
    add = add_game_flags(parser, "for each pair")
    add("--reference", metavar="AGENT", help="every seat of the other team (default: greedy)")
    add_run_flags(parser, "none for Python, 10 for a program")
    add_rule_flags(parser, players=4, teams=True)


def run(args: argparse.Namespace) -> None:
    if args.heat_map:
        picture_format(require_new(args.heat_map))
    arguments = given(args, "reference", "games", "seed") | {"rules": given_rules(args)}
    if args.agents:
        arguments["agents"] = args.agents
        arguments["rules"] = {"players": 4, "teams": True} | arguments["rules"]
    result = call("crossplay", crossplay, arguments)
    print(result.render(args.format))
    if args.heat_map:
        result.draw(args.heat_map)
