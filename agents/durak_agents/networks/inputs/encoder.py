"""`Encoder`: from observations and masks to the arrays that a network reads."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.inputs.canonical import (
    CANONICAL,
    MOVE_KINDS,
    form_of,
    in_suit,
    read_canonical,
    read_cards,
)
from durak_agents.networks.inputs.moves import move_size, write_move
from durak_agents.networks.inputs.position import (
    position_size,
    secrets_size,
    write_position,
    write_secrets,
)
from durak_env import Layout, PerfectRecall, Rules
from durak_env.compiler import kernel
from durak_env.core import SHOW, lowest

# How a model reads observations: as the environment gives them, or through this package.
RAW, STANDARD = "raw", "standard-1"
# The standard inputs, and all that the seat remembers, which is read from its tokens.
RECALL = "recall-1"

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]


class Encoded(NamedTuple):
    """Positions, and all their legal moves in one list, position by position."""

    positions: Floats  # (decisions, position_size)
    moves: Floats  # (moves, move_size)
    rows: Indices  # (moves,): the decision that each belongs to
    slots: Indices  # (moves,): its action with the suits in the network's order
    actions: Indices  # (moves,): its action in the environment
    canonical: Any


class Encoder:
    """Encodes the observations of one `Layout`, followed by `features` columns of a user's own."""

    def __init__(
        self, rules: Rules, history: int = 0, features: int = 0, encoding: str = STANDARD
    ) -> None:
        self.layout = Layout(rules, history)
        self._raw = encoding == RAW
        self._form = form_of(self.layout)
        self._state_form = form_of(Layout(rules, state=True))
        own = self.layout.size if self._raw else position_size(rules.deck, rules.ranks, history)
        self.reads_tokens = encoding == RECALL
        self._recall = PerfectRecall(rules, compact=True) if self.reads_tokens else None
        self._features_at = own + (self._recall.size if self._recall else 0)
        self.position_size = self._features_at + features
        self.move_size = move_size(rules.ranks) + (rules.suits if self._recall else 0)
        self.secrets_size = secrets_size(rules.deck)

    def encode(
        self, observations: NDArray[Any], masks: NDArray[np.int8], tokens: Any = None
    ) -> Encoded:
        """The arrays must be the engine's own: they are not checked."""
        if self._raw:
            rows, actions = np.nonzero(masks)
            no_moves = np.empty((len(rows), 0), np.float32)
            return Encoded(observations.astype(np.float32), no_moves, rows, actions, actions, None)
        count = np.count_nonzero(masks)
        positions = np.zeros((len(masks), self.position_size), np.float32)
        if observations.shape[1] > self.layout.size:
            positions[:, self._features_at :] = observations[:, self.layout.size :]
            observations = observations[:, : self.layout.size].astype(np.int8)
        moves = np.zeros((count, self.move_size), np.float32)
        listed = np.empty((3, count), np.int64)
        # A bytearray is quicker than `np.empty` of records.
        canonical = np.frombuffer(bytearray(len(masks) * CANONICAL.itemsize), CANONICAL)
        _encode(self._form, observations, masks, canonical, positions, moves, listed)
        if self._recall:
            end, rules = self._features_at, self.layout.rules
            positions[:, end - self._recall.size : end] = self._recall.encode(tokens)
            # Two suits that look alike now may have different pasts, so a move names its own.
            laid = np.flatnonzero(listed[2] < SHOW * rules.deck)
            moves[laid, listed[2, laid] % rules.deck // rules.ranks - rules.suits] = 1
        return Encoded(positions, moves, listed[0], listed[1], listed[2], canonical)

    def secrets(self, decisions: Encoded, states: NDArray[np.int8]) -> Floats:
        """What the critic sees besides `decisions.positions`, from the games' `state()`."""
        secrets = np.zeros((len(states), self.secrets_size), np.float32)
        _encode_secrets(self._state_form, states, decisions.canonical, secrets)
        return secrets


@kernel
def _encode(
    forms: Any,
    observations: Any,
    masks: Any,
    canonical: Any,
    positions: Any,
    moves: Any,
    listed: Any,
) -> None:
    form, m = forms[0], 0
    for i in range(len(observations)):
        seen = canonical[i]
        read_canonical(form, observations[i], seen)
        write_position(form, observations[i], seen, positions[i])
        for kind in range(SHOW):
            first = form.actions[kind]
            legal = read_cards(form, masks[i], first)
            for place in range(form.suits if legal else 0):
                ranks = in_suit(form, legal, seen.suit_at[place])
                while ranks:
                    card = place * form.ranks + lowest(ranks)
                    listed[0, m], listed[1, m] = i, first + card
                    listed[2, m] = first + seen.suit_at[place] * form.ranks + lowest(ranks)
                    write_move(form, seen, kind, card, moves[m])
                    m += 1
                    ranks &= ranks - 1
        for kind in range(SHOW, MOVE_KINDS):
            action = form.actions[kind]
            if masks[i, action]:
                listed[0, m], listed[1, m], listed[2, m] = i, action, action
                write_move(form, seen, kind, -1, moves[m])
                m += 1


@kernel
def _encode_secrets(forms: Any, states: Any, canonical: Any, secrets: Any) -> None:
    for i in range(len(states)):
        write_secrets(forms[0], states[i], canonical[i], secrets[i])
