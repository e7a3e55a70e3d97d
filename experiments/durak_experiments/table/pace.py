"""How long each move is left on show."""

from durak_env import SettingError

DEFAULT_PACE, MAX_PACE = 0.7, 10


def checked_pace(pace: float) -> float:
    if isinstance(pace, bool) or not isinstance(pace, int | float) or not 0 <= pace <= MAX_PACE:
        raise SettingError(f"pace must be from 0 to {MAX_PACE} seconds a move, not {pace!r}")
    return float(pace)
