"""`Heads`: what any network says at one table, and the loss of its belief."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from durak_agents.networks.modules.contract import Inputs
from durak_agents.networks.observed import Observed, state_layout
from durak_env import Rules, TrainingError

ILLEGAL = -1e9  # as a logit; unlike minus infinity, it can be multiplied by a probability of 0


class Heads:
    """The outputs of the contract, each computed when it is first read, from one encoding.

    Seats count clockwise from the mover. A head that the network lacks is None.
    """

    observed: Observed

    @cached_property
    def logits(self) -> Tensor:
        """With `ILLEGAL` for the illegal actions."""
        raise NotImplementedError

    @cached_property
    def belief(self) -> Tensor | None:
        return None

    @cached_property
    def value(self) -> Tensor | None:
        return None

    @cached_property
    def values(self) -> Tensor | None:
        """The critic's."""
        return None

    @property
    def state(self) -> NDArray[np.int8]:
        return state_of(self.observed)


def state_of(observed: Observed) -> NDArray[np.int8]:
    if observed.state is None:
        raise TrainingError("the critic needs the column state, which these decisions lack")
    return observed.state


def observed_in(inputs: Inputs, hidden: Any = None) -> Observed:
    """The contract's tensors as the engine's arrays, for a built-in network inside a user's."""

    def array(tensor: Tensor, kind: torch.dtype = torch.int8) -> Any:
        return np.ascontiguousarray(tensor.detach().to(kind).cpu().numpy())

    seen = array(inputs["observation"], torch.float32 if "features" in inputs else torch.int8)
    state = None if hidden is None else array(hidden["state"])
    tokens = array(inputs["tokens"]) if "tokens" in inputs else None
    return Observed(inputs.layout, seen, array(inputs["action_mask"]), tokens, state=state)


def scattered(logits: Tensor, rows: Any, actions: Any, shape: tuple[int, ...]) -> Tensor:
    """The logits of a list of legal moves, as (decisions, actions)."""
    places = torch.as_tensor(rows * shape[1] + actions, device=logits.device)
    return logits.new_full((shape[0] * shape[1],), ILLEGAL).scatter_(0, places, logits).view(shape)


def unseen_cards(rules: Rules, state: Any) -> NDArray[np.bool_]:
    """(decisions, players, deck): where the cards are that the seat to play cannot place, with the
    other seats in turn and then the talon. If all are in one place, it can.
    """
    layout = state_layout(rules)
    in_hands = state[:, layout["other_hands"]] > state[:, layout["known"]]
    in_talon = (state[:, layout["talon_order"]] > 0) > state[:, layout["trump_card"]]
    unseen = np.hstack([in_hands, in_talon]).reshape(len(state), rules.players, -1)
    unseen[unseen.any(axis=2).sum(axis=1) < 2] = False
    return unseen


def cross_entropy(belief: Tensor, rules: Rules, state: Any) -> tuple[Tensor, int]:
    """That of `belief`, summed over the unseen cards; and how many those are."""
    places = torch.from_numpy(np.flatnonzero(unseen_cards(rules, state))).to(belief.device)
    logs = belief.transpose(1, 2)[:, 1:].log_softmax(1)
    return -logs.ravel().gather(0, places).sum(), len(places)
