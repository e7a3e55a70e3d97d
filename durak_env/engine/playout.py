"""Whole games of uniformly random moves, without leaving compiled code."""

from durak_env.compiler import compiled, kernel
from durak_env.engine.bout import play
from durak_env.engine.deal import deal
from durak_env.engine.legal import legal_count, nth_legal
from durak_env.engine.randomness import derive, roll
from durak_env.engine.state import State, States, is_over


@compiled
def play_randomly(state: State) -> None:
    """Finish the game with moves drawn from its own random stream."""
    while not is_over(state):
        play(state, nth_legal(state, roll(state, legal_count(state))))


@kernel
def random_games(states: States, key: int, games: int) -> int:
    """Deal and play `games` games in `states[0]`; return how many bouts they took."""
    bouts = 0
    for game in range(games):
        deal(states[0], derive(key, game))
        play_randomly(states[0])
        bouts += states[0].bouts
    return bouts
