"""The examples of the README and the manual run, page by page: Python as it stands, and `durak`
commands with tiny budgets. Commands that install, serve or reach another machine are left out.
"""

import doctest
import io
import re
import shlex
import shutil
from pathlib import Path

import pytest

from durak_experiments.arena import endgames, suites
from durak_experiments.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|toml|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\w+\.(?:py|toml))(, continued)?\n")  # Such a block is saved.

# Besides: programs that need npm's packages or that the reader writes, and the published study,
# which has a test of its own.
LEFT_OUT = re.compile(r"--web|--ray|\$LLM|network\.js|exec:\./|baselines\.toml")

# The last flag of a name counts, so these are added at the end.
TINY = {
    "train": "--steps 600 --games 8 --eval-games 2 --curve-points 1 --curve-games 2",
    "eval": "--games 4",
    "compare": "--games 4",
    "tournament": "--games 12",
    "crossplay": "--games 4",
    "exploit": "--games 6",
}
TINY_IN_FILES = {
    r"^(steps|minutes) = .*": "steps = 600\ngames = 8\neval_games = 2\ncurve_games = 2",
    r"^seeds = \[(\d+),.*": r"seeds = [\1]",
    r"^seeds = \d+": "seeds = 1",
    r"^curve_points = .*": "curve_points = 1",
    r'^preset = "small"': 'preset = "tiny"',
    r'^tasks = \["small"\]': 'tasks = ["tiny"]',
}
# What a page may take from the reader, or from another page, if it does not make it.
GIVEN = {
    "runs/mine": "durak train --out runs/mine",
    "runs/new": "durak train --out runs/new",
    "runs/old": "durak train --out runs/old --seed 1",
    "games.jsonl": "durak eval greedy expert --records games.jsonl",
}


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("durak ") and not LEFT_OUT.search(line)]


def shrunk(command):
    command = re.sub(r"--preset (large|huge)", "--preset small", command)
    command = re.sub(r"--(minutes|steps) \d+", "--steps 600", command)
    words = shlex.split(re.sub(r"--workers \d+", "", command), comments=True)[1:]
    if "--resume" in words:
        return words + ["--steps", "20000"] * ("--steps" in words)
    if "training" in words:  # Cloning holds some of the recorded deals out.
        return [*words, "--games", "24"]
    is_exact = words[0] == "exploit" and {"--preset", "--exact"} & {*words}
    return words + ([] if is_exact else TINY.get(words[0], "").split())


def run_command(command, monkeypatch):
    words = shrunk(command)
    for name in GIVEN.keys() & {*words}:
        if words[words.index(name) - 1] not in ("--out", "--records") and not Path(name).exists():
            run_command(GIVEN[name], monkeypatch)
    monkeypatch.setattr("sys.stdin", io.StringIO("quit\n"))
    assert main(words) == 0, command


def run_python(block, page, namespace):
    if block.startswith(">>>"):
        test = doctest.DocTestParser().get_doctest(block, namespace, page.name, None, 0)
        assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
        namespace.update(test.globs)
    else:
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.filterwarnings("ignore:.*may play badly")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("examples/bots", "experiments/configs"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("node_modules"))
    if page.name == "open-the-network.md":  # A run's export takes long, and the page has others.
        monkeypatch.setattr("durak_experiments.training.run.Run._attempt", lambda *_: False)
    monkeypatch.setattr(endgames, "POSITIONS", 16)
    for name, matches in suites.SUITES.items():
        monkeypatch.setitem(suites.SUITES, name, [matches[0]._replace(games=2)])
    for kind, block in (found for other in [*PAGES, page] for found in blocks(other)):
        if file := FILE_NAME.match(block):
            for pattern, tiny in TINY_IN_FILES.items() if kind == "toml" else ():
                block = re.sub(pattern, tiny, block, flags=re.MULTILINE)
            with Path(file[1]).open("a" if file[2] else "w", encoding="utf-8") as saved:
                saved.write(block)

    namespace = {"__name__": "__main__"}
    for kind, block in blocks(page):
        if kind == "python":
            run_python(block, page, namespace)
        for command in commands(block) if kind == "sh" else ():
            run_command(command, monkeypatch)
