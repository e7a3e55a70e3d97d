"""A learner's turn in one call: its move, the replies of compiled agents, and what it then sees."""

from durak_env.compiler import kernel
from durak_env.engine.actions import NO_ACTION
from durak_env.engine.compiled_agents import play_while_compiled
from durak_env.engine.many import Array, legal_or_forfeit, log_and_play
from durak_env.engine.observation import write_mask, write_observation
from durak_env.engine.state import States, is_over

# What `take_turns` met, as bits: a game is over; a game needs another agent, or a longer log.
ENDED, UNSETTLED = 1, 2


@kernel
def take_turns(
    states: States,
    lengths: Array,
    skip_forced: bool,
    addresses: Array,
    seated: Array,
    seeds: Array,
    decisions: Array,
    seats: Array,
    history: int,
    observations: Array,
    masks: Array,
    logs: Array,
    which: Array,
    actions: Array,
) -> int:
    """Play `actions[i]` and the replies in each game i of `which`, and show it to `seats[i]`.

    A game that is over, or has NO_ACTION, gets only the replies; so do all if `actions` is empty.
    An UNSETTLED game is not shown.
    """
    met, lineup = 0, (addresses, seated, seeds, decisions)
    for i in which:
        state, log, length = states[i], logs[i], lengths[i]
        if len(actions) and actions[i] != NO_ACTION and not is_over(state):
            action = legal_or_forfeit(state, actions[i])
            length = log_and_play(state, action, skip_forced, log, length)
        lengths[i] = play_while_compiled(state, skip_forced, log, length, lineup, i)
        if lengths[i] == len(log) or not (is_over(state) or state.to_play == seats[i]):
            met |= UNSETTLED
            continue
        met |= ENDED if is_over(state) else 0
        write_observation(state, seats[i], history, observations[i])
        write_mask(state, masks[i])
    return met
