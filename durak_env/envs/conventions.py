"""What the environments share: spaces, render modes and the options of `reset`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import logger, spaces

from durak_env import checks
from durak_env.batch.features import Observer
from durak_env.errors import IllegalMoveError, PositionError
from durak_env.game.game import Game
from durak_env.game.notation import Move
from durak_env.game.public import PublicState
from durak_env.game.rules import Rules

RENDER_MODES = ["human", "ansi"]
RENDER_FPS = 2


def observation_box(observer: Observer) -> spaces.Box:
    high = observer.layout.high
    if observer.features is None:
        return spaces.Box(0, high, dtype=np.int8)
    # Features have no known bounds, and the libraries warn of infinite ones.
    bound = np.full(observer.width, np.finfo(np.float32).max / 2)
    low = np.concatenate([np.zeros_like(high), -bound], dtype=np.float32)
    return spaces.Box(low, np.concatenate([high, bound], dtype=np.float32), dtype=np.float32)


def as_action(rules: Rules, action: Any) -> int:
    """One action in range, from an integer, an array that holds just one, or a `Move`."""
    if isinstance(action, Move):
        return rules.action(action)
    if isinstance(action, np.ndarray) and action.ndim == 0:
        action = action[()]
    return checks.integer("an action", action, 0, rules.num_actions - 1, IllegalMoveError)


def checked_render_mode(mode: str | None) -> str | None:
    return None if mode is None else checks.choice("render_mode", mode, RENDER_MODES)


def render(mode: str | None, table: PublicState) -> str | None:
    """Return the table as text, or print it in the `human` mode."""
    if mode == "ansi":
        return str(table)
    if mode == "human":
        print(table, end="\n\n")
    else:
        logger.warn("render() does nothing without render_mode='human' or 'ansi'")
    return None


def starting_game(options: Mapping[str, Any] | None, rules: Rules) -> Game | None:
    """The game in `options={"game": game}`. Other options are ignored, as the libraries expect."""
    game = options.get("game") if isinstance(options, Mapping) else None
    if game is None:
        return None
    if not isinstance(game, Game):
        raise PositionError(f"options['game'] must be a Game, not {game!r}")
    if game.rules != rules:
        raise PositionError(
            f"the game is played by {game.rules} and the environment by {rules}; "
            "make the environment with rules=game.rules"
        )
    if game.is_over:
        raise PositionError("options['game'] is over; give a game that has a move to make")
    return game
