"""The standard algorithms, one to a file, and all that they are made of. `__all__` is public.

An algorithm is a function `learn(trainer, *, ...)`, whose keywords are its settings. Copy one of
these files, and run it as `durak train --algo my_file.py:learn`. Needs the [train] extra.
"""

from durak_env.errors import MissingExtraError

try:
    from durak_experiments.training.kit.decisions import Decisions, summed_back
    from durak_experiments.training.kit.games import Games
    from durak_experiments.training.kit.memory import Memory
    from durak_experiments.training.kit.network import Network, epsilon_greedy
    from durak_experiments.training.kit.trainer import Trainer
except ImportError as error:
    raise MissingExtraError.naming("train", "training") from error

__all__ = ["Decisions", "Games", "Memory", "Network", "Trainer", "epsilon_greedy", "summed_back"]
