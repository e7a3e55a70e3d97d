"""Train a player, score it, and leave it in a run folder that loads as an agent.

Flags override the --config file. Ctrl-C saves the run, and --resume continues it.
"""

import argparse
import contextlib
import dataclasses
import itertools
import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from durak_agents.loading.models import model_named, start_named
from durak_env import Positions
from durak_env.errors import SettingError
from durak_env.schema import parse_value
from durak_experiments.cli.main import INTERRUPTED
from durak_experiments.cli.quoting import shell_word
from durak_experiments.cli.rule_flags import add_rule_flags, given_rules
from durak_experiments.config_file import read_config
from durak_experiments.records import read_records
from durak_experiments.reports.files import as_json
from durak_experiments.training.folder import RunFolder
from durak_experiments.training.settings import (
    BY_ALGO,
    CARD_NETWORK,
    TrainSettings,
    overlay,
    shape_of,
)
from durak_experiments.training.train import train

_SETTINGS = [setting for setting in dataclasses.fields(TrainSettings) if setting.metadata]
_KEYWORDS = {
    "network_settings": "keyword arguments of your network",
    "algo_settings": "this algorithm's own; see docs/algorithms.md in the project's repository",
}
_FORMS: dict[Any, dict[str, Any]] = {
    int: {"type": parse_value, "metavar": "N"},
    float: {"type": parse_value, "metavar": "X"},
    str: {"metavar": "PATH"},
    list: {"nargs": "+", "metavar": "AGENT"},
    Callable: {"metavar": "FILE.py:NAME"},
    Positions: {"metavar": "RECORDFILE"},
    type: {"metavar": "FILE.py:CLASS"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="settings in TOML, named as the flags are")
    parser.add_argument("--out", metavar="FOLDER", help="(default: a new folder in runs/)")
    parser.add_argument(
        "--resume", nargs="?", const=True, metavar="FOLDER", help="continue this run, or --out"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    group = parser.add_argument_group("settings")
    for setting in _SETTINGS:
        kind = setting.metadata["kind"]
        group.add_argument(
            "--" + setting.name.replace("_", "-"),
            default=argparse.SUPPRESS,
            help=setting.metadata["help"] + _default_text(setting),
            **_FORMS.get(kind) or {"metavar": "|".join(kind)},
        )
    for name, text in _KEYWORDS.items():
        flag = "--" + name.replace("_", "-")
        group.add_argument(flag, nargs="+", type=_keyword, metavar="NAME=VALUE", help=text)
    add_rule_flags(parser)


def _keyword(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    with contextlib.suppress(ValueError):
        if value.startswith("["):
            return name.replace("-", "_"), json.loads(value)
    return name.replace("-", "_"), parse_value(value)


def _default_text(setting: dataclasses.Field[Any]) -> str:
    def words(value: Any) -> str:
        return " ".join(value) if isinstance(value, tuple) else str(value)

    if setting.default is not None:
        return f" (default: {words(setting.default)})"
    by_value = defaultdict(list)
    for algo, defaults in BY_ALGO.items():
        if defaults.get(setting.name):
            by_value[words(defaults[setting.name])].append(algo)
    each = [f"{'/'.join(algos)} {value}" for value, algos in by_value.items()]
    return f" (default: {', '.join(each)})" if each else ""


def run(args: argparse.Namespace) -> int:
    out = args.resume if isinstance(args.resume, str) else args.out
    if args.out not in (None, out):
        raise SettingError("a run continues in its own folder; give --resume FOLDER alone")
    flags = {s.name: getattr(args, s.name) for s in _SETTINGS if hasattr(args, s.name)}
    flags |= {name: dict(pairs) for name in _KEYWORDS if (pairs := getattr(args, name))}
    layers = [
        RunFolder(out).saved_settings() if args.resume and out else {},
        read_config(args.config) if args.config else {},
        flags | given_rules(args),
    ]
    if not args.resume and isinstance(init := overlay(layers).get("init"), str):
        given = overlay(layers)
        over_cards = given.get("algo") == "lookahead" or given.get("network") == CARD_NETWORK
        layers.insert(0, shape_of(model_named(start_named(init, over_cards))))
    for name in () if args.resume else ("starts", "records"):
        if isinstance(path := overlay(layers).get(name), str):
            for record in itertools.islice(read_records(path), 1):
                layers.insert(0, {"rules": record.game.rules.to_dict()})
    settings = TrainSettings.from_dict(overlay(layers))
    result = train(settings, out, resume=bool(args.resume), progress=True)

    if os.getenv("RANK", "0") != "0":  # Under torchrun, the first process speaks for all.
        return 0
    folder = shell_word(result.folder)
    if args.json:
        print(as_json(result.to_dict()))
    if result.interrupted:
        print(f"durak: saved; continue with: durak train --resume {folder}", file=sys.stderr)
        return INTERRUPTED
    if args.json:
        return 0
    print(f"Trained on {result.steps:,} decisions in {result.seconds:.0f} s.")
    if (agreement := result.figures.get("held_out_agreement")) is not None:
        print(f"It makes {agreement:.1%} of its teacher's choices on held-out deals.")
    for score in result.scores.values():
        print(score)
    print(f"Model: {RunFolder(result.folder).model}")
    print(f"Learning curve: {RunFolder(result.folder).picture}")
    return 0
