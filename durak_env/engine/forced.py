"""Making a seat's only move for it."""

from durak_env.compiler import compiled_apart
from durak_env.engine.actions import NO_ACTION
from durak_env.engine.bout import play
from durak_env.engine.legal import forced_action
from durak_env.engine.state import State, is_over, snapshot


@compiled_apart
def advance(state: State, action: int, skip_forced: bool) -> None:
    """Play `action` and then, if `skip_forced`, every move up to the next real choice."""
    while action != NO_ACTION:
        play(state, action)
        action = forced_action(state) if skip_forced else NO_ACTION


@compiled_apart
def skip_opening(state: State, skip_forced: bool) -> None:
    """If `skip_forced`, make the forced moves that open a game, unless they are all that it has."""
    action = forced_action(state)
    if not skip_forced or action == NO_ACTION:
        return
    trial = snapshot(state)
    advance(trial, action, skip_forced)
    if not is_over(trial):
        advance(state, action, skip_forced)
