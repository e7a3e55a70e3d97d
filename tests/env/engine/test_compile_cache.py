"""The cache of compiled code, tried on a tiny package so that the engine is not compiled again."""

import os
import subprocess
import sys

import pytest

OUTER = """
from durak_env.compiler import kernel
from tiny.middle import doubled

@kernel
def answer():
    return doubled()
"""
MIDDLE = """
from durak_env.compiler import compiled
from tiny.constants import (
    NUMBER,
)

@compiled
def doubled():
    return 2 * NUMBER
"""
ASK = "from tiny.outer import answer; print(answer(), sum(answer.stats.cache_hits.values()))"


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "tiny"
    folder.mkdir()
    sources = {"__init__": "", "outer": OUTER, "middle": MIDDLE, "constants": "NUMBER = 1\n"}
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def ask(package, cache, **variables):
    """The kernel's answer in a new process, and whether it came from the cache."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)} | variables
    command = [sys.executable, "-B", "-W", "error", "-c", ASK]
    done = subprocess.run(
        command, cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    answer, hits = map(int, done.stdout.split())
    return answer, bool(hits)


def cache_folders(cache):
    return {entry.parent for entry in cache.rglob("answer-*.code")}


def test_compiled_code_is_reused_until_a_file_that_it_imports_changes(package, tmp_path):
    cache = tmp_path / "cache"
    assert ask(package, cache) == (2, False)
    (package / "unrelated.py").write_text("NUMBER = 5\n")
    assert ask(package, cache) == (2, True)
    assert len(cache_folders(cache)) == 1

    (package / "constants.py").write_text("NUMBER = 3\n")
    assert ask(package, cache) == (6, False)
    assert len(cache_folders(cache)) == 2


def test_code_runs_when_the_cache_cannot_be_written(package, tmp_path):
    # A file in the folder's place stops root too, as permissions would not.
    (tmp_path / "cache").write_text("")
    assert ask(package, tmp_path / "cache") == (2, False)
    assert not list(tmp_path.rglob("*.code"))


@pytest.mark.parametrize(
    "damage",
    [lambda old: old[: len(old) // 2], lambda old: old[:-900] + bytes(8 * [7]) + old[-892:]],
    ids=["cut short", "overwritten"],
)
def test_a_damaged_entry_is_compiled_again(package, tmp_path, damage):
    cache = tmp_path / "cache"
    ask(package, cache)
    for entry in cache.rglob("*.code"):
        entry.write_bytes(damage(entry.read_bytes()))
    assert ask(package, cache) == (2, False)
    assert ask(package, cache) == (2, True)


def test_unlike_processors_keep_their_own_entries(package, tmp_path):
    cache = tmp_path / "cache"
    assert ask(package, cache) == (2, False)
    assert ask(package, cache, NUMBA_CPU_NAME="generic") == (2, False)
    assert ask(package, cache) == (2, True)
    assert ask(package, cache, NUMBA_CPU_NAME="generic") == (2, True)
