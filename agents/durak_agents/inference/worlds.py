"""`infer_worlds`: the hidden cards, as likely as an opponent's moves make them."""

import contextlib
import copy
import os
import pickle

import numpy as np

from durak_agents.inference.belief import Belief
from durak_agents.probabilities import Policies
from durak_agents.search.worlds import require_view
from durak_env import AgentError, AgentLike, Player, PositionError, Positions, Rules, View, checks

_MAX_COUNT = 2**20
_FEWEST_DECKS, _MOST_DECKS = 128, 4096  # Fewer would bias the worlds, and more take too long.
_ATTEMPTS = 4  # Decks can settle on a deal that explains all moves but one; a new start helps.


def infer_worlds(view: View, opponent: AgentLike, count: int, seed: int | None = None) -> Positions:
    """`count` worlds from the posterior, given `view` and that `opponent` plays every other seat.

    A deal comes up as often as it makes the moves of those seats likely, so the worlds need no
    weights. They are not independent, and some may repeat. If no deal is found in which `opponent`
    would have made every move, that raises an `AgentError`.

    `opponent` is a name or an agent, which must answer from the view alone. If it plays at random,
    it needs a `policy`. A copy is asked, and only about imagined games.

    >>> from durak_env import Game
    >>> game = Game.from_position(hands=["9H AH", "JH QC"], talon="6C 7C KS")
    >>> game.play("attack 9H")
    >>> worlds = infer_worlds(game.view(1), "greedy", 100, seed=1)
    >>> {worlds.game(i).hands[0] for i in range(100)}  # It would have led a six or a seven.
    {(Card('AH'),)}
    """
    require_view(view)
    count, seed = checks.integer("count", count, 1, _MAX_COUNT), checks.seed(seed)
    if view.is_over:
        raise PositionError("the game is over; give an earlier view, from game.rewound(moves)")
    random = np.random.default_rng(seed)
    with contextlib.closing(own_copy(opponent, view.rules)) as player:
        player.reset(int(random.integers(2**31)))
        for attempt in range(_ATTEMPTS):
            size = min(max(count, _FEWEST_DECKS) * 2**attempt, _MOST_DECKS)
            belief = Belief(player, Policies(player).chances, size, random)
            belief.observe(view)
            if (missed := belief.rule_out_misses()) is None:
                return belief.worlds(count)
    assert missed is not None
    seat, move = view.history[missed]
    raise AgentError(
        f"found no deal in which {player.name} would have made every move of the other seats; the "
        f"hardest to explain is move {missed + 1}, seat {seat}'s '{move}'. Give the agent that "
        "played, with the same settings; if you do not know it, use view.sample_positions"
    )


def own_copy(agent: AgentLike, rules: Rules) -> Player:
    """A player that shares no memory with the one at the table, which has seen its cards."""
    if isinstance(agent, str | os.PathLike):
        return Player(agent, rules)
    try:
        twin = copy.deepcopy(agent)
    except (TypeError, copy.Error, pickle.PicklingError) as error:
        raise AgentError(
            f"imagined games need their own {type(agent).__name__}, which cannot be copied "
            f"({error}); give it by name, as in 'my_bot.py:MyBot'"
        ) from None
    return Player(twin, rules)
