"""A tree search in Numba on `core`: `durak eval examples/search/tree.py:TreeSearch greedy`."""

import numba
import numpy as np

from durak_agents import expert_action
from durak_env import core


@numba.njit
def search(sampler, world, iterations, actions):
    """Grow one tree over many worlds. Node 0 is the root; return the visits of its moves."""
    child = np.zeros((iterations + 1, actions), np.int32)  # by node and action; 0 is none
    visits, rewards = np.zeros(iterations + 1), np.zeros(iterations + 1)
    for new in range(1, iterations + 1):
        core.sample_world(sampler, world)
        node, path = 0, [(0, 0)]
        while node != new and not core.is_over(world):
            best, highest = 0, -np.inf
            for n in range(core.legal_count(world)):  # UCB1, among this world's legal moves
                action = core.nth_legal(world, n)
                k, bound = child[node, action], np.inf
                if k != 0:
                    bound = rewards[k] / visits[k] + np.sqrt(np.log(visits[node]) / visits[k])
                if bound > highest:
                    best, highest = action, bound
            if child[node, best] == 0:
                child[node, best] = new
            node = np.int64(child[node, best])
            path.append((node, core.to_play(world)))
            core.play(world, best)
        while not core.is_over(world):
            core.play(world, expert_action(world))
            core.skip_forced(world)
        for node, seat in path:
            visits[node] += 1
            rewards[node] += core.reward(world, seat)
    return np.where(child[0] != 0, visits[child[0]], 0)


class TreeSearch:
    def __init__(self, iterations=1000):
        self.iterations = iterations
        self.reset(None)

    def reset(self, seed):
        self.random = np.random.default_rng(seed)

    def act(self, view):
        sampler, world = view.sampler(self.random.integers(2**63))[0], core.empty(1)[0]
        visits = search(sampler, world, self.iterations, view.rules.num_actions)
        return view.rules.move(visits.argmax())
