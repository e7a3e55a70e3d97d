"""The calls that Python makes for one game, which it holds as an array of one state."""

from typing import Any

from durak_env.compiler import brief_kernel, wide
from durak_env.engine import knowledge
from durak_env.engine.actions import FORFEIT, NO_ACTION
from durak_env.engine.bout import play
from durak_env.engine.deal import deal, rewind
from durak_env.engine.forced import advance, skip_opening
from durak_env.engine.legal import forced_action, is_legal, legal_moves
from durak_env.engine.observation import Row, write_mask, write_observation
from durak_env.engine.outcome import losers, reward
from durak_env.engine.randomness import SAMPLING, game_key
from durak_env.engine.state import States, is_over
from durak_env.errors import IllegalMoveError

# What `step` returns in place of the seat to play.
OVER, ILLEGAL = -1, -2


@brief_kernel
def start_deal(states: States, purpose: int, seed: int, slot: int, episode: int) -> None:
    deal(states[0], game_key(purpose, seed, slot, episode))


@brief_kernel
def go_to_opening(states: States) -> None:
    rewind(states[0])


@brief_kernel
def open_game(states: States, skip_forced: bool) -> int:
    """Skip any forced opening moves; return the seat to play."""
    skip_opening(states[0], skip_forced)
    return states[0].to_play


@brief_kernel
def outcome(states: States, rewards: Any) -> int:
    """Write each seat's reward; return the set of losers."""
    for seat in range(len(rewards)):
        rewards[seat] = reward(states[0], seat)
    return losers(states[0])


@brief_kernel
def legal(states: States) -> tuple[int, int, int, int]:
    attacks, defences, transfers, words = legal_moves(states[0])
    return attacks, defences, transfers, words  # Python takes a plain tuple far faster.


@brief_kernel
def step(states: States, action: int, skip_forced: bool) -> int:
    """Play `action` if it is legal or a FORFEIT; return the seat to play, OVER or ILLEGAL."""
    state = states[0]
    if is_over(state) or not (action == FORFEIT or is_legal(state, action)):
        return ILLEGAL
    advance(state, action, skip_forced)
    return OVER if is_over(state) else state.to_play


@brief_kernel
def observe(states: States, seat: int, history: int, observation: Row, mask: Row) -> None:
    """Write the observation of `seat`, and its mask if it is to play."""
    write_observation(states[0], seat, history, observation)
    if seat == states[0].to_play:
        write_mask(states[0], mask)


@brief_kernel
def spell_out(states: States, choices: Any, skipped: bool, moves: Any) -> int:
    """Replay `choices`, writing each move's seat and action, until `moves` is full.

    If `skipped`, the choices leave out the forced moves. Returns how many of them were used.
    """
    state, chosen = states[0], 0
    for i in range(len(moves)):
        action = forced_action(state) if skipped else NO_ACTION
        if action == NO_ACTION and chosen < len(choices):
            action = wide(choices[chosen])
            chosen += 1
        if not is_legal(state, action):
            raise IllegalMoveError("the moves do not fit the game; did two threads play in it?")
        moves[i, 0], moves[i, 1] = state.to_play, action
        play(state, action)
    return chosen


@brief_kernel
def look(states: States, trails: Any, moves: Any, is_new: bool, seat: int, clues: Any) -> None:
    """Extend a trail by `moves`, to the game in `states`. Turn that into what `seat` knows."""
    if is_new:
        knowledge.start_trail(states[0], trails[0])
    for i in range(len(moves)):
        knowledge.extend_trail(trails[0], moves[i, 1])
    knowledge.gather_clues(trails[0], seat, clues[0])
    knowledge.redact(states[0], seat)


@brief_kernel
def sample(states: States, clues: Any, seed: int) -> None:
    states[0].random = game_key(SAMPLING, seed, 0, 0)
    knowledge.redeal(states[0], clues[0])
