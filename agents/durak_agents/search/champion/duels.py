"""Playouts that reach a duel stop there, since the network misplays what the solver can prove."""

from contextlib import suppress
from typing import Any

import numpy as np

from durak_agents.networks.inputs.encoder import Floats
from durak_agents.search.solver.prover import Prover, UndecidedError
from durak_env import View
from durak_env.compiler import compiled, kernel
from durak_env.engine.bitboards import count, lowest
from durak_env.engine.state import NOBODY, State, States, is_over, talon_size

_GLANCE_NODES = 2000
_PROOF_SHARE = 0.75  # Opponents err, so of two lost duels the one that looks better is better.


@compiled
def is_duel(state: State) -> bool:
    """Whether two players are left, and the talon is gone."""
    return not is_over(state) and not talon_size(state) and count(state.still_in) == 2


@kernel
def _rivals_in_duels(states: States, seat: int, rivals: Any) -> None:
    for i in range(len(states)):
        is_in = is_duel(states[i]) and states[i].still_in >> seat & 1
        rivals[i] = lowest(states[i].still_in ^ 1 << seat) if is_in else NOBODY


class QuickProofs:
    """A glance by the solver at the duels in which playouts end. They share one table."""

    def __init__(self, view: View) -> None:
        self._seat, self._rules, self._prover = view.seat, view.rules, Prover(0)

    def correct(self, states: States, values: Floats) -> None:
        """Move the estimated `values` of the seat most of the way to what can be proved."""
        rivals, reward = np.empty(len(states), np.int64), 1 / (self._rules.players - 1)
        _rivals_in_duels(states, self._seat, rivals)
        for i in np.flatnonzero(rivals != NOBODY).tolist():
            me, rival = self._seat, int(rivals[i])
            seats = (me, rival) if values[i] > 0 else (rival, me)  # the likelier winner first
            self._prover.allow(_GLANCE_NODES, None)
            with suppress(UndecidedError):
                win = self._prover.find_win(states[i : i + 1], seats, self._rules.max_bouts)
                proved = 0 if win is None else reward if win.seat == me else -1
                values[i] += _PROOF_SHARE * (proved - values[i])
