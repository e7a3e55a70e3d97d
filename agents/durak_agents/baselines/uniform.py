"""`random`: every legal move is equally likely."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.baselines.rule_agent import Position
from durak_agents.seeded import SeededAgent, moves_to_choose, require_turn
from durak_env import Move, View, ViewBatch, core
from durak_env.compiler import compiled, kernel
from durak_env.pickling import pickled


@compiled
def _drawn_action(position: Position, key: int) -> int:
    return core.nth_legal(position, core.below(key, core.legal_count(position)))


@compiled
def _random_action(position: Position) -> int:
    return _drawn_action(position, core.decision_key(position))


@kernel
def _random_actions(positions: Any, keys: Any, actions: Any) -> None:
    for i in range(len(positions)):
        actions[i] = _drawn_action(positions[i], keys[i])


@pickled
class RandomAgent(SeededAgent):
    """Plays a uniformly random legal move."""

    needs_history = False
    act_compiled = _random_action

    def act(self, view: View) -> Move:
        require_turn(view)
        action = np.empty(1, np.int64)
        _random_actions(view.to_core(), np.array([self._next_key()], np.int64), action)
        return view.rules.move(action[0])

    def act_batch(self, views: ViewBatch) -> NDArray[np.int64]:
        actions = np.empty(len(views), np.int64)
        _random_actions(views.to_core(), views.keys, actions)
        return actions

    def policy(self, view: View) -> dict[Move, float]:
        moves = moves_to_choose(view)
        return dict.fromkeys(moves, 1 / len(moves))

    def policy_batch(self, views: ViewBatch) -> NDArray[np.float64]:
        masks = views.action_mask()
        return masks / masks.sum(axis=1, keepdims=True)
