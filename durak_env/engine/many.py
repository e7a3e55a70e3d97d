"""The calls that Python makes for many games at once.

Each game keeps a log of `lengths[i]` actions: every one of its first `given[i]` moves, and after
them only those that were not forced. `which` lists the games that a call concerns.
"""

from typing import Any

from durak_env.compiler import compiled, compiled_apart, kernel, wide
from durak_env.engine.actions import DEFEND, FORFEIT, NO_ACTION, TRANSFER
from durak_env.engine.deal import deal, open_deck, rewind
from durak_env.engine.forced import advance, skip_opening
from durak_env.engine.knowledge import extend_trail, gather_clues, redact, start_trail
from durak_env.engine.legal import forced_action, is_legal
from durak_env.engine.observation import write_mask, write_observation, write_state
from durak_env.engine.outcome import reward
from durak_env.engine.randomness import AGENT, STARTS, derive, game_key
from durak_env.engine.sampling import next_world
from durak_env.engine.state import (
    FINISHED,
    NOBODY,
    TRUNCATED,
    State,
    States,
    copy_state,
    is_over,
    snapshot,
)
from durak_env.engine.tokens import add_opening, add_recent, add_refill, move_token, write_tokens

Array = Any


@kernel
def start(
    states: States, which: Array, purpose: int, seed: int, slots: Array, episodes: Array
) -> None:
    for i in which:
        deal(states[i], game_key(purpose, seed, slots[i], episodes[i]))


@kernel
def deal_next(
    states: States,
    lengths: Array,
    given: Array,
    episodes: Array,
    which: Array,
    purpose: int,
    seed: int,
    skip_forced: bool,
) -> None:
    """Begin the next episode in each of the slots `which`, with an empty log."""
    for i in which:
        episodes[i] += 1
        lengths[i] = given[i] = 0
        deal(states[i], game_key(purpose, seed, i, episodes[i]))
        skip_opening(states[i], skip_forced)


@kernel
def open_games(states: States, which: Array, skip_forced: bool) -> None:
    for i in which:
        skip_opening(states[i], skip_forced)


@kernel
def open_decks(states: States, lots: Array) -> None:
    for i in range(len(states)):
        open_deck(states[i], lots[i])


@kernel
def retrace(games: States, actions: Array, order: Array, moves: Array, states: States) -> None:
    """Write to `states[i]` the one game after `moves[i]` of its `actions`; `order` sorts those."""
    state = snapshot(games[0])
    rewind(state)
    for i in order:
        while state.moves < moves[i]:
            advance(state, actions[state.moves], False)
        copy_state(state, states[i])


@kernel
def keys_each(seed: int, which: Array, keys: Array) -> None:
    for k in range(len(which)):
        keys[k] = derive(derive(derive(0, AGENT), seed), which[k])


@kernel
def choose_starts(purpose: int, seed: int, slots: Array, episodes: Array, keys: Array) -> None:
    for k in range(len(keys)):
        keys[k] = game_key(STARTS + purpose, seed, slots[k], episodes[k]) & (2**62 - 1)


@kernel
def skip_forced_moves(states: States, which: Array) -> None:
    for i in which:
        advance(states[i], forced_action(states[i]), True)


@kernel
def unfinished(states: States, picked: Array, which: Array) -> int:
    """List in `which` the `picked` games that are not over, and count them."""
    count = 0
    for i in range(len(states)):
        which[count] = i
        count += picked[i] and not is_over(states[i])
    return count


@kernel
def copy_each(sources: States, rows: Array, targets: States, which: Array) -> None:
    for k in range(len(which)):
        targets[which[k]] = sources[rows[k]]


@kernel
def first_illegal(states: States, which: Array, actions: Array) -> int:
    """The first place in `actions` that holds an illegal one, or -1."""
    for k in range(len(which)):
        if not is_legal(states[which[k]], actions[k]):
            return k
    return -1


@compiled
def legal_or_forfeit(state: State, action: int) -> int:
    return action if is_legal(state, action) else FORFEIT


@compiled
def log_and_play(state: State, action: int, skip_forced: bool, log: Array, length: int) -> int:
    """Play a legal `action` or a FORFEIT; return the log's new length."""
    if action != FORFEIT and forced_action(state) == NO_ACTION:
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
        action = legal_or_forfeit(states[i], actions[k])
        lengths[i] = log_and_play(states[i], action, skip_forced, logs[i], lengths[i])
        longest = max(longest, lengths[i])
    return longest


@kernel
def step_all(
    games: tuple[States, Array, Array, Array, Array, Array],
    settings: tuple[int, int, int, bool, bool, bool],
    actions: Array,
    out: tuple[Array, Array, Array, Array, Array, Array],
    first: int,
    stop: int,
) -> int:
    """Step, restart, observe and mask games `first` to `stop`; return the longest log."""
    states, logs, lengths, episodes, ended, offered = games
    purpose, seed, history, skip_forced, restart, are_legal = settings
    observations, masks, to_play, rewards, terminated, truncated = out
    clear(rewards[first:stop])
    longest = 0
    for i in range(first, stop):
        state = states[i]
        action = actions[i] if are_legal else legal_or_forfeit(state, actions[i])
        lengths[i] = log_and_play(state, action, skip_forced, logs[i], lengths[i])
        longest = max(longest, lengths[i])
        terminated[i] = state.phase == FINISHED
        truncated[i] = state.phase == TRUNCATED
        ended[i] = state.moves if is_over(state) else -1
        for seat in range(state.players if is_over(state) else 0):
            rewards[i, seat] = reward(state, seat)
        if restart and is_over(state):
            episodes[i] += 1
            lengths[i] = 0
            deal(state, game_key(purpose, seed, i, episodes[i]))
            skip_opening(state, skip_forced)
        to_play[i] = state.to_play
        write_observation(state, state.to_play, history, observations[i])
        offered[i, 0], offered[i, 1], offered[i, 2] = write_mask(state, masks[i])
    return longest


@compiled
def clear(rows: Array) -> None:
    for k in range(rows.size):
        rows.flat[k] = 0


@kernel
def are_offered(offered: Array, n: int, actions: Array) -> bool:
    """Whether every action is in the mask that `step_all` noted. Unlike `first_illegal`, this
    reads no game and has no branch to guess, which saves a tenth of a step."""
    found = 1
    for i in range(len(actions)):
        action = actions[i]
        kind = (action >= DEFEND * n) + (action >= TRANSFER * n)
        place = action - kind * n
        found &= (offered[i, kind] >> (place & 63)) & (place >= 0) & (place < 64)
    return found == 1


@compiled
def next_logged(state: State, log: Array, given: int, read: int) -> tuple[int, int]:
    """The next action of a replay that has `read` so much of `log`, and how much it then has."""
    action = NO_ACTION if state.moves < given else forced_action(state)
    if action != NO_ACTION:
        return action, read
    return (wide(log[read]) if read < len(log) else NO_ACTION), read + 1


@kernel
def replay(states: States, logs: Array, given: Array, moves: Array, over: Array) -> bool:
    """Play each game from its opening for `moves[i]` moves; return whether all were legal.

    One that should then be `over` and is not, ended by a forfeit.
    """
    for i in range(len(states)):
        state, read = states[i], 0
        rewind(state)
        while state.moves < moves[i]:
            action, read = next_logged(state, logs[i], given[i], read)
            if not is_legal(state, action):
                return False
            advance(state, action, False)
        if over[i] and not is_over(state):
            advance(state, FORFEIT, False)
    return True


@kernel
def cache_tokens_each(
    games: tuple[States, Array, Array],
    cache: tuple[Array, Array, Array],
    which: Array,
    trails_too: bool,
) -> int:
    """Bring the tokens of these games up to date; return the most that any has.

    Returns -1, to be called again with more room, if `tokens` is too narrow.
    """
    (states, logs, given), (trails, tokens, every_mark), longest = games, cache, 0
    for i in which:
        state, marks = states[i], every_mark[i]
        if state.moves + state.cards >= tokens.shape[1]:
            return -1
        length = add_recent(state, marks, tokens[i]) if marks.is_begun and not trails_too else -1
        if length < 0:
            length = replay_tokens(state, logs[i], given[i], trails[i], marks, tokens[i])
        marks.drawn, marks.bouts, marks.moves = state.drawn, state.bouts, state.moves
        marks.length, longest = length, max(longest, length)
    return longest


@compiled_apart
def replay_tokens(state: State, log: Array, given: int, trail: Any, marks: Any, row: Array) -> int:
    """Bring the trail up to `state`, writing the tokens on its way; return their new length."""
    replay, read, length = trail.state, marks.trail_read, marks.trail_length
    if not marks.is_begun:
        start_trail(state, trail)
        marks.is_begun, read, length = True, 0, add_opening(replay, row)
    while replay.moves < state.moves:
        action, read = next_logged(replay, log, given, read)
        row[length], drawn = move_token(replay, replay.to_play, action), replay.drawn
        extend_trail(trail, action)
        length += 1
        if replay.drawn != drawn:
            length = add_refill(replay, drawn, row, length)
    marks.trail_read, marks.trail_length = read, length
    return length


@kernel
def tokens_each(
    cache: tuple[Array, Array, Array], which: Array, seats: Array, rows: Array, lengths: Array
) -> None:
    """The newest tokens of each game that fit its row, as `seats[k]` knows them."""
    trails, tokens, marks = cache
    players = trails[which[0]].state.players if len(which) else 0
    for k in range(len(which)):
        i = which[k]
        end = marks[i].length
        lengths[k] = min(end, rows.shape[1])
        write_tokens(tokens[i][end - lengths[k] :], lengths[k], seats[k], players, rows[k])


@kernel
def clues_each(trails: Array, which: Array, seats: Array, clues: Array) -> None:
    for k in range(len(which)):
        gather_clues(trails[which[k]], seats[k], clues[k])


@kernel
def start_sampler(samplers: Array, states: States, clues: Array, key: int) -> None:
    copy_state(states[0], samplers[0].seen)
    copy_state(states[0], samplers[0].world)
    copy_state(clues[0], samplers[0].clues)
    samplers[0].world.random = key


@kernel
def sample_each(samplers: Array, worlds: States) -> None:
    for k in range(len(worlds)):
        next_world(samplers[0], worlds[k])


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
        write_state(states[i], states[i].to_play, rows[i])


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
        redact(views[k], views[k].to_play)
