"""Can one seat force a win by a given bout? Alpha-beta with a null window, which can pause.

An answer is a bout number. A yes names a bout by which the seat wins; a no, one by which it
cannot, or NEVER. So the table's entries stay true however late in the game they are met again.

With transfers a position can recur. The search assumes that the seat does not win from a position
that is still open, since going round a circle gains it nothing. A no that rests on an assumption
is itself only assumed. All of them enter the table once the oldest is borne out, and all are
forgotten if it is not.
"""

from typing import Any

import numpy as np

from durak_agents.search.solver.moves import MAX_MOVES, NO_MOVE, list_moves
from durak_agents.search.solver.table import FOR_EVER, MAX_WORK, Table, claim, has_key, position_key
from durak_env.engine.bout import play
from durak_env.engine.compiler import compiled, compiled_apart, kernel
from durak_env.engine.state import FINISHED, State, States, is_over

NEVER = 2**62
MAX_BOUTS = 1000  # how far ahead a question may look

YES, NO, PAUSED, OUT_OF_ROOM = range(4)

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
        ("bout", "i8"),  # the answer so far
        ("nodes", "i8"),  # the count on arrival
        ("first", "i4"),  # the first assumption made here or below
        ("rests_on", "i4"),  # the oldest assumption that the answer needs
        ("keyed", "i2"),  # whether that first assumption is about this very position
        ("left", "i2"),
        ("best", "i4"),  # the action that gave the answer
        ("moves", "i4", MAX_MOVES),
    ],
    align=True,
)
ASSUMPTION = np.dtype([("key", "i8", 2), ("side", "i8")])

# A question in an array of one, the states and frames of the path, the assumptions, the table.
Workspace = tuple[Any, States, Any, Any, Table]

_NOTHING = 2**31 - 1  # as the assumption that an answer rests on


@compiled_apart
def ask(work: Workspace, states: States, seat: int, horizon: int) -> None:
    """Set the question for `states[0]`, a game that is not over, dropping any unfinished one."""
    question, path, frames = work[0][0], work[1], work[2]
    forget(work, 1)
    question.seat, question.horizon, question.depth = seat, horizon, 0
    path[0] = states[0]
    open_frame(frames[0], path[0], question, list_moves(path[0], NO_MOVE, frames[0].moves, work[5]))


@compiled
def open_frame(frame: Any, state: State, question: Any, moves: int) -> None:
    frame.bout = NEVER if state.to_play == question.seat else 0
    frame.nodes, frame.first, frame.rests_on = question.nodes, question.assumed, _NOTHING
    frame.keyed, frame.left, frame.best = False, moves, frame.moves[moves - 1] & 255


@compiled
def forget(work: Workspace, first: int) -> None:
    """Withdraw the assumptions from `first` on."""
    question, assumptions, table = work[0][0], work[3], work[4]
    for place in range(first, question.assumed):
        key = assumptions[place].key
        table[claim(table, key[0], key[1])].assumption[assumptions[place].side] = 0
    question.assumed = first


@compiled
def confirm(work: Workspace, first: int) -> None:
    """Enter the assumptions from `first` on as facts."""
    question, assumptions, table = work[0][0], work[3], work[4]
    for place in range(first, question.assumed):
        key = assumptions[place].key
        entry = table[claim(table, key[0], key[1])]
        entry.assumption[assumptions[place].side] = 0
        entry.cannot_within[assumptions[place].side] = FOR_EVER
    question.assumed = first


@compiled
def close_frame(work: Workspace, frame: Any, state: State, wins: bool) -> None:
    """Record the answer of a frame, and settle the assumptions that depended on it."""
    question, assumptions, table = work[0][0], work[3], work[4]
    if wins:
        frame.rests_on = _NOTHING
    if not frame.keyed:
        if wins:
            forget(work, frame.first + 0)
        return
    own = assumptions[frame.first]
    entry = table[claim(table, own.key[0], own.key[1])]
    entry.work = min(entry.work + question.nodes - frame.nodes, MAX_WORK)
    is_settled = frame.rests_on >= frame.first
    if wins:
        entry.wins_within = (frame.bout - state.bouts) * (1 - 2 * own.side)
        entry.cannot_within[1 - own.side] = FOR_EVER
    elif frame.bout == NEVER:
        if is_settled:
            confirm(work, frame.first + 0)
        return
    elif is_settled:
        entry.cannot_within[own.side] = frame.bout - state.bouts
    forget(work, frame.first + 0)


@compiled
def descend(work: Workspace, action: int) -> tuple[int, int, int]:
    """Play `action` and the only moves that follow. Return the answer, or open a frame."""
    question, path, frames, assumptions, table, W = (
        work[0][0],
        work[1],
        work[2],
        work[3],
        work[4],
        work[5],
    )
    depth = question.depth + 1
    path[depth] = path[depth - 1]
    state, frame = path[depth], frames[depth]
    question.nodes += 1
    while True:
        play(state, action)
        if is_over(state) or state.bouts >= question.horizon:
            if state.phase != FINISHED:
                return NO, state.bouts + 0, _NOTHING
            wins = state.durak >= 0 and state.durak != question.seat
            return (YES, state.bouts + 0, _NOTHING) if wins else (NO, NEVER, _NOTHING)
        if has_key(state) and (
            not state.attack_count or state.hands[state.attacker] & state.table_ranks
        ):
            break
        moves = list_moves(state, action, frame.moves, W)
        if moves > 1:
            open_frame(frame, state, question, moves)
            return PAUSED, 0, 0
        action = frame.moves[0] & 255

    first, second = position_key(state)
    entry, side = table[claim(table, first, second)], int(state.defender == question.seat)
    bouts_left = question.horizon - state.bouts
    wins_within = entry.wins_within * (1 - 2 * side)
    if 0 < wins_within <= bouts_left:
        return YES, state.bouts + wins_within, _NOTHING
    if entry.cannot_within[side] >= bouts_left:
        return NO, NEVER if entry.cannot_within[side] == FOR_EVER else question.horizon, _NOTHING
    if entry.assumption[side]:
        return NO, NEVER, entry.assumption[side] + 0

    open_frame(frame, state, question, list_moves(state, NO_MOVE, frame.moves, W))
    frame.keyed, entry.assumption[side] = True, question.assumed
    own = assumptions[question.assumed]
    own.key[0], own.key[1], own.side = first, second, side
    question.assumed += 1
    return PAUSED, 0, 0


@compiled_apart
def prove(work: Workspace, nodes: int) -> int:
    """Work on the question for at most `nodes` nodes; return YES, NO, PAUSED or OUT_OF_ROOM.

    After YES or NO, `frames[0]` holds the bout and the best action. Otherwise call it again.
    """
    question, path, frames, assumptions = work[0][0], work[1], work[2], work[3]
    for _ in range(nodes):
        if question.depth + 1 == len(path) or question.assumed == len(assumptions):
            return OUT_OF_ROOM
        frame = frames[question.depth]
        frame.left -= 1
        answer, bout, rests_on = descend(work, frame.moves[frame.left] & 255)
        if answer == PAUSED:
            question.depth += 1
            continue
        while True:
            frame, state = frames[question.depth], path[question.depth]
            frame.rests_on = min(frame.rests_on, rests_on)
            suits_mover = (answer == YES) == (state.to_play == question.seat)
            if suits_mover or (bout > frame.bout if answer == YES else bout < frame.bout):
                frame.bout, frame.best = bout, frame.moves[frame.left] & 255
            if frame.left and not suits_mover:
                break
            close_frame(work, frame, state, answer == YES)
            if not question.depth:
                return answer
            bout, rests_on = frame.bout, frame.rests_on + 0
            question.depth -= 1
    return PAUSED


@kernel
def begin(work: Workspace, states: States, seat: int, horizon: int) -> None:
    ask(work, states, seat, horizon)


@kernel
def resume(work: Workspace, nodes: int) -> tuple[int, int, int, int]:
    """`prove`, and then the bout, the best action and the count of nodes."""
    answer = prove(work, nodes)
    return answer, work[2][0].bout, work[2][0].best + 0, work[0][0].nodes
