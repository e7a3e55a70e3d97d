"""The calls that Python makes for one game, which it holds as an array of one state."""

from typing import Any

from durak_env.compiler import kernel
from durak_env.engine import knowledge
from durak_env.engine.bout import attack_with, play
from durak_env.engine.deal import deal, set_table
from durak_env.engine.forced import advance, skip_opening
from durak_env.engine.legal import NO_ACTION, forced_action, is_legal, legal_moves
from durak_env.engine.observation import Row, write_mask, write_observation
from durak_env.engine.randomness import SAMPLING, game_key
from durak_env.engine.state import FORFEIT, States, is_over, reward

# What `step` returns in place of the seat to play.
OVER, ILLEGAL = -1, -2


@kernel
def start_deal(states: States, purpose: int, seed: int, slot: int, episode: int) -> None:
    deal(states[0], game_key(purpose, seed, slot, episode))


@kernel
def start_position(states: States, attacker: int) -> None:
    set_table(states[0])
    attack_with(states[0], attacker)


@kernel
def open_game(states: States, skip_forced: bool) -> int:
    """Skip any forced opening moves; return the seat to play."""
    skip_opening(states[0], skip_forced)
    return states[0].to_play


@kernel
def result(states: States, seat: int) -> float:
    return reward(states[0], seat)


@kernel
def legal(states: States) -> tuple[int, int, int, int]:
    return legal_moves(states[0])


@kernel
def step(states: States, action: int, skip_forced: bool) -> int:
    """Play `action` if it is legal or a FORFEIT; return the seat to play, OVER or ILLEGAL."""
    state = states[0]
    if is_over(state) or not (action == FORFEIT or is_legal(state, action)):
        return ILLEGAL
    advance(state, action, skip_forced)
    return OVER if is_over(state) else state.to_play


@kernel
def observe(states: States, seat: int, history: int, observation: Row, mask: Row) -> None:
    """Write the observation of `seat`, and its mask if it is to play."""
    write_observation(states[0], seat, history, observation)
    if seat == states[0].to_play:
        write_mask(states[0], mask)


@kernel
def spell_out(states: States, choices: Any, skipped: bool, seats: Any, actions: Any) -> None:
    """Replay `choices`, writing every move, forced ones too, until `actions` is full.

    If `skipped`, the choices leave out the forced moves.
    """
    state, chosen = states[0], 0
    for i in range(len(actions)):
        action = forced_action(state) if skipped else NO_ACTION
        if action == NO_ACTION:
            action = choices[chosen] + 0
            chosen += 1
        seats[i], actions[i] = state.to_play, action
        play(state, action)


@kernel
def look(pair: States, actions: Any, seat: int, clues: Any) -> None:
    """Turn two copies of an opening into the opening and the present as `seat` knows them."""
    knowledge.gather_clues(pair[1], actions, seat, clues[0])
    for i in range(2):
        knowledge.redact(pair[i], seat)


@kernel
def sample(pair: States, clues: Any, seed: int) -> None:
    """Give an opening and its present the same new deal of the hidden cards."""
    for i in range(2):
        pair[i].random = game_key(SAMPLING, seed, 0, 0)
        knowledge.redeal(pair[i], clues[0])
