"""Seat one agent against copies of another, playing each deal from every seat."""

import argparse
from typing import Any

from durak_env import Rules, SettingError
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.arena.sprt import sprt
from durak_experiments.cli.rule_flags import add_rule_flags, given_rules
from durak_experiments.cli.run_flags import AGENT_HELP, add_game_flags, add_run_flags, call, given
from durak_experiments.records import read_starts
from durak_experiments.reports.files import as_json

_TEST = {
    "elo0": "a lead of this or less is not better (default: 0)",
    "elo1": "a lead of this or more is better (default: 20)",
    "alpha": "the highest chance of a false 'better' (default: 0.05)",
    "beta": "the highest chance of a false 'not better' (default: 0.05)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", nargs="?", help=AGENT_HELP)
    parser.add_argument("opponent", nargs="?", help="the agent in every other seat")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add = add_game_flags(parser, "rounded up to whole rotations")
    add("--partner", metavar="AGENT", help="with --teams: plays the agent's other seats")
    add("--starts", metavar="FILE", help="begin from the games in this record file, by their rules")
    add("--starts-talon", type=int, metavar="N", help="take those as the talon falls to N cards")
    add(
        "--critic",
        nargs="?",
        const="net",
        metavar="MODEL",
        help="also give the score less the luck of the cards, as this model judges (default: net)",
    )

    group = parser.add_argument_group("sequential test", argument_default=argparse.SUPPRESS)
    group.add_argument(
        "--sprt",
        action="store_true",
        help="stop once it is clear whether the agent is better, or at --games (default: 100000)",
    )
    for name, text in _TEST.items():
        group.add_argument(f"--{name}", type=float, metavar="X", help=text)
    add_run_flags(parser, "none for Python, 10 for a program")
    add_rule_flags(parser)


def run(args: argparse.Namespace) -> None:
    arguments = given(
        args, "games", "seed", "partner", "starts", "starts_talon", "critic", "sprt", *_TEST
    ) | {"rules": given_rules(args)}
    if args.agent is not None:
        if args.opponent is None:
            raise SettingError(f"name the opponent too, as in `durak eval {args.agent} greedy`")
        arguments["agents"] = [args.agent, args.opponent]
    result = call("eval", _evaluate, arguments, rules_of=dict)
    print(as_json(result.to_dict()) if args.json else result)


def _evaluate(agents: list[str], **arguments: Any) -> Any:
    rules, talon = arguments.get("rules", {}), arguments.pop("starts_talon", None)
    if "starts" in arguments:
        arguments["starts"] = read_starts(arguments["starts"], talon)
        rules = arguments["starts"].rules.to_dict() | rules
    elif talon is not None:
        raise SettingError("--starts-talon needs the games to take them from; add --starts FILE")
    arguments["rules"] = Rules.from_dict(rules)
    if arguments.pop("sprt", False):
        return sprt(agents[0], agents[1], **arguments)
    for name in arguments.keys() & _TEST:
        raise SettingError(f"--{name} belongs to the sequential test; add --sprt")
    return evaluate(agents[0], agents[1], **arguments)
