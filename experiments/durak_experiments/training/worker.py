"""A further process of a training run, as a program. It runs the same algorithm as the leader."""

import contextlib
import sys
import traceback
import warnings

from durak_env import DurakError
from durak_experiments.arena.playing.transport import private_pipes
from durak_experiments.training.processes import Link, Processes
from durak_experiments.training.run import Run
from durak_experiments.training.trainer import drive


def main() -> None:
    leader, processes = Link(*private_pipes()), Processes("cpu")
    warnings.simplefilter("ignore", UserWarning)  # The leader has shown them.
    try:
        rank, size, sys.path[:] = leader.receive()
        settings, folder, how = leader.receive()
        processes.join(rank, size, leader)
        with contextlib.ExitStack() as stack, processes.working(settings.threads or 1):
            drive(Run(settings, folder, processes, stack, **how))
    except DurakError as error:
        leader.send(type(error)(str(error)))
    except Exception:
        leader.send(RuntimeError(f"a process of the run failed:\n{traceback.format_exc()}"))


if __name__ == "__main__":
    main()
