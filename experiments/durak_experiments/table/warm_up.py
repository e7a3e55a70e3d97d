"""Compiling before a game starts, so that no move of it waits for the compiler."""

import contextlib
import sys
from collections.abc import Iterable
from typing import Any

import durak_agents
from durak_env import AgentLike, Game, Rules
from durak_experiments.analysis.adviser import own_player


def warm_up(opponents: Iterable[AgentLike], rules: Rules) -> None:
    """Ask a spare copy of each opponent for one move."""
    print("Setting the table (the first time, compiling takes up to a minute)...", file=sys.stderr)
    game = Game(rules, 0)
    view = game.view(game.to_play)
    game.play(view.legal_moves()[0])
    for opponent in opponents:
        # An agent that fails here will fail again at the table, which says so.
        with contextlib.suppress(Exception), own_player(opponent, rules) as player:
            player.act(view)
            if getattr(player.agent, "name", "").startswith("champion"):  # It searches only late.
                late = Game.from_position(hands=["7H 7C", "8H 6C"], talon="9C 6S")
                spare: Any = durak_agents.load("champion", worlds=1)
                spare.values(late.view(0))
    # `champion` and hints reach the solver only in the endgame. So many nodes also grow its table.
    durak_agents.solve(Game(seed=0), nodes=10_000)
