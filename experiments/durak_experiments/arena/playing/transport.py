"""Sending agents to a new Python process, and that process's end of the pipes."""

import io
import os
import pickle
import sys
from typing import Any

import cloudpickle

from durak_agents.internal.names import describe_failure
from durak_env import AgentError
from durak_experiments.arena.playing.entrants import Entrant

_REMEDY = "give it by name, as in 'my_bot.py:MyBot', or use workers=1 and time_limit=None"


def python_running(module: str) -> list[str]:
    """The command for `module`. Unlike multiprocessing, it never runs the user's script again."""
    return [sys.executable, "-P", "-m", module]


def pack_agent(entrant: Entrant) -> bytes:
    """The agent as bytes, even if its class was defined in a notebook."""
    home = sys.modules.get(type(entrant.given).__module__)
    if home is not None and getattr(home, "__spec__", None) is None:
        cloudpickle.register_pickle_by_value(home)  # A file that `load` ran cannot be imported.
    try:
        return pickle.dumps((sys.path, entrant.name, cloudpickle.dumps(entrant.given)))
    except Exception as error:
        raise AgentError(
            f"{entrant.name} cannot be copied to another process ({error}); {_REMEDY}"
        ) from None


def unpack_agent(packed: bytes) -> Any:
    paths, name, agent = pickle.loads(packed)
    sys.path[:] = dict.fromkeys([*paths, *sys.path])
    try:
        return pickle.loads(agent)
    except Exception as error:
        raise AgentError(
            f"{name} cannot be rebuilt in another process ({describe_failure(error)}); {_REMEDY}"
        ) from None


def private_pipes() -> tuple[io.BufferedReader, io.BufferedWriter]:
    """Take over standard input and output. From now on, an agent's `print` goes to stderr."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes
