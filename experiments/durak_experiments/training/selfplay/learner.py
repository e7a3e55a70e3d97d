"""`Learner`: a network as PPO uses it, at all tables at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from durak_agents.networks import contract
from durak_agents.networks.inputs.encoder import Indices
from durak_agents.networks.observed import Observed, legal_moves
from durak_env import Rules
from durak_env.core import MAX_PLAYERS
from durak_experiments.training.belief import surprise
from durak_experiments.training.move_network import Critic
from durak_experiments.training.run import Run


class Verdicts(NamedTuple):
    """Of decisions at all tables, one table after another. Their legal moves are in one list."""

    logits: Tensor  # (moves,)
    rows: Indices  # (moves,): the decision of each move
    actions: Indices  # (moves,)
    values: Tensor  # (decisions, MAX_PLAYERS): the baseline, clockwise from the seat to play
    own_values: Tensor | None  # (decisions,): the output `value`, if a critic is the baseline
    surprise: Tensor  # the belief's cross-entropy, while learning


class Learner(nn.Module):
    """The baseline is the network's critic, or else its `value`, or else a critic of our own."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.network, self.critics = run.trainee.network(), nn.ModuleDict()
        has_critic = contract.has_critic(self.network)
        self.values_every_seat = has_critic or "value" not in run.trainee.outputs
        if self.values_every_seat and not has_critic:
            typical = run.trainee.typical()
            for deck in dict.fromkeys(map(_deck, run.rules)):
                parts = [part for part in typical if _deck(part.layout.rules) == deck]
                self.critics[deck] = Critic(parts, run.settings.width, run.settings.depth)
        self._device = run.processes.device
        self.to(self._device)

    def saved(self) -> nn.Module:
        """What a checkpoint holds."""
        return self if self.critics else self.network

    def forward(self, tables: Sequence[Observed]) -> Verdicts:
        logits, rows, actions, values, own_values, first = [], [], [], [], [], 0
        surprises, guesses = torch.zeros((), device=self._device), 0
        for observed in tables:
            inputs = contract.inputs_of(observed, self._device)
            outputs = contract.ask(self.network, inputs)
            row, action = legal_moves(observed.action_mask)
            places = torch.from_numpy(row * observed.action_mask.shape[1] + action)
            logits.append(outputs["logits"].ravel().gather(0, places.to(self._device)))
            rows.append(first + row)
            actions.append(action)
            first += len(observed.action_mask)
            if self.values_every_seat:
                values.append(self._criticise(observed, inputs))
                own_values += [outputs["value"]] if "value" in outputs else []
            else:
                values.append(pad(outputs["value"][:, None], (0, MAX_PLAYERS - 1)))
            if self.training and "belief" in outputs:
                total, cards = surprise(outputs["belief"], observed)
                surprises, guesses = surprises + total, guesses + cards
        return Verdicts(
            torch.cat(logits),
            np.concatenate(rows),
            np.concatenate(actions),
            torch.cat(values),
            torch.cat(own_values) if own_values else None,
            surprises / max(guesses, 1),
        )

    def values(self, tables: Sequence[Observed]) -> Tensor:
        """The baseline alone."""
        if not self.values_every_seat:
            return self(tables).values
        each = (self._criticise(part, contract.inputs_of(part, self._device)) for part in tables)
        return torch.cat(list(each))

    def _criticise(self, observed: Observed, inputs: contract.Inputs) -> Tensor:
        rules = observed.layout.rules
        hidden = contract.hidden_of(rules, observed.state, self._device)
        if self.critics:
            fresh = contract.inputs_of(observed, self._device)  # The network may have changed its.
            values = self.critics[_deck(rules)](fresh, hidden).float()
        else:
            values = contract.ask_critic(self.network, inputs, hidden)
        return pad(values, (0, MAX_PLAYERS - rules.players))


def _deck(rules: Rules) -> str:
    return f"{rules.suits}x{rules.ranks}"


def log_softmax(logits: Tensor, rows: Tensor, size: int) -> Tensor:
    """The log-probability of each move among those of its row."""
    top = logits.new_zeros(size).scatter_reduce(
        0, rows, logits.detach(), "amax", include_self=False
    )
    shifted = logits - top[rows]
    totals = logits.new_zeros(size).index_add(0, rows, shifted.exp())
    return shifted - totals.log().index_select(0, rows)
