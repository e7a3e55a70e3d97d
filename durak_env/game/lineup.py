"""`Lineup`: agents seated at many games, making their moves. It is the one loop that does so."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from durak_env.engine import seating
from durak_env.engine.compiled_agents import CompiledLineup, play_compiled
from durak_env.engine.randomness import as_key
from durak_env.engine.seating import CALLER
from durak_env.errors import AgentError
from durak_env.game.actions import Indices
from durak_env.game.array import GameArray
from durak_env.game.players import AgentLike, Player, as_agent, as_player
from durak_env.game.rules import Rules
from durak_env.game.views import ViewBatch
from durak_env.pickling import pickled
from durak_env.secrecy import hashed_seeds, is_users


@pickled
class _LoadFirst:
    """Unpickles by loading a user's bot, so that the classes of its file can be found again."""

    def __init__(self, name: str, rules: Rules) -> None:
        self._arguments = name, rules

    def __reduce__(self) -> tuple[Any, ...]:
        return as_agent, self._arguments


@pickled
class Lineup:
    """Who sits where in each game, and how far each has got in its random stream.

    `at_once` is the most games that will be in progress together.
    """

    _users: Sequence[int] = ()  # the agents that get hashed seeds: none in a pickle of release 0.2

    def __init__(
        self, games: GameArray, agents: Sequence[AgentLike | Player], at_once: int
    ) -> None:
        self._games, self._given = games, list(agents)
        self._players = [as_player(agent, games.rules) for agent in agents]
        self._users = [k for k, player in enumerate(self._players) if is_users(player.agent)]
        self.is_batched = all(player.batched for player in self._players)
        shape = games.size, games.rules.players
        self._seated = np.full(shape, CALLER)
        self._seeds, self._decisions = np.zeros((2, *shape), np.int64)
        # An agent that acts one view at a time may keep state, so it cannot be in two seats.
        self._in_seat: dict[tuple[int, int], tuple[int, Player]] = {}
        self._spare: list[list[Player]] = [[] for _ in agents]
        seats = at_once * (games.rules.players - 1)
        for k, player in enumerate(self._players):
            if not player.batched and player.offers("close") and seats > Player.max_open:
                raise AgentError(
                    f"each of {seats} seats would open its own {type(player.agent).__name__}, "
                    f"and at most {Player.max_open} may be open; play fewer games at once"
                )
            # The caller's own object plays only in a lone game: in many, it would be one of a crowd
            # of copies, and the one that another environment might also hold.
            is_lent = player.agent is agents[k] or player is agents[k]
            repeated = any(player.agent is other.agent for other in self._players[:k])
            if not (is_lent and (at_once > 1 or repeated)):
                self._spare[k].append(player)

    def seat(self, which: Indices, seated: Indices, seeds: Indices) -> None:
        """Start these games with `seated[k, seat]`, an index of the agents or CALLER."""
        self._seated[which], self._seeds[which], self._decisions[which] = seated, seeds, 0
        self._bring_players(which)

    def seat_learner(self, which: Indices, seed: int, episodes: Indices, seats: Indices) -> None:
        """Start these games with the caller at `seats[i]`, which is filled in if it is NOBODY."""
        arrays = self._seated, self._seeds, self._decisions
        seating.seat_learner(as_key(seed), which, episodes, seats, len(self._players), *arrays)
        if self._users:
            games = zip(which.tolist(), episodes[which].tolist(), strict=True)
            hashed = hashed_seeds(seed, games, self._games.rules.players)
            is_hidden = np.isin(self._seated[which], self._users)
            self._seeds[which] = np.where(is_hidden, hashed, self._seeds[which])
        self._bring_players(which)

    def _bring_players(self, which: Indices) -> None:
        """Give each seat of an agent that acts one view at a time its own copy."""
        for i in () if self.is_batched else which.tolist():
            self.vacate(i)
            for seat, index in enumerate(self._seated[i].tolist()):
                if index != CALLER and not self._players[index].batched:
                    spare = self._spare[index]
                    player = spare.pop() if spare else self._players[index].another()
                    self._in_seat[i, seat] = index, player
                    player.reset(int(self._seeds[i, seat]))

    def vacate(self, i: int) -> None:
        """Free the agents of game i for other games."""
        for seat in range(self._games.rules.players):
            if (i, seat) in self._in_seat:
                index, player = self._in_seat.pop((i, seat))
                self._spare[index].append(player)

    def play_on(self, which: Indices) -> None:
        """Let the agents move until each of these games is over or at the caller's seat."""
        games = self._games
        while True:
            if len(self._addresses):
                arrays = games.states, games.logs, games.lengths, games.skip_forced
                play_compiled(arrays, which, self.compiled())
            found = np.empty((3, len(which)), np.int64)
            count = seating.next_decisions(
                games.states, which, self._seated, self._seeds, self._decisions, found
            )
            if not count:
                return
            which, movers, keys = found[0, :count], found[1, :count], found[2, :count]
            if count == 1 or len(self._players) == 1:
                self._move(self._players[movers[0]], which, keys)
                continue
            for index, player in enumerate(self._players):
                if (theirs := movers == index).any():
                    self._move(player, which[theirs], keys[theirs])

    def compiled(self) -> CompiledLineup:
        """For a kernel that plays compiled agents itself."""
        return self._addresses, self._seated, self._seeds, self._decisions

    @functools.cached_property
    def _addresses(self) -> Indices:
        """Of each agent's `act_compiled`, or 0. It is empty if none has one."""
        addresses = np.array([player._address() for player in self._players], np.int64)
        return addresses if addresses.any() else addresses[:0]

    def _move(self, player: Player, which: Indices, keys: Indices) -> None:
        games = self._games
        if player.batched:
            games.play(which, ask_batch(player, games, which, keys))
            return
        moves = [
            self._in_seat[i, seat][1].act(games.view(i, seat))
            for i, seat in zip(which.tolist(), games.to_play(which).tolist(), strict=True)
        ]
        games.play(which, np.array([games.rules.action(move) for move in moves]))

    def close(self) -> None:
        """Close the agents that were loaded here by name. The caller's objects are its own."""
        idle = [(index, player) for index, spare in enumerate(self._spare) for player in spare]
        for index, player in [*idle, *self._in_seat.values()]:
            if player is not self._given[index]:
                player.close()

    def __getstate__(self) -> tuple[list[_LoadFirst], dict[str, Any]]:
        files = [name for name in self._given if isinstance(name, str) and ".py:" in name.lower()]
        kept = {name: value for name, value in vars(self).items() if name != "_addresses"}
        return [_LoadFirst(name, self._games.rules) for name in files], kept

    def __setstate__(self, stored: tuple[Any, dict[str, Any]]) -> None:
        vars(self).update(stored[1])


def ask_batch(player: Player, games: GameArray, which: Indices, keys: Indices) -> Indices:
    history = getattr(player.agent, "needs_history", True)
    return player.act_batch(ViewBatch(games, which, keys, history))
