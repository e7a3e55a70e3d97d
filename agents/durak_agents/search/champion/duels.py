"""Playouts that reach a duel stop there, since the network misplays what the solver can prove."""

from contextlib import suppress
from typing import Any

import numpy as np

from durak_agents.networks.inputs.encoder import Floats
from durak_agents.search.solver.bounded import is_duel
from durak_agents.search.solver.prover import Prover, UndecidedError
from durak_env import Positions, View, core
from durak_env.compiler import kernel

_GLANCE_NODES = 2000
_PROOF_SHARE = 0.75  # Opponents err, so of two lost duels the one that looks better is better.


@kernel
def _find_duels(positions: Any, seat: int, duels: Any) -> None:
    """Write who fights each duel for the team of `seat`, and who against it; or leave -1."""
    for i in range(len(positions)):
        left, team = core.still_in(positions[i]), core.team(positions[i], seat)
        if is_duel(positions[i]) and left & team:
            duels[i, 0], duels[i, 1] = core.lowest(left & team), core.lowest(left & ~team)


class QuickProofs:
    """A glance by the solver at the duels in which playouts end. They share one memo."""

    def __init__(self, view: View) -> None:
        self._seat, self._rules, self._prover = view.seat, view.rules, Prover(0)

    def correct(self, worlds: Positions, values: Floats) -> None:
        """Move the estimated `values` of the seat most of the way to what can be proved."""
        positions, duels = worlds.to_core(), np.full((len(worlds), 2), -1)
        _find_duels(positions, self._seat, duels)
        for i in np.flatnonzero(duels[:, 0] >= 0).tolist():
            ours, theirs = duels[i].tolist()
            seats = (ours, theirs) if values[i] > 0 else (theirs, ours)  # the likelier winner first
            self._prover.allow(_GLANCE_NODES, None)
            with suppress(UndecidedError):
                win = self._prover.find_win(positions[i : i + 1], seats, self._rules.max_bouts)
                durak = None if win is None else ours + theirs - win.seat
                values[i] += _PROOF_SHARE * (self._rules.rewards(durak)[self._seat] - values[i])
