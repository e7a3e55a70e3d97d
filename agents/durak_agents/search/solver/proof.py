"""Can one seat force a win by a given bout? Alpha-beta with a null window, which can pause.

A win names its bout, so the memo stays true however late in the game a position is met again.

Most of the work would go into refuting the winner's own bad ideas. So a question may give the seat
only so much `slack`: along any line, each take costs one, and so does each move after its two most
promising. Its opponent is never restricted, so a win is still a proof.
"""

from typing import Any

from durak_agents.baselines.rule_agent import Position
from durak_agents.search.solver.memo import FOR_EVER, MAX_WORK, claim, has_key, position_key
from durak_agents.search.solver.memory import (
    ASKED,
    ASSUMED,
    FRAMES,
    MEMO,
    NOTHING,
    PATH,
    Workspace,
    assume,
    settle,
)
from durak_agents.search.solver.moves import NO_MOVE, list_moves
from durak_agents.search.solver.ordering import unbeatable
from durak_env import core
from durak_env.compiler import compiled, compiled_apart, kernel, wide

MAX_BOUTS = 1000  # how far ahead a question may look
UNLIMITED = 100  # as slack

# Answers, from the seat's worst to its best. It LOSES or WINS by the end of some bout; or it cannot
# win, NEVER or NOT_IN_TIME for the horizon; or it GAVE_UP for lack of slack. The rest are pauses.
LOSES, NEVER, NOT_IN_TIME, GAVE_UP, WINS, OPEN, OUT_OF_ROOM = range(7)

_FREE_MOVES = 2


@compiled
def open_frame(question: Any, frame: Any, moves: int, slack: int) -> None:
    frame.answer, frame.bout, frame.best = LOSES, 0, NO_MOVE
    frame.nodes, frame.slack, frame.size, frame.left = question.nodes, slack, moves, moves
    frame.first, frame.keyed, frame.rests_on = question.assumed, False, NOTHING


@compiled
def close_frame(work: Workspace, frame: Any, position: Position) -> None:
    """Record the answer of a frame, and settle the assumptions that were made below it."""
    question, assumptions, memo = work[ASKED][0], work[ASSUMED], work[MEMO]
    answer, has_winner = frame.answer, frame.answer == WINS or frame.answer == LOSES
    if has_winner:
        frame.rests_on = NOTHING
    is_sure = frame.rests_on >= frame.first
    if frame.keyed:
        key, side = assumptions[frame.first].key, assumptions[frame.first].side
        entry = memo[claim(memo, key[0], key[1])]
        entry.work = min(entry.work + (question.nodes - frame.nodes) // 8, MAX_WORK)
        if has_winner:
            loser = side ^ (answer == WINS)
            entry.wins_within = (frame.bout - core.bout(position).number) * (2 * loser - 1)
            entry.cannot_within[loser] = FOR_EVER
        elif answer == GAVE_UP:
            entry.slack_needed = (frame.slack + 1) * (1 - 2 * side)
        elif answer == NOT_IN_TIME and is_sure:
            entry.cannot_within[side] = question.horizon - core.bout(position).number
    if is_sure or answer != NEVER:
        settle(work, frame.first, answer == NEVER)


@compiled
def look_up(
    entry: Any, side: int, position: Position, horizon: int, slack: int
) -> tuple[int, int, int]:
    """What `entry` says about `side`: an answer or OPEN, its bout, and what it rests on."""
    sign, bouts_left = 1 - 2 * side, horizon - core.bout(position).number
    if 0 < abs(entry.wins_within) <= bouts_left:
        answer = WINS if sign * entry.wins_within > 0 else LOSES
        return answer, core.bout(position).number + abs(entry.wins_within), NOTHING
    if entry.cannot_within[side] >= bouts_left:
        return NEVER if entry.cannot_within[side] == FOR_EVER else NOT_IN_TIME, 0, NOTHING
    if slack < sign * entry.slack_needed:
        return GAVE_UP, 0, NOTHING
    if entry.assumption[side]:
        return NEVER, 0, wide(entry.assumption[side])
    return OPEN, 0, NOTHING


@compiled
def descend(work: Workspace, action: int, slack: int) -> tuple[int, int, int]:
    """Play `action` and the only moves that follow. Answer as `look_up` does, or open a frame."""
    question, path, frames, memo = work[ASKED][0], work[PATH], work[FRAMES], work[MEMO]
    depth = question.depth + 1
    core.copy(path[depth - 1], path[depth])
    position, frame = path[depth], frames[depth]
    while True:
        if slack != UNLIMITED and core.to_play(position) == question.seat:
            slack -= action == core.action(position, core.TAKE, -1)
        if slack < 0:
            return GAVE_UP, 0, NOTHING
        core.play_unchecked(position, action)
        if core.is_over(position) and not core.outcome(position).truncated:
            losers = core.outcome(position).losers
            if not losers:
                return NEVER, 0, NOTHING
            has_lost = losers >> question.seat & 1
            return LOSES if has_lost else WINS, core.bout(position).number, NOTHING
        if core.bout(position).number >= question.horizon:
            return NOT_IN_TIME, 0, NOTHING
        if has_key(position):
            break
        moves = list_moves(position, action, frame.moves)
        if moves > 1:
            open_frame(question, frame, moves, slack)
            return OPEN, 0, NOTHING
        action = frame.moves[0] & 255

    bout = core.bout(position)
    side = int(bout.defender == question.seat)
    if slack != UNLIMITED and side and not bout.attacks:
        # Each lead that the seat cannot beat would cost it a take.
        hands = core.hand(position, bout.attacker), core.hand(position, bout.defender)
        if core.count(unbeatable(core.deck(position), *hands)) > slack:
            return GAVE_UP, 0, NOTHING
    first, second = position_key(position)
    entry = memo[claim(memo, first, second)]
    known = look_up(entry, side, position, question.horizon, slack)
    if known[0] == OPEN:
        open_frame(question, frame, list_moves(position, NO_MOVE, frame.moves), slack)
        frame.keyed = True
        assume(work, entry, side)
    return known


@compiled_apart
def ask(work: Workspace, positions: Any, seat: int, horizon: int, slack: int) -> None:
    """Set the question for `positions[0]`, where two are still in, dropping any unfinished one.

    `horizon` lies from 1 to MAX_BOUTS bouts ahead, and not past the game's `max_bouts`.
    """
    question, path, frames = work[ASKED][0], work[PATH], work[FRAMES]
    settle(work, 1, False)
    question.seat, question.horizon, question.depth = seat, horizon, 0
    core.copy(positions[0], path[0])
    open_frame(question, frames[0], list_moves(path[0], NO_MOVE, frames[0].moves), slack)


@compiled_apart
def prove(work: Workspace, nodes: int) -> int:
    """Work on the question for at most `nodes` nodes; return its answer, OPEN or OUT_OF_ROOM.

    With an answer, the first frame holds the bout and the best action. Otherwise call it again.
    """
    question, path, frames, assumptions = work[ASKED][0], work[PATH], work[FRAMES], work[ASSUMED]
    for _ in range(nodes):
        if question.depth + 1 == len(path) or question.assumed == len(assumptions):
            return OUT_OF_ROOM
        frame = frames[question.depth]
        slack = frame.slack
        if slack != UNLIMITED and core.to_play(path[question.depth]) == question.seat:
            slack -= frame.size - frame.left >= _FREE_MOVES
        frame.left -= 1
        question.nodes += 1
        answer, bout, rests_on = descend(work, frame.moves[frame.left] & 255, slack)
        if answer == OPEN:
            question.depth += 1
            continue
        while True:
            frame, position = frames[question.depth], path[question.depth]
            frame.rests_on = min(frame.rests_on, rests_on)
            suits_mover = (answer == WINS) == (core.to_play(position) == question.seat)
            if suits_mover or (answer, bout) > (frame.answer, frame.bout):
                frame.answer, frame.bout, frame.best = answer, bout, frame.moves[frame.left] & 255
            if frame.left and not suits_mover:
                break
            close_frame(work, frame, position)
            if not question.depth:
                return frame.answer
            answer, bout, rests_on = frame.answer, frame.bout, frame.rests_on
            question.depth -= 1
    return OPEN


@kernel
def begin(work: Workspace, positions: Any, seat: int, horizon: int, slack: int) -> None:
    ask(work, positions, seat, horizon, slack)


@kernel
def resume(work: Workspace, nodes: int) -> tuple[int, int, int, int]:
    """`prove`, and then the bout, the best action and the count of nodes."""
    answer = prove(work, nodes)
    return answer, work[FRAMES][0].bout, work[FRAMES][0].best, work[ASKED][0].nodes
