"""The algorithms, one to a file, and all that they are made of. `__all__` is public.

An algorithm is a function `learn(trainer, *, ...)`, whose keywords are its settings. Copy one of
these files, and run it as `durak train --algo my_file.py:learn`. Needs the [train] extra.
"""

from durak_env.errors import MissingExtraError

try:
    from durak_experiments.training.decisions import Decisions, next_rows, summed_back
    from durak_experiments.training.games import Games, draw
    from durak_experiments.training.memory import Memory
    from durak_experiments.training.network import Network, Outputs, epsilon_greedy
    from durak_experiments.training.soap import Soap
    from durak_experiments.training.trainer import Trainer
except ImportError as error:
    raise MissingExtraError.naming("train", "training") from error

__all__ = [
    "Decisions",
    "Games",
    "Memory",
    "Network",
    "Outputs",
    "Soap",
    "Trainer",
    "draw",
    "epsilon_greedy",
    "next_rows",
    "summed_back",
]
