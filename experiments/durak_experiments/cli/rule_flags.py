"""The fields of `Rules` as flags, the same in every command."""

import argparse
import dataclasses
from typing import Any

from durak_env import Rules
from durak_env.schema import parse_value

_HELP = {
    "players": ("N", "2 to 8"),
    "variant": ("NAME", "podkidnoy or perevodnoy"),
    "deck": ("N", "cards in the deck"),
    "suits": ("N", "1 to 4"),
    "hand_size": ("N", "cards dealt to each player"),
    "max_attacks": ("N", "attacking cards in a bout, or none"),
    "five_card_limit": ("WHEN", "never, first_bout or first_discard"),
    "throwers": ("WHO", "all, neighbours, attacker or none"),
    "throw_after_take": (None, "cards may be added after a take"),
    "first_bout_transfer": (None, "the first bout may be transferred"),
    "show_trump": (None, "showing the trump of the led rank transfers"),
    "draws": (None, "a game may end in a draw"),
    "first_attacker": ("SEAT", "who leads; none: the lowest trump"),
    "trump": ("SUIT", "S, H, D or C; none: as dealt"),
    "max_bouts": ("N", "bouts after which a game is truncated"),
    "teams": (None, "even seats against odd seats, with 4, 6 or 8 players"),
}


def add_rule_flags(parser: argparse.ArgumentParser, **defaults: Any) -> None:
    group = parser.add_argument_group("rules")
    for name, default in dataclasses.asdict(Rules(**defaults)).items():
        metavar, text = _HELP[name]
        form: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if metavar:
            # "none" is a value of throwers in its own right.
            form = {"metavar": metavar, "type": str if isinstance(default, str) else parse_value}
        group.add_argument(
            "--" + name.replace("_", "-"),
            default=argparse.SUPPRESS,
            help=f"{text} (default: {str(default).lower()})",
            **form,
        )


def given_rules(args: argparse.Namespace) -> dict[str, Any]:
    """The fields of `Rules` that the user set by flags."""
    return {name: value for name, value in vars(args).items() if name in _HELP}


def as_flags(rules: Rules) -> list[str]:
    """The flags that give `rules`."""
    flags, defaults = [], Rules().to_dict()
    for name, value in rules.to_dict().items():
        if value != defaults.get(name, False):
            flag = "--" + "no-" * (value is False) + name.replace("_", "-")
            flags += [flag] if isinstance(value, bool) else [flag, str(value).lower()]
    return flags
