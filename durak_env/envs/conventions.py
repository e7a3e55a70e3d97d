"""What the environments share: spaces, render modes and the options of `reset`."""

import difflib
from collections.abc import Mapping, Sequence
from operator import index
from typing import Any

import numpy as np
from gymnasium import logger, spaces

from durak_env import checks
from durak_env.batch.features import Observer
from durak_env.drawing import to_image
from durak_env.drawing.window import WINDOW
from durak_env.errors import IllegalMoveError, PositionError, SettingError
from durak_env.game.game import Game
from durak_env.game.notation import Move
from durak_env.game.public import PublicState
from durak_env.game.rules import Rules

RENDER_MODES = ["human", "ansi", "rgb_array"]
RENDER_VIEWS = ("open", "own")
RENDER_FPS = 2
_PLAIN_INTEGERS = frozenset({int, np.int64, np.int32})  # what `sample()` and `argmax()` give


def observation_box(observer: Observer) -> spaces.Box:
    high = observer.layout.high
    if observer.features is None:
        return spaces.Box(0, high, dtype=np.int8)
    # A made-up finite bound would have rescaling wrappers flatten the features without a word.
    unbounded = np.full(observer.width, np.inf)
    least, greatest = observer.bounds or (-unbounded, unbounded)
    low = np.concatenate([np.zeros_like(high), least], dtype=np.float32)
    return spaces.Box(low, np.concatenate([high, greatest], dtype=np.float32), dtype=np.float32)


def as_action(rules: Rules, action: Any) -> int:
    """One action in range, from an integer, a scalar of NumPy, torch or JAX, or a `Move`."""
    if type(action) in _PLAIN_INTEGERS and 0 <= (number := index(action)) < rules.num_actions:
        return number
    if isinstance(action, Move):
        return rules.action(action)
    return checks.integer("an action", action, 0, rules.num_actions - 1, IllegalMoveError)


def checked_render_mode(mode: str | None) -> str | None:
    return None if mode is None else checks.choice("render_mode", mode, RENDER_MODES)


def checked_render_view(view: str | int, rules: Rules) -> str | int:
    """Whose eyes `render` uses: `open` shows all cards, `own` the player's, a number a seat's."""
    if isinstance(view, str):
        return checks.choice("render_view", view, RENDER_VIEWS)
    return checks.integer("render_view, if not 'open' or 'own',", view, 0, rules.players - 1)


def shown(game: Game, view: str | int, own_seat: int) -> PublicState:
    if view == "open":
        return game
    return game.view(view if isinstance(view, int) else own_seat)


def render(mode: str | None, table: PublicState) -> Any:
    """Return the table as text or pixels; or show it, in a window if there can be one."""
    if mode == "ansi":
        return str(table)
    if mode == "rgb_array":
        return np.array(to_image(table))
    if mode is None:
        logger.warn("render() does nothing without render_mode='human', 'ansi' or 'rgb_array'")
    elif not WINDOW.show(table, RENDER_FPS):
        print(table, end="\n\n")
    return None


def render_many(mode: str | None, tables: Sequence[PublicState]) -> tuple[Any, ...]:
    """As `render` for each table, except that a window shows only the first."""
    if mode == "human" and WINDOW.show(tables[0], RENDER_FPS):
        return (None,) * len(tables)
    return tuple(render(mode, table) for table in tables)


def close_window(mode: str | None) -> None:
    if mode == "human":
        WINDOW.close()


def starting_game(options: Mapping[str, Any] | None, rules: Rules) -> Game | None:
    """The game in `options={"game": game}`, if there is one."""
    return None if options is None else _checked_start(_game_option(options), rules)


def starting_games(options: Mapping[str, Any] | None, rules: Rules, size: int) -> dict[int, Game]:
    """The games to start from, by index. The option is one for all, or a list with one for each."""
    given = _game_option(options)
    if not isinstance(given, list | tuple):
        game = _checked_start(given, rules)
        return {} if game is None else dict.fromkeys(range(size), game)
    if len(given) != size:
        raise PositionError(
            f"options['game'] lists {len(given)} games for {size} environments; "
            "give one for each, with None for a new deal"
        )
    return {i: game for i, each in enumerate(given) if (game := _checked_start(each, rules))}


def _game_option(options: Any) -> Any:
    """`options["game"]`. The libraries expect others to be ignored, but not a near miss."""
    advice = "to start from a game, write options={'game': game}"
    if not isinstance(options, Mapping):
        if options:
            raise SettingError(f"the options of reset must be a dict; {advice}")
        return None
    if options.get("game") is None:
        for name, value in options.items():
            is_close = difflib.get_close_matches(str(name).strip().lower(), ["game"], cutoff=0.8)
            if name != "game" and (is_close or _holds_game(value)):
                raise SettingError(f"reset has no option {checks.quoted(name)}; {advice}")
    return options.get("game")


def _holds_game(value: object) -> bool:
    listed = value if isinstance(value, list | tuple) else [value]
    return any(isinstance(entry, Game) for entry in listed)


def _checked_start(game: object, rules: Rules) -> Game | None:
    if game is None:
        return None
    if not isinstance(game, Game):
        raise PositionError(f"options['game'] must be a Game, not {checks.quoted(game)}")
    if game.rules != rules:
        raise PositionError(
            f"the game is played by {game.rules} and the environment by {rules}; "
            "make the environment with rules=game.rules"
        )
    if game.is_over:
        raise PositionError("options['game'] is over; give a game that has a move to make")
    return game
