"""Seats and seeds for the agents in many games."""

from typing import Any

from durak_env.compiler import kernel
from durak_env.engine.randomness import AGENT, SEATING, below, derive, game_key
from durak_env.engine.state import States, is_over

Array = Any

CALLER = -1  # A seat that no agent plays.


@kernel
def agent_seeds(seed: int, numbers: Array, episodes: Array, seeds: Array) -> None:
    """A seed for each seat of each game. 31 bits suit any generator and give no deal away."""
    for k in range(len(numbers)):
        for seat in range(seeds.shape[1]):
            seeds[k, seat] = (
                derive(game_key(AGENT, seed, numbers[k], episodes[k]), seat) & 2**31 - 1
            )


@kernel
def seat_learner(
    seed: int, which: Array, episodes: Array, pinned: Array, opponents: int, seated: Array
) -> None:
    """Seat the caller where `pinned`, or one place further each episode, and then the opponents.

    The list of opponents is dealt round from a random multiple of the number of other seats,
    so a list with one for each seat keeps its order and a longer one is a pool.
    """
    players = seated.shape[1]
    for k in range(len(which)):
        slot, episode = which[k], episodes[which[k]]
        first_seat = below(game_key(SEATING, seed, slot, -1), players)
        learner = pinned[k] if pinned[k] >= 0 else (first_seat + episode) % players
        start = below(game_key(SEATING, seed, slot, episode), opponents) * (players - 1)
        seated[k, learner] = CALLER
        for other in range(players - 1):
            seated[k, (learner + 1 + other) % players] = (start + other) % opponents


@kernel
def next_decisions(
    states: States, which: Array, seated: Array, seeds: Array, decisions: Array, found: Array
) -> int:
    """List in the rows of `found` the games in which an agent is to play, those agents, and a
    random key for each; return how many there are."""
    n = 0
    for i in which:
        seat = states[i].to_play
        if not is_over(states[i]) and seated[i, seat] != CALLER:
            found[0, n], found[1, n] = i, seated[i, seat]
            found[2, n] = derive(seeds[i, seat], decisions[i, seat])
            decisions[i, seat] += 1
            n += 1
    return n
