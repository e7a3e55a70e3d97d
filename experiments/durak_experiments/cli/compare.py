"""Score two agents against a third on the same deals, with the interval of the difference."""

import argparse
from typing import Any

from durak_env import SettingError
from durak_experiments.arena.comparison import Comparison, compare
from durak_experiments.cli.rule_flags import add_rule_flags, given_rules
from durak_experiments.cli.run_flags import AGENT_HELP, add_game_flags, add_run_flags, call, given
from durak_experiments.reports.files import as_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", nargs="?", help=AGENT_HELP)
    parser.add_argument("second", nargs="?", help="the agent to compare it with")
    parser.add_argument("opponent", nargs="?", help="whom both play, in every other seat")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_game_flags(parser, "for each of the two")
    add_run_flags(parser, "none for Python, 10 for a program")
    add_rule_flags(parser)


def run(args: argparse.Namespace) -> None:
    arguments = given(args, "games", "seed") | {"rules": given_rules(args)}
    if args.first is not None:
        if args.opponent is None:
            raise SettingError("name three agents, as in `durak compare runs/new runs/old greedy`")
        arguments["agents"] = [args.first, args.second, args.opponent]
    result = call("compare", _compare, arguments)
    print(as_json(result.to_dict()) if args.json else result)


def _compare(agents: list[str], **arguments: Any) -> Comparison:
    return compare(agents[0], agents[1], agents[2], **arguments)
