"""The fields of an observation and their order, which both the engine and `Layout` follow."""

import functools
from typing import Any

from numba import types
from numba.extending import intrinsic

from durak_env.compiler import compiled
from durak_env.engine.actions import MOVE_KINDS
from durak_env.engine.state import State

Shapes = dict[str, tuple[str, ...]]  # each field's shape, in the names of its dimensions
DIMENSIONS = ("cards", "suits", "players", "others", "history", "kinds")

OWN_AND_TABLE = (
    "hand",
    "exposed",
    "to_beat",
    "unbeaten",
    "beaten",
    "defending",
    "trump_card",
    "discards",
)
SEAT_SETS = ("still_in", "attacker", "defender", "to_play", "passed")
FLAGS = ("volley_open", "taken", "trump_shown", "first_bout")

PRESENT: Shapes = {
    **dict.fromkeys(OWN_AND_TABLE, ("cards",)),
    "known": ("others", "cards"),
    "trump": ("suits",),
    **dict.fromkeys(("hand_sizes", *SEAT_SETS), ("players",)),
    **dict.fromkeys(("talon_size", "room", *FLAGS), ()),
}
# Either of these may follow the present.
HISTORY: Shapes = {
    "history_seat": ("history", "players"),
    "history_kind": ("history", "kinds"),
    "history_card": ("history", "cards"),
}
HIDDEN: Shapes = {
    "other_hands": ("others", "cards"),
    "talon_order": ("cards",),
    "seat": ("players",),
}


def plain_dimensions(cards: int, suits: int, players: int, history: int) -> tuple[int, ...]:
    """The size of each of DIMENSIONS."""
    return cards, suits, players, players - 1, history, MOVE_KINDS


_dimensions = compiled(plain_dimensions)


@compiled
def dimensions(state: State, history: int) -> tuple[int, ...]:
    return _dimensions(state.cards, state.suits, state.players, history)


@intrinsic(prefer_literal=True)
def start(typing: Any, sizes: Any, name: Any) -> Any:
    """Where the field `name` starts, given the `dimensions`. The sum is written out as it is
    compiled, so it costs no more than one written by hand."""
    if not isinstance(name, types.StringLiteral):
        return None
    fields = PRESENT | (HISTORY if name.literal_value in HISTORY else HIDDEN)
    earlier = list(fields.values())[: list(fields).index(name.literal_value)]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size = {key: builder.extract_value(args[0], k) for k, key in enumerate(DIMENSIONS)}
        total = context.get_constant(types.int64, 0)
        for shape in dict.fromkeys(earlier):
            times = context.get_constant(types.int64, earlier.count(shape))
            total = builder.add(total, functools.reduce(builder.mul, map(size.get, shape), times))
        return total

    return types.int64(types.UniTuple(types.int64, len(DIMENSIONS)), name), generate
