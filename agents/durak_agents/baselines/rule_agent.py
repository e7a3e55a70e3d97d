"""The base of the players that follow a fixed, compiled rule."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.seeded import DecisiveAgent, require_turn
from durak_env import AgentError, Move, View, ViewBatch, core
from durak_env.compiler import compiled

Position = Any  # One item of `to_core()`.


@compiled
def require_move(position: Position) -> None:
    if core.is_over(position):
        raise AgentError("there is no move to make: the game is over")


class RuleAgent(DecisiveAgent):
    """Its `_rule` is a kernel that writes an action for each position."""

    _rule: Callable[[Any, Any], None]
    needs_history = False

    def act(self, view: View) -> Move:
        require_turn(view)
        return view.rules.move(self._actions(view.to_core())[0])

    def act_batch(self, views: ViewBatch) -> NDArray[np.int64]:
        return self._actions(views.to_core())

    def _actions(self, positions: Any) -> NDArray[np.int64]:
        actions = np.empty(len(positions), np.int64)
        self._rule(positions, actions)
        return actions
