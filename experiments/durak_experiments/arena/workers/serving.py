"""What runs in a worker, local or on a cluster. As a program it serves on its pipes."""

import contextlib
import dataclasses
import os
import pickle
import traceback
import warnings
from pathlib import Path

from threadpoolctl import threadpool_limits

from durak_env import DurakError
from durak_experiments.arena.playing.referee import Referee
from durak_experiments.arena.playing.schedule import Chunk, Played, Terms
from durak_experiments.arena.playing.transport import pack_agent, private_pipes, unpack_agent


class GamesTask:
    """Made by the caller, sent to the worker, and asked there to play."""

    def __init__(self, terms: Terms) -> None:
        self._agents = [pack_agent(entrant) for entrant in terms.entrants]
        bare = tuple(dataclasses.replace(entrant, given="") for entrant in terms.entrants)
        self._terms, self._folder = dataclasses.replace(terms, entrants=bare), Path.cwd()
        self._referee: Referee | None = None

    def play(self, chunk: Chunk) -> Played | Exception:
        """The games, or an error that is sure to survive the journey back."""
        try:
            self._referee = self._referee or self._hire_referee()
            return self._referee.play(chunk)
        except DurakError as error:
            return type(error)(str(error))
        except Exception:
            return RuntimeError(f"a worker failed:\n{traceback.format_exc()}")

    def _hire_referee(self) -> Referee:
        with contextlib.suppress(OSError):
            os.chdir(self._folder)
        threadpool_limits(1)
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # for what the agents have yet to import
        warnings.simplefilter("ignore", UserWarning)  # The caller saw them on admitting the agents.
        entrants = []
        for entrant, packed in zip(self._terms.entrants, self._agents, strict=True):
            entrants.append(dataclasses.replace(entrant, given=unpack_agent(packed)))
            entrants[-1].require_same_files()
        return Referee(dataclasses.replace(self._terms, entrants=tuple(entrants)))

    def close(self) -> None:
        if self._referee is not None:
            self._referee.close()


def main() -> None:
    chunks, answers = private_pipes()
    with contextlib.closing(pickle.load(chunks)) as task:
        while chunks.peek(1):
            pickle.dump(task.play(pickle.load(chunks)), answers)
            answers.flush()


if __name__ == "__main__":
    main()
