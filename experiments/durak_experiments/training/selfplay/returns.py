"""Lambda-returns in which each seat has its own trajectory."""

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_env.core import MAX_PLAYERS


def seat_returns(
    values: Floats,
    movers: Indices,
    rewards: Floats,
    ended: NDArray[np.bool_],
    players: Indices,
    gamma: float,
    gae_lambda: float,
) -> Floats:
    """(steps, games, seats): the target for each of `values`, seats counted from the mover.

    `values` and `movers` have one step more than the rest; `rewards` are by absolute seat. A
    seat's return is discounted, and blended with the critic's estimate, only at that seat's own
    decisions: other players' moves are part of one transition.
    """
    seats, games = np.arange(MAX_PLAYERS), np.arange(len(players))
    from_mover = (seats - movers[..., None]) % players[:, None]
    absolute = (seats + movers[..., None]) % players[:, None]

    returns = np.empty_like(rewards)
    later = np.take_along_axis(values[-1], from_mover[-1], axis=1)
    for step in reversed(range(len(rewards))):
        next_mover = games, movers[step + 1]
        blend = gae_lambda * later[next_mover] + (1 - gae_lambda) * values[step + 1, :, 0]
        later[next_mover] = gamma * blend
        returns[step] = rewards[step] + later * ~ended[step, :, None]
        later = returns[step].copy()
    return np.take_along_axis(returns, absolute[:-1], axis=2)


def last_own_estimates(
    values: Floats, movers: Indices, ended: NDArray[np.bool_], players: Indices
) -> Floats:
    """(games, seats), counted from the last mover: what each seat expected when it last decided.

    Where only the mover has `values`, these stand in for a critic's at the end of a rollout.
    """
    games = np.arange(len(players))
    latest = np.zeros((len(players), MAX_PLAYERS), np.float32)
    for step in range(len(values)):
        if step:
            latest[ended[step - 1]] = 0
        latest[games, movers[step]] = values[step]
    absolute = (np.arange(MAX_PLAYERS) + movers[-1, :, None]) % players[:, None]
    return np.take_along_axis(latest, absolute, axis=1)
