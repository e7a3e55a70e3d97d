"""The suite `endgames-v1`: positions in which the solver proves which moves win.

Like every released suite it never changes: a seed must keep its positions.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from durak_agents import solve
from durak_env import Game, Positions, Rules, SettingError
from durak_experiments.arena.statistics.intervals import mean_and_interval

NAME, POSITIONS, PUBLIC_SEED = "endgames-v1", 200, 37_000
REFERENCES = ("random-v1", "greedy-v1", "expert-v1", "net-v3")

# A position's depth is graded by the cards still in play, which no change to the solver alters.
DEPTHS = {"up to 7": 7, "8 to 9": 9, "10 to 11": 11, "12 to 14": 14}
_AIMS = (5, 8, 10, 12, 6, 9, 11, 14)  # of one position after another
_PLAYER, _MOST_GAMES = "expert-v1", 10_000


class EndgameTask(NamedTuple):
    game: Game
    winning: set[int]  # actions
    depth: str


def endgames(rules: Rules, seed: int, purpose: str) -> list[EndgameTask]:
    """One position from each of many games, so that the answers are independent."""
    games = Positions.deal(rules, _MOST_GAMES, seed, purpose=purpose)
    games.play_out(_PLAYER, seed)
    found: dict[str, EndgameTask] = {}
    for i in range(len(games)):
        aim = _AIMS[len(found) % len(_AIMS)]
        for endgame in itertools.islice(_decisive(games.game(i), aim), 1):
            found.setdefault(endgame.game.view(endgame.game.to_play).information_state(), endgame)
        if len(found) == POSITIONS:
            return list(found.values())
    raise SettingError(
        f"{_MOST_GAMES:,} games by {rules} have only {len(found)} endgames in which the choice of "
        f"move decides, and the suite needs {POSITIONS}; use a larger deck or hands"
    )


def _decisive(whole: Game, aim: int) -> Iterator[EndgameTask]:
    """The positions in which some moves win and some do not, those nearest to `aim` cards first."""
    along = Positions.along(whole)
    choices = along[(along.talon_size == 0) & (along.action_mask().sum(axis=1) > 1)]
    # With the talon gone and two players in, a seat has seen every card but the other's.
    games = [game for game in map(choices.game, range(len(choices))) if len(game.still_in) == 2]
    for game in sorted(games, key=lambda game: abs(_cards(game) - aim)):
        depth = next((name for name, most in DEPTHS.items() if _cards(game) <= most), None)
        if depth and (solution := solve(game)).value == 1:
            values = solution.values
            winning = {game.rules.action(move) for move, value in values.items() if value == 1}
            if len(winning) < len(values) and None not in values.values():
                yield EndgameTask(game, winning, depth)


def _cards(game: Game) -> int:
    return game.rules.deck - len(game.discards)


def shares(
    posed: Sequence[EndgameTask], actions: Sequence[int], depth: str | None
) -> dict[str, Any]:
    """How often the `actions` win, among the positions of that `depth` or all."""
    pairs = zip(posed, actions, strict=True)
    wins = [action in each.winning for each, action in pairs if depth in (None, each.depth)]
    share, interval = mean_and_interval([wins.count(False), wins.count(True)])
    return {"positions": len(wins), "share": share, "interval": interval}
