"""The flags that the arena's commands share: how games are played and reported."""

import argparse
import contextlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from durak_env import Rules, SettingError
from durak_env.files import user_path, write_atomically
from durak_env.schema import parse_value
from durak_experiments.arena.arena import RunOptions
from durak_experiments.arena.playing.plan import PLAN
from durak_experiments.cli.quoting import shell_word
from durak_experiments.folders import COMMAND, LOCK, claim, is_unused
from durak_experiments.reports.files import FORMATS

AGENT_HELP = (
    "a built-in name, a run folder, a model, "
    'my_bot.py:MyBot, "exec:COMMAND", or llm:model=NAME,url=URL'
)
FORMAT_VERSION = 1

# These may differ when a run is resumed.
_WHERE = ("workers", "concurrency", "ray", "out", "resume", "trust_agents")


def add_game_flags(parser: argparse.ArgumentParser, games: str) -> Callable[..., Any]:
    """`games` is the help of --games. Returns the function that adds more flags to the group."""
    add = parser.add_argument_group("games", argument_default=argparse.SUPPRESS).add_argument
    add("--games", type=int, help=f"{games} (default: 2000)")
    add_seed_flag(add)
    add("--forfeits", action="store_true", help="a bot that fails loses, and the run goes on")
    return add


def add_seed_flag(add: Callable[..., Any]) -> None:
    add(
        "--seed",
        type=parse_value,
        default=argparse.SUPPRESS,
        metavar="N|fresh|public",
        help="of the deals (default: fresh if your code or program plays, and otherwise public)",
    )


def add_run_flags(parser: argparse.ArgumentParser, time_limit: str) -> None:
    group = parser.add_argument_group("running", argument_default=argparse.SUPPRESS)
    add = group.add_argument
    add("--workers", type=int, metavar="N", help="processes; the result is the same for any number")
    add(
        "--concurrency",
        type=int,
        metavar="N",
        help="games at once, for agents that wait on a server",
    )
    add("--ray", metavar="ADDRESS", help="play on this Ray cluster: HOST:PORT, or auto")
    add("--records", metavar="FILE", help="write every game to this new .jsonl or .jsonl.gz file")
    add("--out", metavar="DIR", help="a new folder for the reports, and for --resume")
    add("--resume", nargs="?", const=True, metavar="DIR", help="go on with the run in this folder")
    add("--trust-agents", action="store_true", help="resume even if they seem to have changed")
    add(
        "--time-limit",
        type=parse_value,
        metavar="SECONDS",
        help=f"for each move of a user's bot, or none (default: {time_limit})",
    )
    add(
        "--purpose",
        metavar="DEALS",
        help="evaluation (the default), validation for tuning, or training to learn from",
    )


def add_format_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--format", choices=FORMATS, default="table", help="of the output (default: table)")
    add("--json", action="store_const", const="json", dest="format", help="as --format json")


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of `names` and of the run's flags that the user set."""
    wanted = (*names, *RunOptions.__annotations__)
    return {name: value for name, value in vars(args).items() if name in wanted}


def call(
    command: str,
    function: Callable[..., Any],
    arguments: dict[str, Any],
    rules_of: Callable[[dict[str, Any]], Any] = Rules.from_dict,
) -> Any:
    """Call `function`, keeping its `arguments` in the run's folder for a bare `--resume DIR`.

    Their `rules` are the fields that the user set. The function is given `rules_of` those.
    """
    if isinstance(folder := arguments.get("resume"), str):
        if Path(arguments.get("out", folder)) != Path(folder):
            raise SettingError("--out and --resume name different folders; give just one")
        arguments = arguments | {"out": folder, "resume": True}
    out = user_path(arguments["out"]) if isinstance(arguments.get("out"), str) else None
    if out and arguments.get("resume") and (out / COMMAND).exists():
        arguments = _merged(_recall(out, command), arguments)
    if not arguments.get("agents"):
        if out and arguments.get("resume"):
            raise SettingError(f"there is no run to resume in {out}")
        raise SettingError(f"name the agents; see `durak {command} --help`")

    with contextlib.ExitStack() as stack:
        if out and (not out.exists() or is_unused(out)):
            if not out.exists():
                stack.callback(_remove_if_unused, out)
            claim(stack, out)
            if is_unused(out):  # Another run may have come and gone meanwhile.
                stack.callback(_forget_if_unbegun, out)
                kept = {name: value for name, value in arguments.items() if name not in _WHERE}
                stored = {"version": FORMAT_VERSION, "command": command, "arguments": kept}
                write_atomically(out / COMMAND, json.dumps(stored, indent=2, default=str) + "\n")
        if "rules" in arguments:
            arguments = arguments | {"rules": rules_of(arguments["rules"])}
        try:
            # What an agent prints must not get into the result.
            with contextlib.redirect_stdout(sys.stderr):
                return function(**arguments, progress=True)
        except KeyboardInterrupt:
            if out and (out / PLAN).exists():
                hint = f"durak {command} --resume {shell_word(out)}"
                print(f"durak: go on with `{hint}`", file=sys.stderr)
            raise


def _recall(out: Path, command: str) -> dict[str, Any]:
    try:
        stored = json.loads((out / COMMAND).read_bytes())
        if (stored["version"], stored["command"]) == (FORMAT_VERSION, command):
            return _checked(dict(stored["arguments"]), command)
    except (KeyError, TypeError, ValueError, RecursionError):
        raise SettingError(
            f"{out / COMMAND} is damaged; remove it and repeat the command"
        ) from None
    raise SettingError(
        f"{out} was begun by another command or release; "
        f"try `durak {stored['command']} --resume {shell_word(out)}`"
    )


def _checked(arguments: dict[str, Any], command: str) -> dict[str, Any]:
    """Raise a `ValueError` for what the commands use before the library has checked it."""
    agents = arguments["agents"]
    count = len(agents) if isinstance(agents, list) else None
    if (
        not isinstance(arguments.get("rules", {}), dict)
        or arguments.keys() & {"progress", *_WHERE}
        or count != {"eval": 2, "compare": 3}.get(command, count)
    ):
        raise ValueError
    return arguments


def _merged(earlier: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    """What is given again counts, so that the journal can refuse a change."""
    rules = {"rules": earlier["rules"] | now.get("rules", {})} if "rules" in earlier else {}
    return earlier | now | rules


def _forget_if_unbegun(out: Path) -> None:
    if not (out / PLAN).exists():
        with contextlib.suppress(OSError):
            (out / COMMAND).unlink()


def _remove_if_unused(out: Path) -> None:
    with contextlib.suppress(OSError):
        if {path.name for path in out.iterdir()} <= {LOCK}:
            (out / LOCK).unlink(missing_ok=True)
            out.rmdir()
