"""`random`: every legal move is equally likely."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.seeded import SeededAgent, moves_to_choose
from durak_env import Move, View, ViewBatch
from durak_env.compiler import kernel
from durak_env.engine.legal import legal_count, nth_legal
from durak_env.engine.randomness import below
from durak_env.engine.state import States


@kernel
def _random_actions(states: States, keys: Any, actions: Any) -> None:
    for i in range(len(states)):
        actions[i] = nth_legal(states[i], below(keys[i], legal_count(states[i])))


class RandomAgent(SeededAgent):
    """Plays a uniformly random legal move."""

    def act(self, view: View) -> Move:
        moves_to_choose(view)
        action = np.empty(1, np.int64)
        _random_actions(view._now, np.array([self._next_key()], np.int64), action)
        return view.rules.move(action[0])

    def act_batch(self, views: ViewBatch) -> NDArray[np.int64]:
        actions = np.empty(len(views), np.int64)
        _random_actions(views._states, views.keys, actions)
        return actions

    def policy(self, view: View) -> dict[Move, float]:
        moves = moves_to_choose(view)
        return dict.fromkeys(moves, 1 / len(moves))
