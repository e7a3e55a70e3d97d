"""Small Duraks, on which exact methods fit."""

from types import MappingProxyType

from durak_env import checks
from durak_env.errors import RulesError
from durak_env.game.rules import Rules

# Two players without transfers cannot cycle, so no game is truncated. Seat 0 leads, or the value
# would be 0 by symmetry; fixing the trump only leaves out deals that mirror others.
PRESETS = MappingProxyType(
    {
        "tiny": Rules(deck=4, suits=2, hand_size=1, first_attacker=0, trump="S"),
        "small": Rules(deck=6, suits=3, hand_size=2, first_attacker=0, trump="S"),
        "large": Rules(deck=6, suits=2, hand_size=2, first_attacker=0, trump="S"),
        "huge": Rules(deck=8, suits=2, hand_size=2, first_attacker=0, trump="S"),
    }
)  # the rules of each small Durak, by the name that `preset` takes


def preset(name: str) -> Rules:
    """The rules of a small Durak: `tiny`, `small`, `large` or `huge`.

    >>> preset("tiny")
    Rules(deck=4, suits=2, hand_size=1, first_attacker=0, trump='S')
    """
    return PRESETS[checks.choice("preset", name, PRESETS, RulesError)]
