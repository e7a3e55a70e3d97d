"""`ViewBatch`: what an agent's batched path is given."""

import numpy as np

from durak_env.batch import tables
from durak_env.batch.tables import Bytes, Indices
from durak_env.engine import many
from durak_env.engine.state import STATE, States
from durak_env.game.rules import Rules


class ViewBatch:
    """Many decisions at once, each as the seat to play sees it. The hidden cards are not in it.

    `keys` holds a random 64-bit integer for each decision. An agent that draws its randomness
    from them alone plays the same however its games are batched.
    """

    def __init__(self, rules: Rules, states: States, which: Indices, keys: Indices) -> None:
        self.rules = rules
        self.keys = keys
        self._states = np.empty(len(which), STATE)
        many.redact_each(states, which, self._states)

    def observation(self, history: int = 0) -> Bytes:
        """(decisions, values), as `Layout(rules, history)` describes it."""
        seats = self._states["to_play"].astype(np.int64)
        return tables.observe(self.rules, self._states, np.arange(len(self)), seats, history)

    def action_mask(self) -> Bytes:
        """(decisions, actions): 1 for each legal action."""
        return tables.masks(self.rules, self._states, np.arange(len(self)))

    def __len__(self) -> int:
        return len(self._states)
