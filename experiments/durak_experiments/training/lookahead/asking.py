"""A network of the contract, asked about the rows of `state()`."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from durak_agents.networks import contract
from durak_agents.networks.inputs.encoder import Floats
from durak_agents.networks.observed import Observed
from durak_env import Layout, Positions

Bytes = NDArray[np.int8]


def observed(layout: Layout, state: Bytes, action_mask: Bytes) -> Observed:
    """A state begins with what the mover sees."""
    return Observed(layout, state[:, : layout.size], action_mask, state=state)


def policy(network: Any, seen: Observed) -> dict[str, Tensor]:
    return contract.ask(network, contract.inputs_of(seen, contract.device_of(network)))


def critic(network: Any, seen: Observed) -> Tensor:
    """(decisions, players), clockwise from the mover."""
    device = contract.device_of(network)
    hidden = contract.hidden_of(seen.layout.rules, seen.state, device)
    return contract.ask_critic(network, contract.inputs_of(seen, device), hidden)


@torch.no_grad()
def values(network: Any, layout: Layout, positions: Positions) -> Floats:
    """(positions, players), by absolute seat: the rewards, or else the critic's estimates."""
    found, going, players = positions.rewards, ~positions.is_over, layout.rules.players
    if going.any():
        seen = observed(layout, positions.state()[going], positions.action_mask()[going])
        steps = (np.arange(players) - positions.to_play[going, None]) % players
        found[going] = np.take_along_axis(critic(network, seen).cpu().numpy(), steps, axis=1)
    return found
