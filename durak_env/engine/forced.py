"""Making a seat's only move for it."""

import numpy as np

from durak_env.engine.bout import play
from durak_env.engine.compiler import compiled
from durak_env.engine.legal import NO_ACTION, forced_action
from durak_env.engine.state import STATE, State, is_over


@compiled
def advance(state: State, action: int, skip_forced: bool) -> None:
    """Play `action` and then, if `skip_forced`, every move up to the next real choice."""
    while action != NO_ACTION:
        play(state, action)
        action = forced_action(state) if skip_forced else NO_ACTION


@compiled
def skip_opening(state: State) -> None:
    """Make the forced moves that open a game, unless they are all that it has."""
    action = forced_action(state)
    if action == NO_ACTION:
        return
    trial = np.empty(1, STATE)
    trial[0] = state
    advance(trial[0], action, True)
    if not is_over(trial[0]):
        advance(state, action, True)
