"""Playouts: games played on by an evaluator in every seat, and the duels in which they end."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.evaluator import CheckedEvaluator
from durak_agents.networks.inputs.encoder import Floats
from durak_agents.search.solver.bounded import is_duel
from durak_agents.search.solver.prover import Prover, UndecidedError
from durak_agents.search.tree import PLAYOUT_BOUTS
from durak_env import Positions, View, core
from durak_env.compiler import kernel


def going(
    evaluator: CheckedEvaluator, worlds: Positions, last_bout: int, through_duels: bool
) -> NDArray[np.bool_]:
    """Which playouts go on: to the end, to `last_bout` bouts, or perhaps to a duel."""
    if not evaluator.has_values:  # Only the end of the game can judge them.
        last_bout, through_duels = last_bout + PLAYOUT_BOUTS, True
    found = np.empty(len(worlds), bool)
    _mark_going(worlds.to_core(), last_bout, through_duels, found)
    return found


def play_on(
    evaluator: CheckedEvaluator, worlds: Positions, last_bout: int, through_duels: bool
) -> None:
    """Each seat makes its likeliest move, by what it sees, for as long as a playout is `going`."""
    actions = np.zeros(len(worlds), np.int64)
    while (where := going(evaluator, worlds, last_bout, through_duels)).any():
        actions[where] = evaluator.favourites(worlds, where)
        worlds.step(actions, where=where)


@kernel
def _mark_going(positions: Any, last_bout: int, through_duels: bool, going: Any) -> None:
    for i in range(len(positions)):
        position = positions[i]
        is_in_time = not core.is_over(position) and core.bout(position).number < last_bout
        going[i] = is_in_time and (through_duels or not is_duel(position))


@kernel
def _find_duels(positions: Any, seat: int, duels: Any) -> None:
    """Write who fights each duel for the team of `seat`, and who against it; or leave -1."""
    for i in range(len(positions)):
        left, team = core.still_in(positions[i]), core.team(positions[i], seat)
        if is_duel(positions[i]) and left & team:
            duels[i, 0], duels[i, 1] = core.lowest(left & team), core.lowest(left & ~team)


class PlayoutProofs:
    """Bounded solves of the duels in which playouts end. They share one memo.

    Unlike that of a `BoundedSolver`, the memo grows, and released moves depend on that.
    """

    def __init__(self, view: View) -> None:
        self._seat, self._rules, self._prover = view.seat, view.rules, Prover(0)

    def correct(self, worlds: Positions, values: Floats, nodes: int, weight: float) -> None:
        """Move the seat's estimated `values` this `weight` of the way to what can be proved."""
        positions, duels = worlds.to_core(), np.full((len(worlds), 2), -1)
        _find_duels(positions, self._seat, duels)
        for i in np.flatnonzero(duels[:, 0] >= 0).tolist():
            ours, theirs = duels[i].tolist()
            seats = (ours, theirs) if values[i] > 0 else (theirs, ours)  # the likelier winner first
            self._prover.allow(nodes, None)
            with suppress(UndecidedError):
                win = self._prover.find_win(positions[i : i + 1], seats, self._rules.max_bouts)
                durak = None if win is None else ours + theirs - win.seat
                values[i] += weight * (self._rules.rewards(durak)[self._seat] - values[i])
