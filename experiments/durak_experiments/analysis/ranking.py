"""`rank_moves`: what each move of a view is worth, by proof where there can be one."""

from dataclasses import dataclass
from typing import Any

import durak_agents
from durak_agents.internal.play import is_open, moves_to_choose
from durak_env import AgentLike, Move, Rules, View
from durak_env.pickling import pickled
from durak_experiments.analysis.adviser import Adviser

SOLVER_NODES = 3_000_000
_OUTCOMES = {1: "win", 0: "draw", -1: "loss"}


@pickled
@dataclass(frozen=True)
class MoveValue:
    """A move's worth to the seat that makes it."""

    move: Move
    value: float  # the expected reward
    chance: float  # the same from 0 to 1: the chance of not losing, with a draw at par
    proved: str | None  # win, draw or loss against best play; None for an adviser's estimate

    @property
    def worth(self) -> str:
        """Either `a proved win` and the like, or `about 61%`."""
        return f"a proved {self.proved}" if self.proved else f"about {self.chance:.0%}"

    def to_dict(self) -> dict[str, Any]:
        """Every field, ready for JSON."""
        return vars(self) | {"move": str(self.move)}


def rank_moves(view: View, adviser: AgentLike | None = None, *, seed: int = 0) -> list[MoveValue]:
    """The legal moves of a view, best first.

    With two players left and no card face down in the talon, the seat can name every card, and the
    solver proves what it can. The other values are estimates by `adviser`, by default the strongest
    built-in agent.

    >>> from durak_env import Game
    >>> game = Game.from_position(hands=["6H AS", "7H"], trump="S")
    >>> [(str(ranked.move), ranked.proved) for ranked in rank_moves(game.view(0))]
    [('attack AS', 'win'), ('attack 6H', 'loss')]
    """
    moves_to_choose(view)
    with Adviser(adviser, view.rules, seed) as advice:
        return advised_ranking(view, advice)


def advised_ranking(view: View, adviser: Adviser) -> list[MoveValue]:
    moves, (loss, win) = moves_to_choose(view), _reward_range(view.rules)
    proofs = _proofs(view)
    estimates = adviser.values(view) if len(proofs) < len(moves) else {}
    ranking = []
    for move in moves:
        if move in proofs:
            value, proved = {1: win, 0: 0.0, -1: loss}[proofs[move]], _OUTCOMES[proofs[move]]
        else:
            value, proved = min(max(estimates[move], loss), win), None
        ranking.append(MoveValue(move, value, chance_of(value, view.rules), proved))
    # A proved win comes before an estimate of 100%, and a proved loss after one of 0%.
    return sorted(ranking, key=lambda ranked: (-ranked.value, -proofs.get(ranked.move, 0)))


def chance_of(value: float, rules: Rules) -> float:
    loss, win = _reward_range(rules)
    return (value - loss) / (win - loss)


def stake(rules: Rules) -> str:
    """What a chance is the chance of."""
    return "the team not losing" if rules.teams else "not being the durak"


def _reward_range(rules: Rules) -> tuple[float, float]:
    rewards = rules.rewards(0)
    return min(rewards), max(rewards)


def _proofs(view: View) -> dict[Move, int]:
    if not is_open(view):
        return {}
    # Every card that the seat has not seen is in the one other hand, so any sample is the truth.
    solution = durak_agents.solve(view.sample_game(0), nodes=SOLVER_NODES)
    return {move: value for move, value in solution.values.items() if value is not None}
