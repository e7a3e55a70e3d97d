"""What a proof search keeps: its question, its path, its assumptions and its memo.

With transfers a position can recur. The search assumes that the seat does not win from a position
that is still open, since going round a circle gains it nothing. A no that rests on an assumption
is itself only assumed. All of them enter the memo once the oldest is borne out, and all are
forgotten if it is not.
"""

from typing import Any

import numpy as np

from durak_agents.search.solver.memo import ENTRY, FOR_EVER, Memo, claim
from durak_agents.search.solver.moves import MAX_MOVES
from durak_env import core
from durak_env.compiler import compiled

QUESTION = np.dtype(
    [
        ("seat", "i8"),
        ("horizon", "i8"),  # the win must come by the end of this many bouts of the game
        ("depth", "i8"),
        ("assumed", "i8"),  # how many places of the assumptions are in use; the first never is
        ("nodes", "i8"),  # counted over all questions
    ]
)
FRAME = np.dtype(
    [
        ("nodes", "i8"),  # the count on arrival
        ("slack", "i8"),
        ("answer", "i8"),  # so far
        ("bout", "i8"),
        ("best", "i8"),  # the action that gave the answer
        ("first", "i8"),  # the first assumption made here or below
        ("keyed", "i8"),  # whether that one is about this very position
        ("rests_on", "i8"),  # the oldest assumption that the answer needs, or NOTHING
        ("size", "i8"),
        ("left", "i8"),  # how many of the moves are untried
        ("moves", "i4", MAX_MOVES),
    ]
)
ASSUMPTION = np.dtype([("key", "i8", 2), ("side", "i8")])
NOTHING = 2**31 - 1

# A question in an array of one, the positions and frames of the path, the assumptions, the memo.
Workspace = tuple[Any, Any, Any, Any, Memo]
ASKED, PATH, FRAMES, ASSUMED, MEMO = range(5)


def workspace(entries: int = 2**11, frames: int = 2**7, assumptions: int = 2**8) -> Workspace:
    """Empty arrays for `proof.ask` and `proof.prove`. `entries` is a power of two, at least 4.

    The memo's entries hold for one game: the same rules and trump, and the same talon.
    """
    return (
        np.zeros(1, QUESTION),
        core.empty(frames),
        np.empty(frames, FRAME),
        np.empty(assumptions, ASSUMPTION),
        np.zeros(entries, ENTRY),
    )


@compiled
def assume(work: Workspace, entry: Any, side: int) -> None:
    """Suppose for now that `side` cannot win from the position of `entry`."""
    question = work[ASKED][0]
    assumption = work[ASSUMED][question.assumed]
    assumption.key[0], assumption.key[1], assumption.side = entry.key[0], entry.key[1], side
    entry.assumption[side] = question.assumed
    question.assumed += 1


@compiled
def settle(work: Workspace, first: int, borne_out: bool) -> None:
    """Withdraw the assumptions from `first` on, and enter them as facts if `borne_out`."""
    question, assumptions, memo = work[ASKED][0], work[ASSUMED], work[MEMO]
    for place in range(first, question.assumed):
        key, side = assumptions[place].key, assumptions[place].side
        entry = memo[claim(memo, key[0], key[1])]
        entry.assumption[side] = 0
        if borne_out:
            entry.cannot_within[side] = FOR_EVER
    question.assumed = first
