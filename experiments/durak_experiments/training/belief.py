"""The loss of a network's `belief`."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from durak_agents.networks.observed import Observed, state_layout


def unseen_cards(observed: Observed) -> NDArray[np.bool_]:
    """(decisions, players, deck): where the cards are that the seat to play cannot place, with the
    other seats in turn and then the talon. If all are in one place, it can.
    """
    assert observed.state is not None
    layout, state = state_layout(observed.layout.rules), observed.state
    in_hands = state[:, layout["other_hands"]] > state[:, layout["known"]]
    in_talon = (state[:, layout["talon_order"]] > 0) > state[:, layout["trump_card"]]
    unseen = np.hstack([in_hands, in_talon]).reshape(len(state), layout.rules.players, -1)
    unseen[unseen.any(axis=2).sum(axis=1) < 2] = False
    return unseen


def surprise(belief: Tensor, observed: Observed) -> tuple[Tensor, int]:
    """The cross-entropy of `belief`, summed over the unseen cards; and how many those are."""
    places = torch.from_numpy(np.flatnonzero(unseen_cards(observed))).to(belief.device)
    logs = belief.transpose(1, 2)[:, 1:].log_softmax(1)
    return -logs.ravel().gather(0, places).sum(), len(places)
