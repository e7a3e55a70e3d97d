"""`BoundedSolver`: the solver's word on many duels of one table, each within a few nodes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.baselines.rule_agent import Position
from durak_agents.networks.inputs.encoder import Floats
from durak_agents.search.solver import proof
from durak_agents.search.solver.memory import ASKED, Workspace, workspace
from durak_agents.search.solver.prover import SLACKS
from durak_env import Positions, Rules, SettingError, checks, core
from durak_env.compiler import compiled, compiled_apart, kernel

_DRAW, _UNKNOWN = -1, -2  # in place of a durak


@compiled
def is_duel(position: Position) -> bool:
    """Whether two players are left, and the talon is gone."""
    is_late = not core.is_over(position) and not core.talon_size(position)
    return is_late and core.count(core.still_in(position)) == 2


def duels_among(positions: Positions) -> NDArray[np.bool_]:
    found = np.empty(len(positions), bool)
    _mark_duels(positions.to_core(), found)
    return found


@kernel
def _mark_duels(positions: Any, found: Any) -> None:
    for i in range(len(positions)):
        found[i] = is_duel(positions[i])


class BoundedSolver:
    """Solves many *duels*, in which two players are left and the talon is gone, or gives up.

    All share one memo of so many `entries`, so they must be played by the same rules.

    >>> from durak_env import Game
    >>> duel = Positions.of([Game.from_position(hands=["AS KS", "6H 7H 8H"], trump="S")])
    >>> values = np.zeros((1, 2), np.float32)
    >>> BoundedSolver().correct(duel, values, nodes=1000, share=0.5).tolist(), values.tolist()
    ([True], [[0.5, -0.5]])
    """

    def __init__(self, entries: int = 2**16) -> None:
        entries = 1 << checks.integer("entries", entries, 2**8, 2**26).bit_length() - 1
        self._work = workspace(entries, frames=2**8, assumptions=2**10)
        self._rules: Rules | None = None

    def correct(
        self, positions: Positions, values: Floats, nodes: int, share: float
    ) -> NDArray[np.bool_]:
        """Move every seat's estimated `values` this `share` of the way to what can be proved.

        Each duel gets so many `nodes`. Returns which were decided.
        """
        rules, duraks = positions.rules, np.full(len(positions), _UNKNOWN)
        nodes, shape = checks.integer("nodes", nodes, 0, 2**62), (len(positions), rules.players)
        if not (isinstance(values, np.ndarray) and values.dtype.kind == "f"):
            raise SettingError("values must be an array of floats, which is changed in place")
        if values.shape != shape:
            raise SettingError(f"values must have the shape {shape}, not {values.shape}")
        if self._rules not in (None, rules):
            raise SettingError("this solver has met other rules; make one for each set of rules")
        self._rules = rules
        _judge_duels(self._work, positions.to_core(), values, nodes, duraks)
        if (is_proved := duraks != _UNKNOWN).any():
            rewards = np.array([*map(rules.rewards, [*range(rules.players), None])])
            values[is_proved] += share * (rewards[duraks[is_proved]] - values[is_proved])
        return is_proved


@kernel
def _judge_duels(work: Workspace, positions: Any, values: Any, nodes: int, duraks: Any) -> None:
    for i in range(len(positions)):
        if is_duel(positions[i]):
            left = core.still_in(positions[i])
            likely, other = core.lowest(left), core.lowest(left & left - 1)
            if values[i, other] > values[i, likely]:
                likely, other = other, likely
            duraks[i] = _durak(work, positions[i : i + 1], likely, other, nodes)


@compiled_apart
def _durak(work: Workspace, positions: Any, likely: int, other: int, nodes: int) -> int:
    """As `Prover.find_win`, asking first for the `likely` winner."""
    question, last_bout = work[ASKED][0], core.rules(positions[0]).max_bouts
    horizon = min(last_bout, core.bout(positions[0]).number + proof.MAX_BOUTS)
    budget, hopeful = question.nodes + nodes, 1 << likely | 1 << other
    for turn in range(2 * len(SLACKS)):
        seat = other if turn % 2 else likely
        if hopeful >> seat & 1:
            proof.ask(work, positions, seat, horizon, SLACKS[turn // 2])
            answer = proof.prove(work, budget - question.nodes)
            if answer >= proof.OPEN:
                return _UNKNOWN
            if answer == proof.WINS or answer == proof.LOSES:
                return seat if answer == proof.LOSES else likely + other - seat
            if answer != proof.GAVE_UP:
                hopeful ^= 1 << seat
    return _DRAW
