import argparse
import subprocess
import sys
import time

import pytest

import durak_experiments
from durak_env import Rules
from durak_experiments.cli.main import COMMANDS, main
from durak_experiments.cli.rule_flags import add_rule_flags, given_rules


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_help_lists_the_commands_without_importing_the_game():
    done = python(
        "import sys; from durak_experiments.cli.main import main; main([]);"
        "print(sorted({'numba', 'numpy', 'torch'} & sys.modules.keys()))"
    )
    assert all(name in done.stdout for name in COMMANDS) and done.stdout.endswith("[]\n")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"usage: durak {command}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("trian", "invalid choice"),
        ("train --stepz 5", "--stepz"),
        ("train --steps soon", "steps must be"),
        ("train --players 9", "players must be"),
        ("train --variant bridge", "podkidnoy, perevodnoy"),
        ("train --opponents gredy", "did you mean 'greedy'"),
        ("train --config missing.toml", "missing.toml"),
        ("train --resume", "name the folder"),
        ("train --resume nowhere", "no run to resume"),
        ("train --out /dev/null/run --steps 1 --games 2", "/dev/null/run"),
        ("bench --seconds 0", "seconds must be"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(
    arguments, words, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    try:
        status = main(arguments.split())
    except SystemExit as exit:
        status = exit.code
    printed = capsys.readouterr()
    lines = [line for line in printed.err.splitlines() if "compiling" not in line]
    assert status == 2 and printed.out == "" and len(lines) == 1 and words in lines[0]
    assert not list(tmp_path.iterdir())


def test_training_without_the_extra_gives_the_install_command():
    done = python(
        "import sys; sys.modules['torch'] = None;"
        "from durak_experiments.cli.main import main; sys.exit(main(['train']))"
    )
    assert done.returncode == 2 and 'pip install ".[train]"' in done.stderr


def test_rule_flags_reach_every_kind_of_field():
    parser = argparse.ArgumentParser()
    add_rule_flags(parser)
    flags = "--max-attacks none --throwers none --no-draws --trump h --first-attacker 1"
    assert Rules.from_dict(given_rules(parser.parse_args(flags.split()))) == Rules(
        max_attacks=None, throwers="none", draws=False, trump="H", first_attacker=1
    )


def test_every_public_name_of_the_harness_exists():
    assert all(getattr(durak_experiments, name).__doc__ for name in durak_experiments.__all__)


def test_a_ctrl_c_that_lands_in_a_callback_still_ends_the_command(monkeypatch, capsys):
    class Callback:
        def __del__(self):
            raise KeyboardInterrupt

    def run(args):
        Callback()
        for _ in range(1000):
            time.sleep(0.01)

    monkeypatch.setattr("durak_experiments.cli.bench.run", run)
    assert main(["bench"]) == 130
    assert capsys.readouterr().err == "durak: interrupted\n"
