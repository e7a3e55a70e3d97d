"""Compiling before a game starts, so that no move of it waits for the compiler."""

import contextlib
import sys
from collections.abc import Iterable

import durak_agents
from durak_env import AgentLike, Game, Player, Rules


def warm_up(opponents: Iterable[AgentLike], rules: Rules) -> None:
    """Ask a spare copy of each opponent for one move."""
    print("Setting the table (the first time, compiling takes up to a minute)...", file=sys.stderr)
    game = Game(rules, 0)
    view = game.view(game.to_play)
    game.play(view.legal_moves()[0])
    for opponent in opponents:
        # An agent that fails here will fail again at the table, which says so.
        with contextlib.suppress(Exception):
            Player(opponent, rules).another().act(view)
    # `champion` and hints reach the solver only in the endgame. So many nodes also grow its table.
    durak_agents.solve(Game(seed=0), nodes=10_000)
