"""Naming the test bot, and watching processes end."""

import os
import shlex
import sys
import time
from pathlib import Path


def program(*arguments):
    script = Path(__file__).with_name("program.py")
    return "exec:" + shlex.join(map(str, [sys.executable, "-S", script, *arguments]))


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def has_ended(pid):
    try:
        os.kill(pid, 0)
        # An orphan stays a zombie where process 1 reaps none, as in many containers.
        return Path("/proc").is_dir() and ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return True


def assert_all_end(notes):
    pids = list(map(int, notes.read_text().split()))
    assert pids
    wait_for(lambda: all(map(has_ended, pids)), 20)
