"""The calls that Python makes for many games at once.

Each game keeps a log: its `lengths[i]` moves that were not forced, from which `spell_out` can
rebuild all of it. `which` lists the games that a call concerns.
"""

from typing import Any

from durak_env.compiler import compiled, kernel
from durak_env.engine.bout import play
from durak_env.engine.deal import deal
from durak_env.engine.forced import advance, skip_opening
from durak_env.engine.knowledge import redact
from durak_env.engine.legal import NO_ACTION, forced_action, is_legal
from durak_env.engine.observation import write_mask, write_observation, write_state
from durak_env.engine.randomness import game_key
from durak_env.engine.state import (
    FINISHED,
    FORFEIT,
    NOBODY,
    TRUNCATED,
    State,
    States,
    is_over,
    reward,
)

Array = Any


@kernel
def start(
    states: States, which: Array, purpose: int, seed: int, slots: Array, episodes: Array
) -> None:
    for i in which:
        deal(states[i], game_key(purpose, seed, slots[i], episodes[i]))


@kernel
def open_games(states: States, which: Array, skip_forced: bool) -> None:
    for i in which:
        skip_opening(states[i], skip_forced)


@kernel
def first_illegal(states: States, which: Array, actions: Array) -> int:
    """The first place in `actions` that holds an illegal one, or -1."""
    for k in range(len(which)):
        if not is_legal(states[which[k]], actions[k]):
            return k
    return -1


@compiled
def log_and_play(state: State, action: int, skip_forced: bool, log: Array, length: int) -> int:
    """Play `action`, or forfeit if it is illegal; return the log's new length."""
    if not is_legal(state, action):
        action = FORFEIT
    elif forced_action(state) == NO_ACTION:
        log[length] = action
        length += 1
    advance(state, action, skip_forced)
    return length


@kernel
def play_each(
    states: States, which: Array, actions: Array, skip_forced: bool, logs: Array, lengths: Array
) -> int:
    """One move in each of the games `which`; return the longest of their logs."""
    longest = 0
    for k in range(len(which)):
        i = which[k]
        lengths[i] = log_and_play(states[i], actions[k], skip_forced, logs[i], lengths[i])
        longest = max(longest, lengths[i])
    return longest


@kernel
def step_all(
    games: tuple[States, Array, Array, Array, Array],
    settings: tuple[int, int, int, bool],
    actions: Array,
    out: tuple[Array, Array, Array, Array, Array, Array],
    first: int,
    stop: int,
) -> int:
    """Step, restart, observe and mask games `first` to `stop`; return the longest log."""
    states, logs, lengths, episodes, ended = games
    purpose, seed, history, skip_forced = settings
    observations, masks, to_play, rewards, terminated, truncated = out
    longest = 0
    for i in range(first, stop):
        state = states[i]
        lengths[i] = log_and_play(state, actions[i], skip_forced, logs[i], lengths[i])
        longest = max(longest, lengths[i])
        terminated[i] = state.phase == FINISHED
        truncated[i] = state.phase == TRUNCATED
        for seat in range(state.players):
            rewards[i, seat] = reward(state, seat)
        ended[i] = state.moves if is_over(state) else -1
        if is_over(state):
            episodes[i] += 1
            lengths[i] = 0
            deal(state, game_key(purpose, seed, i, episodes[i]))
            skip_opening(state, skip_forced)
        to_play[i] = state.to_play
        write_observation(state, state.to_play + 0, history, observations[i])
        write_mask(state, masks[i])
    return longest


@kernel
def catch_up(states: States, which: Array, logs: Array, moves: Array) -> None:
    """Replay the log of each game `which[k]` in `states[k]`, until it has had `moves[k]` moves."""
    for k in range(len(which)):
        chosen = 0
        while states[k].moves < moves[k]:
            action = forced_action(states[k])
            if action == NO_ACTION:
                action = logs[which[k], chosen] + 0
                chosen += 1
            play(states[k], action)


@kernel
def seats_to_play(states: States, which: Array, seats: Array) -> None:
    for k in range(len(which)):
        seats[k] = NOBODY if is_over(states[which[k]]) else states[which[k]].to_play


@kernel
def observe_each(states: States, which: Array, seats: Array, history: int, rows: Array) -> None:
    for k in range(len(which)):
        write_observation(states[which[k]], seats[k], history, rows[k])


@kernel
def mask_each(states: States, which: Array, rows: Array) -> None:
    for k in range(len(which)):
        write_mask(states[which[k]], rows[k])


@kernel
def state_each(states: States, rows: Array) -> None:
    for i in range(len(states)):
        write_state(states[i], states[i].to_play + 0, rows[i])


@kernel
def reward_each(states: States, which: Array, rewards: Array) -> None:
    for k in range(len(which)):
        for seat in range(rewards.shape[1]):
            rewards[k, seat] = reward(states[which[k]], seat)


@kernel
def redact_each(states: States, which: Array, views: States) -> None:
    """Copy each game as the seat to play knows it."""
    for k in range(len(which)):
        views[k] = states[which[k]]
        redact(views[k], views[k].to_play + 0)
