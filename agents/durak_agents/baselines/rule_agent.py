"""The base of the players that follow a fixed, compiled rule."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.seeded import DecisiveAgent, moves_to_choose
from durak_env import Move, View, ViewBatch
from durak_env.engine.state import States


class RuleAgent(DecisiveAgent):
    """Its `_rule` is a kernel that writes an action for each state."""

    _rule: Callable[[States, Any], None]

    def act(self, view: View) -> Move:
        moves_to_choose(view)
        return view.rules.move(self._actions(view._now)[0])

    def act_batch(self, views: ViewBatch) -> NDArray[np.int64]:
        return self._actions(views._states)

    def _actions(self, states: States) -> NDArray[np.int64]:
        actions = np.empty(len(states), np.int64)
        self._rule(states, actions)
        return actions
