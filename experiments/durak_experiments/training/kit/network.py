"""`Network`: the run's network, built in or the user's, as an algorithm asks it."""

import torch
from torch import Tensor, nn

from durak_agents.networks import contract
from durak_agents.networks.observed import Observed
from durak_env import Layout, TrainingError
from durak_experiments.training.kit.decisions import Decisions
from durak_experiments.training.selfplay.learner import Learner

ILLEGAL = -1e9  # as a logit; unlike minus infinity, it can be multiplied by a probability of 0


class Network(nn.Module):
    """From `Trainer.network`; `copy.deepcopy` makes another.

    It is in training mode wherever gradients are on, and otherwise in evaluation mode.
    """

    def __init__(self, learner: Learner, layout: Layout) -> None:
        super().__init__()
        self._learner, self._layout = learner.train(), layout

    def logits(self, decisions: Decisions) -> Tensor:
        """(decisions, actions), with -1e9 for the illegal ones. They can serve as Q-values too."""
        module = self._learner.network
        inputs = contract.inputs_of(self._observed(decisions), contract.device_of(module))
        illegal = ~inputs["action_mask"]
        return contract.ask(module, inputs)["logits"].masked_fill(illegal, ILLEGAL)

    def values(self, decisions: Decisions) -> Tensor:
        """(decisions,): the mover's value. A critic gives it from the `state`, with all hands."""
        if self._learner.values_every_seat and "state" not in decisions.columns:
            raise TrainingError("the critic needs the column state, which these decisions lack")
        return self._learner.values([self._observed(decisions)])[:, 0]

    def _observed(self, decisions: Decisions) -> Observed:
        if self._learner.training != torch.is_grad_enabled():
            self._learner.train(torch.is_grad_enabled())
        arrays = (decisions.columns.get(name) for name in Observed._fields[3:])
        return Observed(self._layout, decisions.observation, decisions.action_mask, *arrays).take(
            slice(None)
        )


def epsilon_greedy(logits: Tensor, epsilon: float) -> Tensor:
    """From `Network.logits` to probabilities: the best action, or with chance `epsilon` any."""
    legal = (logits > ILLEGAL).float()
    chances = legal * (epsilon / legal.sum(1, keepdim=True))
    chances[torch.arange(len(logits)), logits.argmax(1)] += 1 - epsilon
    return chances
