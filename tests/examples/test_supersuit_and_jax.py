"""The examples whose libraries come with the dev extra.

Each has its own process, since one that has started JAX can no longer fork safely.
"""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "libraries"


def output(library, *arguments):
    if importlib.util.find_spec(library) is None:
        pytest.skip(f"{library} is not installed")
    run = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_ppo_learns_through_supersuit():
    flags = ["--steps", "24000", "--games", "400", "--purpose", "validation"]
    printed = output("supersuit", EXAMPLES / "train_supersuit.py", *flags)
    before, after = map(float, re.findall(r"steps: ([\d.]+)%", printed))
    assert after > before + 20


def test_a_batch_steps_inside_a_compiled_scan():
    printed = output("jax", EXAMPLES / "scan_jax.py")
    seen_by_jax, counted = re.search(r"ended (\d+) games; the batch counts (\d+)", printed).groups()
    assert int(seen_by_jax) == int(counted) > 256
