"""Checking arrays of actions, and saying what is wrong with one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_env import checks
from durak_env.engine import many
from durak_env.engine.state import States, copy_states
from durak_env.errors import IllegalMoveError
from durak_env.game import text
from durak_env.game.log import MoveLog
from durak_env.game.public import PublicState
from durak_env.game.rules import Rules

Indices = NDArray[np.int64]


def as_integers(actions: Any, size: int, noun: str = "game") -> NDArray[Any]:
    """`actions` as an array of `size` integers, of any type and range."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:
        raise IllegalMoveError(f"actions must be an array of integers: {error}") from None
    if array.shape != (size,):
        raise IllegalMoveError(
            f"expected one action for each of {size} {noun}s, not the shape {array.shape}"
        )
    if array.dtype.kind not in "iu" or isinstance(actions, (list, tuple)):
        for i, action in enumerate(actions):
            if not checks.is_integer(checks.plain(action)):
                raise IllegalMoveError(f"{noun} {i}: an action is an integer, not {action!r}")
    return array


def in_range(rules: Rules, actions: NDArray[Any], which: Indices, noun: str = "game") -> Indices:
    """A private int64 copy of `actions`, which are for the games `which`."""
    if len(actions) and (actions.min() < 0 or actions.max() >= rules.num_actions):
        k = np.flatnonzero((actions < 0) | (actions >= rules.num_actions))[0]
        raise IllegalMoveError(
            f"{noun} {which[k]}: action {actions[k]} is out of range; "
            f"actions run from 0 to {rules.num_actions - 1}"
        )
    return actions.astype(np.int64)


def legal(
    rules: Rules, states: States, which: Indices, actions: NDArray[Any], noun: str = "game"
) -> Indices:
    """As `in_range`, if each action is also legal in its game."""
    # A uint64 that wraps turns negative, and so is still refused.
    is_plain = actions.dtype.kind in "iu"
    checked = actions.astype(np.int64) if is_plain else in_range(rules, actions, which, noun)
    if (k := many.first_illegal(states, which, checked)) >= 0:
        in_range(rules, actions, which, noun)
        game = PublicState()
        game._hold(rules, copy_states(states[which[k] : which[k] + 1]), MoveLog())
        refusal = text.refusal(game, rules.move(checked[k]))
        raise IllegalMoveError(f"{noun} {which[k]}: action {checked[k]} is illegal: {refusal}")
    return checked
