"""A whole game, its rules included, as one flat record of integers."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from durak_env.compile_cache import core_hash
from durak_env.compiler import compiled
from durak_env.engine.bitboards import lowest

MAX_PLAYERS = 8
MAX_CARDS = 52
MAX_HISTORY = 32
NOBODY = -1
RANK_SCALE_BITS = 10

# Phases. While the game is THROWING, a thrower is to play; while ANSWERING, the defender.
THROWING, ANSWERING, FINISHED, TRUNCATED = range(4)

# The values of the rules `five_card_limit` and `throwers`.
NEVER, FIRST_BOUT, FIRST_DISCARD = range(3)
ALL, NEIGHBOURS, ATTACKER, NONE = range(4)

# Numba keeps a user's cached function for as long as its arguments' types stay the same. With the
# engine's own hash in the record's type, such a function is compiled again after an upgrade.
_STAMP = f"engine_{core_hash()}"

STATE = np.dtype(
    [
        # Sets of cards.
        ("hands", "i8", MAX_PLAYERS),
        ("seen", "i8"),  # every card that has ever been face up
        ("discards", "i8"),
        ("unbeaten", "i8"),
        ("beaten", "i8"),
        ("defending", "i8"),
        ("table_ranks", "i8"),  # every card of a rank that lies on the table
        ("trumps", "i8"),
        ("lowest_rank", "i8"),  # the lowest card of each suit
        ("first_seen", "i8"),  # `seen` at the opening
        ("random", "i8"),
        ("moves", "i8"),  # how many have been made
        ("bouts", "i4"),  # how many have ended
        ("max_bouts", "i4"),
        ("per_rank", "i2"),  # 2**RANK_SCALE_BITS / ranks, rounded up
        # Sets of seats.
        ("still_in", "u1"),
        ("passed", "u1"),
        ("first_in", "u1"),  # `still_in` at the opening
        # The bout.
        ("phase", "i1"),
        ("to_play", "i1"),
        ("attacker", "i1"),
        ("defender", "i1"),
        ("limit", "i1"),
        ("attack_count", "i1"),
        ("beaten_count", "i1"),
        ("volley_open", "i1"),
        ("taken", "i1"),
        ("trump_shown", "i1"),
        ("first_bout", "i1"),
        # The game.
        ("durak", "i1"),
        ("forfeited", "i1"),
        ("trump", "i1"),
        ("trump_card", "i1"),  # NO_CARD in a position that was given without a talon
        ("drawn", "i1"),  # the talon is deck[drawn:cards]
        # The opening. With `deck`, this is enough to rewind the game.
        ("dealt", "i1"),  # or else given as a position
        ("leader", "i1"),
        ("first_discards", "i1"),  # how many
        ("first_sizes", "i1", MAX_PLAYERS),
        # The rules, as in `Rules`.
        ("players", "i1"),
        ("cards", "i1"),
        ("suits", "i1"),
        ("ranks", "i1"),
        ("hand_size", "i1"),
        ("max_attacks", "i1"),
        ("five_card_limit", "i1"),
        ("throwers", "i1"),
        ("throw_after_take", "i1"),
        ("transfers", "i1"),
        ("first_bout_transfer", "i1"),
        ("show_trump", "i1"),
        ("draws", "i1"),
        ("first_attacker", "i1"),  # NOBODY: the lowest trump leads
        ("fixed_trump", "i1"),  # -1: as dealt
        ("teams", "i1"),
        (_STAMP, "i1"),
        # Cards in order. An attack needs a card on each side, so half the deck is room enough.
        ("attacks", "i1", MAX_CARDS // 2),
        ("defences", "i1", MAX_CARDS // 2),
        ("deck", "i1", MAX_CARDS),  # any discards, then each hand from seat 0, then the talon
        ("recent", "i2", MAX_HISTORY),  # a ring of the latest moves: seat * 256 + action
    ],
    align=True,
)

OPENING = (
    *("deck", "trump", "trump_card", "dealt", "leader"),
    *("first_seen", "first_in", "first_discards", "first_sizes"),
)

State = Any  # One STATE record, as compiled code sees it.
States = Any  # An array of them. Python passes even a single game as an array of one.


def new_states(size: int, dtype: Any = STATE) -> States:
    """Zeroed records. NumPy's own `zeros` and `empty` look at every field, for microseconds."""
    return np.frombuffer(bytearray(size * dtype.itemsize), dtype)


def copy_states(states: States) -> States:
    """A copy of a contiguous array of records. NumPy's own goes field by field, far slower."""
    return np.frombuffer(bytearray(states.tobytes()), states.dtype)


@intrinsic
def copy_state(typing: Any, source: Any, target: Any) -> Any:
    if not (isinstance(source, types.Record) and source == target):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size = context.get_constant(types.intp, source.size)
        cgutils.raw_memcpy(builder, args[1], args[0], size, 1)

    return types.void(source, target), generate


@intrinsic
def snapshot(typing: Any, state: Any) -> Any:
    """A copy of a record on the stack. It lasts until the calling function returns."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        copy = cgutils.alloca_once(builder, args[0].type.pointee)
        copy.align = 8
        cgutils.raw_memcpy(builder, copy, args[0], context.get_constant(types.intp, state.size), 1)
        return copy

    return state(state), generate


@compiled
def is_over(state: State) -> bool:
    return state.phase >= FINISHED


@compiled
def talon_size(state: State) -> int:
    return state.cards - state.drawn


@compiled
def suit_of(state: State, card: int) -> int:
    """`card // ranks`. Multiplying is exact for every deck, and several times quicker."""
    return (card * state.per_rank) >> RANK_SCALE_BITS


@compiled
def rank_of(state: State, card: int) -> int:
    """From 0, the deck's lowest."""
    return card - suit_of(state, card) * state.ranks


@compiled
def seat_after(state: State, seat: int, steps: int) -> int:
    """The seat `steps` places clockwise from `seat`, for `steps` up to one round."""
    seat += steps
    return seat - state.players if seat >= state.players else seat


@compiled
def next_of(seats: int, seat: int) -> int:
    """The first of a set of seats clockwise after `seat`, which may be `seat` itself."""
    later = seats & -(2 << seat)
    return lowest(later if later else seats)
