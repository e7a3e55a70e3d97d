"""Train a player, score it, and leave it in a run folder that loads as an agent.

Flags override the --config file. Ctrl-C saves the run, and --resume continues it.
"""

import argparse
import atexit
import contextlib
import dataclasses
import gc
import itertools
import os
import shutil
import sys
import textwrap
from pathlib import Path
from typing import Any

from durak_env.errors import MissingExtraError, SettingError
from durak_env.schema import Names, Typed, parse_value
from durak_experiments.cli.main import INTERRUPTED
from durak_experiments.cli.quoting import shell_word
from durak_experiments.cli.rule_flags import add_rule_flags, as_flags, given_rules
from durak_experiments.config_file import read_config
from durak_experiments.records import read_records
from durak_experiments.reports.files import as_json
from durak_experiments.training.folder import RunFolder
from durak_experiments.training.settings import (
    ALGOS,
    FLAGS,
    TrainSettings,
    algorithm,
    games_by_rules,
    overlay,
)
from durak_experiments.training.train import train

_OWN_FLAGS = (*FLAGS, "network_settings")
_METAVARS = {"starts": "RECORDFILE", "records": "RECORDFILE", "network": "FILE.py:CLASS"}
_METAVARS |= dict.fromkeys(("algo", "features", "reward"), "FILE.py:NAME")


class _Help(argparse.Action):
    """The usual help, and then the defaults of the algorithm that was named before it."""

    def __call__(self, parser: argparse.ArgumentParser, given: Any, *unused: Any) -> None:
        parser.print_help()
        algo = getattr(given, "algo", ALGOS[0])
        with contextlib.suppress(MissingExtraError):
            keywords = algorithm(algo)[1]
            print(f"\nsettings of {algo} (for another's, give --algo NAME --help):")
            for name, setting in keywords.items():
                shown = "--" + name.replace("_", "-") if name in _OWN_FLAGS else f"{name}="
                text = dataclasses.replace(
                    setting, meaning=setting.meaning or FLAGS.get(name, setting).meaning
                )
                print(textwrap.fill(f"  {shown:21} {text}", 100, subsequent_indent=" " * 24))
        parser.exit()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="settings in TOML, named as the flags are")
    parser.add_argument("--out", metavar="FOLDER", help="(default: a new folder in runs/)")
    parser.add_argument(
        "--resume", nargs="?", const=True, metavar="FOLDER", help="continue this run, or --out"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "--trust-agents", action="store_true", help="resume though your code or an opponent changed"
    )
    parser.conflict_handler = "resolve"
    parser.add_argument_group().add_argument(
        "-h", "--help", action=_Help, nargs=0, help="show this"
    )
    group = parser.add_argument_group("settings")
    for name, setting in FLAGS.items():
        form: dict[str, Any] = {"metavar": _METAVARS.get(name, "|".join(setting.choices) or "PATH")}
        if setting.kinds & {int, float}:
            form = {"type": Typed, "metavar": "N" if int in setting.kinds else "X"}
        elif Names in setting.kinds:
            form = {"nargs": "+", "metavar": "AGENT"}
        flag = "--" + name.replace("_", "-")
        group.add_argument(flag, default=argparse.SUPPRESS, help=str(setting), **form)
    pairs: dict[str, Any] = {"nargs": "+", "type": _keyword, "metavar": "NAME=VALUE", "default": []}
    group.add_argument("--network-settings", help="keyword arguments of your network", **pairs)
    group.add_argument("--algo-settings", help="those of the algorithm that have no flag", **pairs)
    add_rule_flags(parser)


def _keyword(text: str) -> tuple[str, Typed]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    return name.replace("-", "_"), Typed(value)


def run(args: argparse.Namespace) -> int:
    out = args.resume if isinstance(args.resume, str) else args.out
    if args.out not in (None, out):
        raise SettingError("a run continues in its own folder; give --resume FOLDER alone")
    flags = {name: value for name, value in vars(args).items() if name in FLAGS}
    if args.algo_settings:
        flags["algo_settings"] = dict(args.algo_settings)
    if args.network_settings:
        flags["network_settings"] = {
            name: parse_value(text) for name, text in args.network_settings
        }
    layers = [
        RunFolder(out).saved_settings() if args.resume and out else {},
        read_config(args.config) if args.config else {},
        flags | given_rules(args),
    ]
    for name in () if args.resume else ("starts", "records"):
        if isinstance(path := overlay(layers).get(name), str):
            for record in itertools.islice(read_records(path), 1):
                layers.insert(0, {"rules": record.game.rules.to_dict()})
    settings = TrainSettings.from_dict(overlay(layers))
    result = train(
        settings, out, resume=bool(args.resume), trust_agents=args.trust_agents, progress=True
    )

    if os.getenv("RANK", "0") != "0":  # Under torchrun, the first process speaks for all.
        return 0
    folder = shell_word(result.folder)
    if args.json:
        print(as_json(result.to_dict()))
    if result.interrupted:
        print(f"durak: saved; continue with: durak train --resume {folder}", file=sys.stderr)
        atexit.register(gc.freeze)  # Python would spend seconds collecting torch's objects.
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
    print(f"Play against it: {_play_command(result.folder, settings)}")
    return 0


def _play_command(folder: Path, settings: TrainSettings) -> str:
    """It names this program by its path if the shell would not find it, as after `make demo`."""
    is_unlisted = Path(sys.argv[0]).stem == "durak" and not shutil.which("durak")
    player = f"{folder}:features={settings.features}" if settings.features else folder
    words = [sys.argv[0] if is_unlisted else "durak", "play", player]
    return " ".join(map(shell_word, [*words, *as_flags(games_by_rules(settings)[0][0])]))
