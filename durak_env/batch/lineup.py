"""`Lineup`: agents seated at `Tables`, making their moves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from durak_env.batch.players import Agent, AgentLike, another, as_agent, ask
from durak_env.batch.tables import Indices, Tables
from durak_env.batch.views import ViewBatch
from durak_env.engine import seating
from durak_env.engine.randomness import as_key
from durak_env.engine.seating import CALLER
from durak_env.errors import AgentError, IllegalMoveError
from durak_env.game.rules import Rules

MAX_OPEN_AGENTS = 64  # of those that hold something to `close`, such as a process


def seeds_for(seed: int, numbers: Indices, episodes: Indices, players: int) -> Indices:
    """(games, seats): what each agent is `reset` with, in the games with these `numbers`."""
    seeds = np.empty((len(numbers), players), np.int64)
    seating.agent_seeds(as_key(seed), numbers, episodes, seeds)
    return seeds


class _LoadFirst:
    """Unpickles by loading a user's bot, so that the classes of its file can be found again."""

    def __init__(self, name: str, rules: Rules) -> None:
        self._arguments = name, rules

    def __reduce__(self) -> tuple[Any, ...]:
        return as_agent, self._arguments


class Lineup:
    """Who sits where in each game, and how far each has got in its random stream."""

    def __init__(self, tables: Tables, agents: Sequence[AgentLike]) -> None:
        self._tables = tables
        self._given = list(agents)
        self._agents = [as_agent(agent, tables.rules) for agent in agents]
        shape = tables.size, tables.rules.players
        self._seated = np.full(shape, CALLER)
        self._seeds = np.zeros(shape, np.int64)
        self._decisions = np.zeros(shape, np.int64)
        # An agent that acts one view at a time may keep state, so it cannot be in two seats.
        self._unbatched = [not hasattr(agent, "act_batch") for agent in self._agents]
        seats = tables.size * (tables.rules.players - 1)
        for agent, unbatched in zip(self._agents, self._unbatched, strict=True):
            if unbatched and hasattr(agent, "close") and seats > MAX_OPEN_AGENTS:
                raise AgentError(
                    f"each of {seats} seats would open its own {type(agent).__name__}, and at "
                    f"most {MAX_OPEN_AGENTS} may be open; play fewer games at once"
                )
        self._in_seat: dict[tuple[int, int], tuple[int, Agent]] = {}
        self._spare: list[list[Agent]] = [[] for _ in agents]
        for k, agent in enumerate(self._agents):
            # The caller's own object plays only in a lone game: in many, it would be one of a crowd
            # of copies, and the one that another environment might also hold.
            is_lent = agent is self._given[k]
            repeated = any(agent is other for other in self._agents[:k])
            if not (is_lent and (tables.size > 1 or repeated)):
                self._spare[k].append(agent)

    def seat(self, which: Indices, seated: Indices, numbers: Indices) -> None:
        """Start these games with `seated[k, seat]`, an index of the agents or CALLER.

        The agents' seeds follow from the run's seed, the games' `numbers` and episodes.
        """
        games = self._tables
        self._seated[which] = seated
        self._decisions[which] = 0
        self._seeds[which] = seeds_for(
            games.seed, numbers, games.episodes[which], games.rules.players
        )
        if any(self._unbatched):
            for i in which.tolist():
                self._seat_instances(i)

    def _seat_instances(self, i: int) -> None:
        for seat in range(self._tables.rules.players):
            if (i, seat) in self._in_seat:
                index, agent = self._in_seat.pop((i, seat))
                self._spare[index].append(agent)
        for seat, index in enumerate(self._seated[i].tolist()):
            if index != CALLER and self._unbatched[index]:
                spare = self._spare[index]
                agent = spare.pop() if spare else another(self._given[index], self._tables.rules)
                self._in_seat[i, seat] = index, agent
                if hasattr(agent, "reset"):
                    agent.reset(int(self._seeds[i, seat]))

    def play_on(self, which: Indices) -> None:
        """Let the agents move until each of these games is over or at the caller's seat."""
        games = self._tables
        while True:
            found = np.empty((3, len(which)), np.int64)
            count = seating.next_decisions(
                games.states, which, self._seated, self._seeds, self._decisions, found
            )
            if not count:
                return
            which, movers, keys = found[:, :count]
            for index, agent in enumerate(self._agents):
                theirs = movers == index
                if theirs.any():
                    at = which[theirs]
                    if self._unbatched[index]:
                        games.play(at, self._ask_each(at))
                    else:
                        games.play(at, self._ask_batch(agent, at, keys[theirs]))

    def _ask_each(self, which: Indices) -> Indices:
        seats = self._tables.to_play(which).tolist()
        return np.array(
            [
                ask(self._in_seat[i, seat][1], self._tables.game(i).view(seat))
                for i, seat in zip(which.tolist(), seats, strict=True)
            ]
        )

    def _ask_batch(self, agent: Any, which: Indices, keys: Indices) -> Indices:
        games = self._tables
        chosen = agent.act_batch(ViewBatch(games.rules, games.states, which, keys))
        try:
            actions = games.as_actions(chosen, which)
            games.check_legal(which, actions)
        except IllegalMoveError as error:
            raise AgentError(f"{type(agent).__name__}.act_batch: {error}") from None
        return actions

    def close(self) -> None:
        """Close the agents that were loaded here by name. The caller's objects are its own."""
        idle = [(index, agent) for index, agents in enumerate(self._spare) for agent in agents]
        for index, agent in [*idle, *self._in_seat.values()]:
            if self._given[index] is not self._agents[index] and hasattr(agent, "close"):
                agent.close()

    def __getstate__(self) -> tuple[list[_LoadFirst], dict[str, Any]]:
        files = [name for name in self._given if isinstance(name, str) and ".py:" in name.lower()]
        return [_LoadFirst(name, self._tables.rules) for name in files], vars(self)

    def __setstate__(self, stored: tuple[Any, dict[str, Any]]) -> None:
        vars(self).update(stored[1])
