"""Rate several agents, with common deals and rotated seats. Flags override the --config file."""

import argparse

from durak_experiments.arena.tournament import tournament
from durak_experiments.arena.tournament_file import read_tournament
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
    parser.add_argument("--config", metavar="FILE", help="read the settings from a TOML file")
    add_format_flags(parser)
    add = parser.add_argument_group("games", argument_default=argparse.SUPPRESS).add_argument
    add(
        "--gauntlet",
        action="store_const",
        const="gauntlet",
        dest="style",
        help="play only the tables of the first agent (default: a round robin)",
    )
    add("--games", type=int, help="at each table, rounded up to whole rotations (default: 1000)")
    add_seed_flag(add)
    add("--anchor", metavar="AGENT", help="who is rated 0 (default: greedy, or the first agent)")
    add_run_flags(parser, "10")
    add_rule_flags(parser)


def run(args: argparse.Namespace) -> None:
    agents, config = args.agents, args.config
    if config is None and len(agents) == 1 and agents[0].lower().endswith(".toml"):
        agents, config = [], agents[0]
    arguments = {"rules": {}} if config is None else read_tournament(config)
    arguments |= given(args, "style", "games", "seed", "anchor")
    arguments["rules"] |= given_rules(args)
    if agents:
        arguments["agents"] = agents
    print(call("tournament", tournament, arguments).render(args.format))
