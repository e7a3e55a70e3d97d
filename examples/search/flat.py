"""Flat Monte Carlo on `Positions`: `durak eval examples/search/flat.py:FlatMonteCarlo greedy`."""

import numpy as np


class FlatMonteCarlo:
    """Tries each legal move in the same sampled worlds, and lets `expert` finish every game."""

    def __init__(self, worlds=64):
        self.worlds = worlds
        self.reset(None)

    def reset(self, seed):
        self.random = np.random.default_rng(seed)

    def act(self, view):
        actions = np.flatnonzero(view.action_mask())
        worlds = view.sample_positions(self.worlds, seed=self.random.integers(2**63))
        tried = worlds.repeat(len(actions))  # each world, once for each action
        tried.step(np.tile(actions, self.worlds))
        rewards = tried.play_out("expert", seed=0)[:, view.seat]
        rewards = rewards.reshape(self.worlds, len(actions))

        # The best mean is often only the luckiest, so a move must clearly beat the expert's own.
        usual = worlds[0].choose("expert")[0]
        gains = rewards - rewards[:, actions == usual]
        surely = gains.mean(axis=0) - 1.5 * gains.std(axis=0) / np.sqrt(self.worlds)
        return view.rules.move(actions[surely.argmax()] if surely.max() > 0 else usual)
