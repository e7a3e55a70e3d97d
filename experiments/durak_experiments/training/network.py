"""`Network`: the run's network, built in or the user's, as an algorithm asks it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from durak_agents.internal.models import Observed
from durak_agents.internal.modules import ILLEGAL, Critic, Heads, contract, cross_entropy
from durak_env import Rules, TrainingError
from durak_experiments.training.decisions import Decisions
from durak_experiments.training.tables import Tables


class Network(nn.Module):
    """From `Trainer.network`; `copy.deepcopy` makes another. Called, it gives its `Outputs`.

    It learns as it plays, in evaluation mode, so that PPO's ratio is 1 before any update. Running
    statistics, as of BatchNorm, are brought up to date between rounds. Where no ratio is taken,
    `training=True` turns on dropout and the statistics of the batch.
    """

    def __init__(
        self, module: nn.Module, tables: Tables, is_built_in: bool, has_value: bool
    ) -> None:
        super().__init__()
        self.module, self.critics = module, nn.ModuleDict()
        self._tables, self._is_built_in, self._has_value = tables, is_built_in, has_value
        self._learned_from: Observed | None = None  # in evaluation mode, in this round
        self._set_mode(False)

    @property
    def has_critic(self) -> bool:
        """Whether it values every seat, from all the cards. If not, only the mover has a value."""
        return bool(self.critics) or contract.has_critic(self.module)

    def forward(self, decisions: Decisions, *, training: bool = False) -> "Outputs":
        return Outputs(
            decisions,
            [(rows, self._heads(part, training)) for rows, part in self._tables.split(decisions)],
        )

    def logits(self, decisions: Decisions, *, training: bool = False) -> Tensor:
        """(decisions, actions), with -1e9 for the illegal ones. They can serve as Q-values too."""
        return self.forward(decisions, training=training).logits

    def values(self, decisions: Decisions) -> Tensor:
        """(decisions,): the mover's value. A critic gives it from the `state`, with all hands."""
        return self.forward(decisions).value

    def _heads(self, observed: Observed, training: bool) -> Heads:
        if self._is_built_in:  # It reads the engine's own arrays.
            return self.module.heads(observed)  # type: ignore[operator]
        if torch.is_grad_enabled() and not training:
            self._learned_from = observed

        def module() -> nn.Module:
            if self.module.training != training:
                self._set_mode(training)
            return self.module

        critic: Any = self.critics[deck_of(observed.layout.rules)] if self.critics else None
        return _ModuleHeads(observed, module, critic, self._has_value)

    def _set_mode(self, training: bool) -> None:
        for layer in self.module.train(training).modules():
            if isinstance(layer, nn.RNNBase) and not layer.dropout:
                layer.train()  # It computes the same, but cuDNN gives no gradient otherwise.

    @torch.no_grad()
    def update_statistics(self) -> None:
        """Show the module its last batch in training mode. `Trainer.rounds` does this."""
        observed, self._learned_from = self._learned_from, None
        if observed is not None and len(observed.action_mask) > 1 and [*self.module.buffers()]:
            heads = self._heads(observed, training=True)
            _ = heads.logits, observed.state is not None and heads.values


class _ModuleHeads(Heads):
    """A user's module, asked by the contract. A `critic` stands in for one that it lacks."""

    def __init__(
        self,
        observed: Observed,
        module: Callable[[], nn.Module],
        critic: Critic | None,
        has_value: bool,
    ) -> None:
        self.observed, self._module, self._critic = observed, module, critic
        self._has_value, self._device = has_value, contract.device_of(module())

    @cached_property
    def _inputs(self) -> contract.Inputs:
        return contract.inputs_of(self.observed, self._device)

    @cached_property
    def _said(self) -> dict[str, Tensor]:
        illegal = ~self._inputs["action_mask"]  # The module may change its inputs.
        said = contract.ask(self._module(), self._inputs)
        return said | {"logits": said["logits"].masked_fill(illegal, ILLEGAL)}

    @cached_property
    def logits(self) -> Tensor:
        return self._said["logits"]

    @cached_property
    def belief(self) -> Tensor | None:
        return self._said.get("belief")

    @cached_property
    def value(self) -> Tensor | None:
        return self._said["value"] if self._has_value else None

    @cached_property
    def values(self) -> Tensor | None:
        if self._critic is not None:
            return self._critic.values(self.observed)
        if not contract.has_critic(self._module()):
            return None
        hidden = contract.hidden_of(self.observed.layout.rules, self.state, self._device)
        return contract.ask_critic(self._module(), self._inputs, hidden)


class Outputs:
    """What a `Network` says of some decisions. Each part is computed when it is first read."""

    def __init__(self, decisions: Decisions, parts: Sequence[tuple[Any, Heads]]) -> None:
        self._decisions, self._parts = decisions, parts

    @cached_property
    def logits(self) -> Tensor:
        """(decisions, actions), with -1e9 for the illegal ones."""
        width = self._decisions.action_mask.shape[1]
        return self._joined([_padded(heads.logits, width, ILLEGAL) for _, heads in self._parts])

    @cached_property
    def value(self) -> Tensor:
        """(decisions,): the mover's expected reward."""
        return self._joined([_clockwise(heads)[:, 0] for _, heads in self._parts])

    @cached_property
    def values(self) -> Tensor:
        """(decisions, seats): each seat's expected reward, in the order of `rewards`.

        A network that has a `value` and no critic gives NaN for all but the mover.
        """
        seats = max(heads.observed.layout.rules.players for _, heads in self._parts)
        parts = []
        for rows, heads in self._parts:
            players = heads.observed.layout.rules.players
            values = _padded(_clockwise(heads), players, torch.nan)
            steps = (np.arange(players) - self._seats(rows)) % players
            parts.append(_padded(values.gather(1, _tensor(steps, values)), seats, 0))
        return self._joined(parts)

    def value_errors(self, targets: Any) -> Tensor:
        """(decisions,): the mean squared error of `values`, over the seats that have one.

        That of a user's `value` is added, if her network has a critic as well.
        """
        parts, targets = [], targets.cpu().numpy() if torch.is_tensor(targets) else targets
        for rows, heads in self._parts:
            values, players = _clockwise(heads), heads.observed.layout.rules.players
            seats = (np.arange(values.shape[1]) + self._seats(rows)) % players
            own = np.take_along_axis(targets if rows is None else targets[rows], seats, 1)
            wanted = _tensor(own, values).float()
            parts.append((values - wanted).square().mean(1))
            if heads.values is not None and heads.value is not None:
                parts[-1] = parts[-1] + (heads.value - wanted[:, 0]).square()
        return self._joined(parts)

    @cached_property
    def belief_loss(self) -> Tensor:
        """The mean cross-entropy of the belief, over the unseen cards; 0 if it has no belief."""
        total, cards = self._parts[0][1].logits.new_zeros(()), 0
        for _, heads in self._parts:
            if heads.belief is not None:
                loss, count = cross_entropy(heads.belief, heads.observed.layout.rules, heads.state)
                total, cards = total + loss, cards + count
        return total / max(cards, 1)

    def _seats(self, rows: Any) -> Any:
        if "seat" not in self._decisions.columns:
            raise TrainingError("the values of all seats need the column seat, which these lack")
        return self._decisions.seat[slice(None) if rows is None else rows, None]

    def _joined(self, parts: list[Tensor]) -> Tensor:
        """Each table's tensor as one, in the order of the decisions."""
        if len(parts) == 1:
            return parts[0]
        order = np.concatenate([rows for rows, _ in self._parts]).argsort()
        return torch.cat(parts).index_select(0, _tensor(order, parts[0]))


def _clockwise(heads: Any) -> Tensor:
    return heads.value[:, None] if heads.values is None else heads.values


def _padded(rows: Tensor, width: int, filler: float) -> Tensor:
    return rows if rows.shape[1] == width else pad(rows, (0, width - rows.shape[1]), value=filler)


def _tensor(array: Any, beside: Tensor) -> Tensor:
    return torch.as_tensor(array, device=beside.device)


def deck_of(rules: Rules) -> str:
    """The key of `Network.critics`, since one of ours reads one deck."""
    return f"{rules.suits}x{rules.ranks}"


def epsilon_greedy(logits: Tensor, epsilon: float) -> Tensor:
    """From `Network.logits` to probabilities: the best action, or with chance `epsilon` any."""
    legal = (logits > ILLEGAL).float()
    chances = legal * (epsilon / legal.sum(1, keepdim=True))
    chances[torch.arange(len(logits)), logits.argmax(1)] += 1 - epsilon
    return chances
