"""Playing a range of deals, each from every seat."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from durak_agents.loading.code import describe_failure
from durak_env import AgentError, DurakError, Game, Rules
from durak_env.batch.lineup import Lineup, seeds_for
from durak_env.batch.players import Agent, AgentLike, another, as_agent, ask
from durak_env.batch.tables import Tables
from durak_env.engine.state import NOBODY

WIN, LOSS, DRAW, TRUNCATED = range(4)


@dataclass(frozen=True)
class Match:
    """One `agent` against copies of `opponent`. Game `deal * players + s` has it in seat s."""

    agent: AgentLike
    opponent: AgentLike
    rules: Rules
    seed: int
    purpose: str


class Referee:
    """Holds the agents of a match, loaded once, and plays its games."""

    def __init__(self, match: Match) -> None:
        self._match = match
        self.agents = [as_agent(given, match.rules) for given in (match.agent, match.opponent)]
        self.batched = all(hasattr(agent, "act_batch") for agent in self.agents)
        if not self.batched:
            if self.agents[1] is self.agents[0]:
                self.agents[1] = another(match.opponent, match.rules)
            others = range(match.rules.players - 2)
            self.agents += [another(match.opponent, match.rules) for _ in others]

    def play(self, deals: range) -> NDArray[np.int8]:
        """(deals, seats): WIN, LOSS, DRAW or TRUNCATED for the agent in that seat."""
        players = self._match.rules.players
        numbers = np.arange(deals.start * players, deals.stop * players)
        duraks, truncated = (self._play_together if self.batched else self._play_in_turn)(numbers)
        outcomes = np.select(
            [truncated, duraks == NOBODY, duraks == numbers % players], [TRUNCATED, DRAW, LOSS], WIN
        )
        return outcomes.astype(np.int8).reshape(-1, players)

    def _play_together(self, numbers: NDArray[np.int64]) -> tuple[NDArray, NDArray]:
        match, players = self._match, self._match.rules.players
        games = Tables(
            match.rules, len(numbers), match.seed, purpose=match.purpose, skip_forced=True
        )
        games.slots[:] = numbers // players
        games.deal(games.all)
        lineup = Lineup(games, self.agents)
        is_opponent = np.arange(players) != (numbers % players)[:, None]
        lineup.seat(games.all, is_opponent.astype(np.int64), numbers)
        lineup.play_on(games.all)
        return games.states["durak"], games.truncated()

    def _play_in_turn(self, numbers: NDArray[np.int64]) -> tuple[NDArray, NDArray]:
        match, players = self._match, self._match.rules.players
        seeds = seeds_for(match.seed, numbers, np.zeros_like(numbers), players)
        duraks, truncated = np.empty_like(numbers), np.empty(len(numbers), bool)
        for k, number in enumerate(numbers.tolist()):
            deal, seat = divmod(number, players)
            game = Game(match.rules, match.seed, slot=deal, purpose=match.purpose)
            seated = [self.agents[(other - seat) % players] for other in range(players)]
            try:
                play_game(game, seated, seeds[k].tolist())
            except DurakError:
                raise
            except Exception as cause:
                failure = describe_failure(cause)
                raise AgentError(f"an agent failed in game {number}: {failure}") from cause
            duraks[k], truncated[k] = NOBODY if game.durak is None else game.durak, game.truncated
        return duraks, truncated


def play_game(game: Game, seated: list[Agent], seeds: list[int]) -> None:
    """Play `game` to its end. Agents are reset first, and are not asked for forced moves."""
    for agent, seed in zip(seated, seeds, strict=True):
        if hasattr(agent, "reset"):
            agent.reset(seed)
    while (seat := game.to_play) is not None:
        moves = game.legal_moves()
        game.play(game.rules.move(ask(seated[seat], game.view(seat))) if moves[1:] else moves[0])
