"""Who has lost, and what each seat gets."""

from durak_env.compiler import compiled
from durak_env.engine.state import NOBODY, State

_EVEN_SEATS = 0b01010101


@compiled
def team(state: State, seat: int) -> int:
    """The set of seats that share the result of `seat`: itself, and any partners."""
    if not state.teams:
        return 1 << seat
    return (_EVEN_SEATS << (seat & 1)) & ((1 << state.players) - 1)


@compiled
def losers(state: State) -> int:
    """The set of seats that have lost. It is empty unless there is a durak."""
    return 0 if state.durak == NOBODY else team(state, state.durak)


@compiled
def reward(state: State, seat: int) -> float:
    """-1 for each loser, shared out among the others; 0 for all if nobody has lost."""
    if state.durak == NOBODY:
        return 0.0
    if losers(state) >> seat & 1:
        return -1.0
    return 1.0 if state.teams else 1.0 / (state.players - 1)
