"""`Playouts`: many games played on by the network in every seat, and judged by its critic."""

from typing import Any

import numpy as np

from durak_agents.networks import choice
from durak_agents.networks.inputs.encoder import Decisions, Floats, Indices
from durak_agents.networks.model import Model
from durak_agents.networks.network import Network
from durak_agents.search.champion.duels import is_duel
from durak_env import Layout, Rules, View
from durak_env.batch import tables
from durak_env.compiler import kernel
from durak_env.engine.forced import advance
from durak_env.engine.state import FINISHED, States, is_over


@kernel
def _play(states: States, live: Any, actions: Any, horizon: tuple[int, bool], seats: Any) -> int:
    """Move in each `live` game. Keep there those that go on, with their `seats` to play."""
    (last_bout, through_duels), left = horizon, 0
    for k in range(len(live)):
        state = states[live[k]]
        advance(state, actions[k], True)
        if not is_over(state) and state.bouts < last_bout and (through_duels or not is_duel(state)):
            live[left], seats[left] = live[k], state.to_play
            left += 1
    return left


class Playouts:
    """A model as player and judge under one set of rules. Each seat moves by what it sees."""

    def __init__(self, model: Model, rules: Rules) -> None:
        assert not model.history and not model.features, "playouts observe neither"
        self.network, self._rules = Network(model), rules
        self._encoder, self._state_layout = model.encoder(rules), Layout(rules, state=True)

    def decision(self, view: View) -> Decisions:
        observation, mask = view._observe(0)
        return self._encoder.encode(observation[None], mask[None])

    def play(self, states: States, actions: Indices, last_bout: int, through_duels: bool) -> None:
        """Make `actions`, and play on to the end, to `last_bout` bouts, or perhaps to a duel."""
        live, seats = np.arange(len(states)), np.empty(len(states), np.int64)
        while left := _play(states, live, actions, (last_bout, through_duels), seats):
            live = live[:left]
            actions = self._best_actions(states, live, seats)

    def _best_actions(self, states: States, live: Indices, seats: Indices) -> Indices:
        # A seat that cannot tell two worlds apart moves alike in both, so it is asked once.
        observations = tables.observe(self._rules, states, live, seats, 0)
        sights = observations.view(f"V{observations.shape[1]}").ravel().tolist()
        numbers: dict[bytes, int] = {}
        number = np.array([numbers.setdefault(sight, len(numbers)) for sight in sights])
        asked = np.empty(len(numbers), np.int64)
        asked[number] = np.arange(len(live))
        masks = tables.masks(self._rules, states, live[asked])
        decisions = self._encoder.encode(observations[asked], masks)
        is_best = choice.chances(self.network.logits(decisions), decisions.rows, 0.0) > 0
        return decisions.actions[is_best][number]

    def judge(self, states: States, seat: int) -> Floats:
        """The reward of `seat` in each game: the real one, or else the critic's estimate."""
        players = self._rules.players
        values = tables.rewards(self._rules, states, np.arange(len(states)))[:, seat]
        going = np.flatnonzero(states["phase"] < FINISHED)
        if len(going):
            movers = states["to_play"][going].astype(np.int64)
            observations = tables.observe(self._rules, states, going, movers, 0)
            no_moves = np.zeros((len(going), self._rules.num_actions), np.int8)
            decisions = self._encoder.encode(observations, no_moves)
            hidden = tables.full_states(self._state_layout, states)[going]
            secrets = self._encoder.secrets(decisions, hidden)
            each = self.network.values(decisions.positions, secrets)[:, :players]
            each -= each.mean(axis=1, keepdims=True)  # Rewards sum to zero.
            values[going] = each[np.arange(len(going)), (seat - movers) % players]
        return values
