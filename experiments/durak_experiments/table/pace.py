"""How long each move is left on show."""

from durak_env import checks

DEFAULT_PACE, MAX_PACE = 0.7, 10


def checked_pace(pace: float) -> float:
    return checks.number("pace", pace, 0, MAX_PACE)
