"""Seats and seeds for the agents in many games."""

from typing import Any

from durak_env.compiler import compiled, kernel
from durak_env.engine.randomness import AGENT, SEATING, below, derive, game_key
from durak_env.engine.state import NOBODY, States, is_over

Array = Any

CALLER = -1  # A seat that no agent plays.


@compiled
def agent_seed(seed: int, number: int, episode: int, seat: int) -> int:
    """The seed of one seat of one game. 31 bits suit any generator and give no deal away."""
    return derive(game_key(AGENT, seed, number, episode), seat) & (2**31 - 1)


@kernel
def agent_seeds(seed: int, numbers: Array, episodes: Array, seeds: Array) -> None:
    for k in range(len(numbers)):
        for seat in range(seeds.shape[1]):
            seeds[k, seat] = agent_seed(seed, numbers[k], episodes[k], seat)


@kernel
def seat_learner(
    seed: int,
    which: Array,
    episodes: Array,
    seats: Array,
    opponents: int,
    seated: Array,
    seeds: Array,
    decisions: Array,
) -> None:
    """Seat the caller at `seats[i]`, and the opponents with their seeds. Where that is NOBODY, it
    becomes the seat one further each episode.

    The list of opponents is dealt round from a random multiple of the number of other seats,
    so a list with one for each seat keeps its order and a longer one is a pool.
    """
    players = seated.shape[1]
    for i in which:
        if seats[i] == NOBODY:
            seats[i] = (below(game_key(SEATING, seed, i, -1), players) + episodes[i]) % players
        start = below(game_key(SEATING, seed, i, episodes[i]), opponents) * (players - 1)
        for steps in range(players):
            seat = (seats[i] + steps) % players
            seated[i, seat] = (start + steps - 1) % opponents if steps else CALLER
            seeds[i, seat], decisions[i, seat] = agent_seed(seed, i, episodes[i], seat), 0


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
