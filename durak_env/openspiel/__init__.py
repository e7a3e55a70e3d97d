"""Durak as an OpenSpiel game. Importing this package registers it.

>>> import pyspiel
>>> pyspiel.load_game("durak", {"preset": "tiny"}).num_distinct_actions()
15
"""

from durak_env.errors import MissingExtraError

try:
    import pyspiel
except ImportError as error:
    raise MissingExtraError.naming("openspiel", "the OpenSpiel game") from error

from durak_env.openspiel.game import GAME_TYPE, DurakGame, load_game, state_of
from durak_env.openspiel.state import DurakState

__all__ = ["DurakGame", "DurakState", "load_game", "state_of"]

pyspiel.register_game(GAME_TYPE, DurakGame)
