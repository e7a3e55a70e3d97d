"""The entry point: finds the command, and turns a user's mistake into one line."""

import _thread
import argparse
import contextlib
import importlib
import io
import os
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

# Each command's module has `add_arguments(parser)` and `run(args)`. Only the one that is asked
# for is imported, since importing the game takes longer than `durak --help` may.
COMMANDS = {
    "train": ("train", "train a player"),
    "study": ("study", "compare training methods over several seeds"),
    "export": ("export", "write a trained player as one ONNX file"),
    "eval": ("evaluate", "score one agent against another"),
    "compare": ("compare", "score two agents against a third, on the same deals"),
    "tournament": ("tournament", "rate several agents against each other"),
    "crossplay": ("crossplay", "score every pair of agents as a team"),
    "benchmark": ("benchmark", "take an agent through the standard suite"),
    "records": ("records", "check game records, or export them as arrays"),
    "exploit": ("exploit", "measure how far an agent is from equilibrium"),
    "play": ("play", "play against agents, in the terminal or the browser"),
    "replay": ("replay", "step through a recorded game"),
    "analyse": ("analyse", "find the costly moves of a game, or rank those of a position"),
    "bench": ("bench", "measure speed, beside other libraries"),
}

USAGE_ERROR, INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USAGE_ERROR, f"durak: error: {message} (see `{self.prog} --help`)\n")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *unused: Any) -> None:
        from importlib.metadata import version

        print(f"durak-env {version('durak-env')}")
        parser.exit()


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    """The parser, with the arguments of the `chosen` command alone."""
    parser = _Parser(prog="durak", description="Train and evaluate players of Durak.")
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, allow_abbrev=False)
        if name == chosen:
            module = importlib.import_module(f"durak_experiments.cli.{module_name}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line; return the exit status. DURAK_TRACEBACK=1 shows tracebacks."""
    argv = sys.argv[1:] if argv is None else argv
    _print_any_name()
    try:
        parser = build_parser(argv[0] if argv else None)
        args = parser.parse_args(argv)
        if args.command is None:
            parser.print_help()
            return 0
        with warnings.catch_warnings(), _no_interrupt_lost():
            warnings.showwarning = _show_warning
            return args.run(args) or 0
    except KeyboardInterrupt:
        print("durak: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        from durak_env.errors import DurakError

        if os.getenv("DURAK_TRACEBACK") or not isinstance(error, DurakError | OSError):
            raise
        print(f"durak: error: {_printable(_one_line(error))}", file=sys.stderr)
        return USAGE_ERROR


def _print_any_name() -> None:
    """A letter that the output's encoding lacks must not cost the result."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows gives redirected output an old code page, and our reports are UTF-8.
        if sys.platform == "win32" and not os.getenv("PYTHONIOENCODING"):
            sys.stdout.reconfigure(encoding="utf-8")
        sys.stdout.reconfigure(errors="backslashreplace")


@contextlib.contextmanager
def _no_interrupt_lost() -> Iterator[None]:
    """Python drops a Ctrl-C that lands in a callback, as of Numba's compiler. Send it again."""
    usual = sys.unraisablehook

    def hook(dropped: Any) -> None:
        if dropped.exc_type is KeyboardInterrupt:
            again = threading.Timer(0.05, _thread.interrupt_main)
            again.daemon = True
            again.start()
        else:
            usual(dropped)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = usual


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).split())


def _printable(text: str) -> str:
    """It may quote a user's names, or what a bot or a model said."""
    from durak_experiments.reports.text import printable

    return "\n".join(map(printable, text.split("\n")))


def _show_warning(message: Warning | str, *unused: Any, **also_unused: Any) -> None:
    print(f"durak: warning: {_printable(str(message))}", file=sys.stderr)
