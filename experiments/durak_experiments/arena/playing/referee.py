"""`Referee`: loads the agents once, and plays chunks of games between them."""

from typing import Any

import numpy as np

import durak_agents
from durak_agents.external.conversation import BotError
from durak_agents.loading.code import describe_failure
from durak_env import AgentError, DurakError, Game, ModelError, Rules
from durak_env.batch.lineup import Lineup, seeds_for
from durak_env.batch.players import another, as_agent
from durak_env.batch.tables import Tables
from durak_experiments.arena.playing.clock import Clock, Clocked
from durak_experiments.arena.playing.hosted import HostedAgent
from durak_experiments.arena.playing.schedule import (
    DRAW,
    TRUNCATED,
    Chunk,
    Forfeit,
    Played,
    Table,
    Terms,
)
from durak_experiments.records import Record

_MAX_MESSAGE = 500


class Referee:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._agents: dict[tuple[int, int], Any] = {}  # by entrant and copy
        self._admitted: set[tuple[int, Rules]] = set()

    def admit(self, table: Table) -> bool:
        """Raise if a member cannot play at `table`; return whether all can play in batches."""
        for entrant in table.members:
            if (entrant, table.rules) not in self._admitted:
                try:
                    as_agent(self._agent(entrant, 0, table.rules), table.rules)
                except ModelError as error:
                    name = self._terms.entrants[entrant].name
                    raise ModelError(error if name in str(error) else f"{name}: {error}") from None
                self._admitted.add((entrant, table.rules))
        return all(hasattr(self._agents[entrant, 0], "act_batch") for entrant in table.members)

    def _agent(self, index: int, copy: int, rules: Rules) -> Any:
        if (index, copy) not in self._agents:
            entrant, time_limit = self._terms.entrants[index], self._terms.time_limit
            if time_limit and entrant.kind == "program":
                agent: Any = durak_agents.load(entrant.id, time_limit=time_limit)
            elif time_limit and entrant.kind == "python":
                agent = HostedAgent(entrant, time_limit)
            elif any(entrant.given is seated for seated in self._agents.values()):
                agent = another(entrant.given, rules)
            else:
                agent = as_agent(entrant.given, rules)
            self._agents[index, copy] = agent
        return self._agents[index, copy]

    def close(self) -> None:
        """End the agents' processes."""
        for (index, _), agent in self._agents.items():
            if isinstance(agent, HostedAgent) or self._terms.entrants[index].kind == "program":
                agent.close()

    def play(self, chunk: Chunk) -> Played:
        if self.admit(chunk.table):
            clock = Clock(self._terms.entrants)
            try:
                return self._play_together(chunk, clock)
            except (Exception, SystemExit) as error:
                if clock.last is None:
                    raise
                if not self._may_forfeit(clock.last):
                    _, refused, why = str(error).partition(f"{Clocked.__name__}.act_batch: ")
                    failure = f"made an illegal move: {why}" if refused else _as_failure(error)
                    name = self._terms.entrants[clock.last].name
                    raise AgentError(f"in act_batch, {name} {failure}") from error
                # A batch does not say which game failed. One game at a time, only that is lost.
        return self._play_in_turn(chunk, Clock(self._terms.entrants))

    def _may_forfeit(self, entrant: int) -> bool:
        """Only a user's bot may. If our own code fails, a forfeit would flatter its opponents."""
        return self._terms.forfeits and not self._terms.entrants[entrant].is_ours

    def _play_together(self, chunk: Chunk, clock: Clock) -> Played:
        table, numbers = chunk.table, chunk.numbers()
        games = Tables(
            table.rules, len(numbers), table.seed, purpose=self._terms.purpose, skip_forced=False
        )
        # Dealt twice, since on a tiny deck forced moves can take the lead from its first holder.
        games.slots[:] = numbers // table.rules.players
        games.deal(games.all)
        leaders = games.states["attacker"].copy()
        games.skip_forced = True
        games.reseed(table.seed)
        games.deal(games.all)

        present, seated = np.unique(chunk.entrants(), return_inverse=True)
        agents: Any = [Clocked(self._agents[k, 0], k, clock) for k in present.tolist()]
        lineup = Lineup(games, agents)
        lineup.seat(games.all, seated.reshape(len(numbers), -1), numbers)
        lineup.play_on(games.all)
        clock.last = None
        duraks = np.where(games.truncated(), TRUNCATED, games.states["durak"]).astype(np.int8)
        records = self._lines(chunk, map(games.game, range(len(numbers))), [])
        return Played(chunk, duraks, leaders, [], clock.totals(), records)

    def _play_in_turn(self, chunk: Chunk, clock: Clock) -> Played:
        table, numbers, players = chunk.table, chunk.numbers(), chunk.table.rules.players
        # An agent that acts one view at a time may keep state, so each seat has its own.
        agents = [
            Clocked(self._agent(k, table.members[:place].count(k), table.rules), k, clock)
            for place, k in enumerate(table.members)
        ]
        seeds = seeds_for(table.seed, numbers, np.zeros_like(numbers), players).tolist()
        games, leaders, forfeits = [], [], []
        for number, places, seats_seeds in zip(
            numbers.tolist(), chunk.seating().tolist(), seeds, strict=True
        ):
            deal = number // players
            game = Game(table.rules, table.seed, slot=deal, purpose=self._terms.purpose)
            games.append(game)
            leaders.append(game.attacker)
            if failure := _play_game(game, [agents[place] for place in places], seats_seeds):
                entrant = table.members[places[game.to_play or 0]]
                message = " ".join(str(failure).split())[:_MAX_MESSAGE]
                if not self._may_forfeit(entrant):
                    raise AgentError(
                        f"in deal {deal}, seat {game.to_play}, move {len(game.history) + 1}, "
                        f"{self._terms.entrants[entrant].name} {message}"
                    ) from failure.__cause__
                forfeits.append(Forfeit(number, entrant, failure.cause, message))
                game.forfeit()
        duraks = [TRUNCATED if g.truncated else DRAW if g.durak is None else g.durak for g in games]
        ends = np.array([duraks, leaders], np.int8)
        records = self._lines(chunk, games, forfeits)
        return Played(chunk, ends[0], ends[1], forfeits, clock.totals(), records)

    def _lines(self, chunk: Chunk, games: Any, forfeits: list[Forfeit]) -> list[str]:
        if not self._terms.recording:
            return []
        names = [entrant.recorded_name for entrant in self._terms.entrants]
        causes = {forfeit.game: {"forfeit": forfeit.cause} for forfeit in forfeits}
        run = {"purpose": self._terms.purpose, "seed": chunk.table.seed}
        return [
            Record(
                game,
                [names[entrant] for entrant in seated],
                run | {"deal": number // len(seated)} | causes.get(number, {}),
            ).to_line()
            for game, number, seated in zip(
                games, chunk.numbers().tolist(), chunk.entrants().tolist(), strict=True
            )
        ]


def _play_game(game: Game, seated: list[Clocked], seeds: list[int]) -> BotError | None:
    """Play `game` until it ends, or the seat to play fails. Nobody is asked for a forced move."""
    unready: dict[int | None, BotError] = {}
    for k, (clocked, seed) in enumerate(zip(seated, seeds, strict=True)):
        try:
            if hasattr(clocked.agent, "reset"):
                clocked.agent.reset(seed)
        except (Exception, SystemExit) as error:
            unready[k] = _as_failure(error)  # Only the seat to play can forfeit.
    while (seat := game.to_play) is not None:
        if seat in unready:
            return unready[seat]
        moves = game.legal_moves()
        try:
            move = seated[seat].act(game.view(seat)) if moves[1:] else moves[0]
        except (Exception, SystemExit) as error:
            return _as_failure(error)
        try:
            game.play(move)
        except DurakError as error:
            return BotError(f"made an illegal move: {error}", "illegal")
    return None


def _as_failure(error: BaseException) -> BotError:
    if isinstance(error, BotError):
        return error
    cause = "exit" if isinstance(error, SystemExit) else "error"
    failure = BotError(f"raised {describe_failure(error)}", cause)
    failure.__cause__ = error
    return failure
