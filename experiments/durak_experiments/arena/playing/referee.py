"""`Referee`: loads the agents once, and plays chunks of games between them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

import durak_agents
from durak_env import AgentError, Game, ModelError, Player, Positions, Rules
from durak_experiments.arena.playing.contestant import Clock, Contestant, EntrantError
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.hosted import HostedAgent
from durak_experiments.arena.playing.luck import Luck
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


class Referee:
    def __init__(self, terms: Terms) -> None:
        self._terms, self._clock = terms, Clock(terms.entrants)
        self._agents: dict[tuple[int, int], Any] = {}  # by entrant and copy
        self._contestants: dict[tuple[int, int, Rules, bool], Contestant] = {}
        self._judges: dict[Table, Luck] = {}

    def admit(self, table: Table) -> bool:
        """Raise if a member cannot play at `table`; return whether all can play in batches."""
        admitted = [self._contestant(entrant, 0, table.rules, True) for entrant in table.seated]
        if self._terms.critic is not None and table not in self._judges:
            self._judges[table] = self._judge(table, self._terms.entrants[self._terms.critic])
        return all(contestant.batched for contestant in admitted)

    def _judge(self, table: Table, critic: Entrant) -> Luck:
        # Users' bots are asked about their own games only, and a search would take too long.
        ours = (k for k in table.seated if self._terms.entrants[k].is_ours)
        players = {k: Player(self._agent(k, 0, table.rules), table.rules) for k in ours}
        try:
            luck = Luck(critic, {k: player for k, player in players.items() if player.batched})
            luck.check(Positions.deal(table.rules, 2, 0))
        except ModelError as error:
            raise ModelError(f"the critic {critic.name}: {error}") from None
        return luck

    def _contestant(self, entrant: int, copy: int, rules: Rules, batched: bool) -> Contestant:
        if (key := (entrant, copy, rules, batched)) not in self._contestants:
            try:
                agent = self._agent(entrant, copy, rules)
                self._contestants[key] = Contestant(agent, rules, batched, entrant, self._clock)
            except ModelError as error:
                name = self._terms.entrants[entrant].name
                raise ModelError(error if name in str(error) else f"{name}: {error}") from None
        return self._contestants[key]

    def _agent(self, index: int, copy: int, rules: Rules) -> Any:
        if (index, copy) not in self._agents:
            entrant, time_limit = self._terms.entrants[index], self._terms.time_limit
            if time_limit and entrant.kind == "program":
                agent: Any = durak_agents.load(entrant.id, time_limit=time_limit)
            elif time_limit and entrant.kind == "python":
                agent = HostedAgent(entrant, time_limit)
            elif any(entrant.given is seated for seated in self._agents.values()):
                agent = Player(entrant.given, rules).another().agent
            else:
                agent = Player(entrant.given, rules).agent
            self._agents[index, copy] = agent
        return self._agents[index, copy]

    def close(self) -> None:
        """End the agents' processes."""
        for (index, _), agent in self._agents.items():
            if isinstance(agent, HostedAgent) or self._terms.entrants[index].kind == "program":
                agent.close()

    def play(self, chunk: Chunk) -> Played:
        if self.admit(chunk.table):
            try:
                return self._play_together(chunk)
            except EntrantError as error:
                self._require_forfeit(error, "in act_batch")
                # A batch does not say which game failed. One game at a time, only that is lost.
        return self._play_in_turn(chunk)

    def _require_forfeit(self, error: EntrantError, where: str) -> None:
        """Only a user's bot may. If our own code fails, a forfeit would flatter its opponents."""
        entrant = self._terms.entrants[error.entrant]
        if not self._terms.forfeits or entrant.is_ours:
            raise AgentError(f"{where}, {entrant.name} {error}") from error.__cause__

    def _set_up(self, chunk: Chunk) -> tuple[Positions, Any]:
        """The chunk's games before their first moves, and the seed of each seat."""
        table, terms, numbers = chunk.table, self._terms, chunk.numbers()
        self._clock.start()
        games = Positions.deal(
            table.rules,
            numbers // table.sides,
            table.seed,
            purpose=terms.purpose,
            starts=terms.starts,
        )
        return games, Player.seeds(table.seed, numbers, table.rules.players)

    def _play_together(self, chunk: Chunk) -> Played:
        table, (games, seeds) = chunk.table, self._set_up(chunk)
        leaders = games.to_play
        present, places = np.unique(table.seated, return_inverse=True)
        players = [self._contestant(k, 0, table.rules, True) for k in present.tolist()]
        games.play_out(players, seeds, seating=places[chunk.seating()])
        duraks = np.where(games.truncated, TRUNCATED, games.durak)
        return self._played(chunk, duraks, leaders, [], map(games.game, range(len(games))))

    def _play_in_turn(self, chunk: Chunk) -> Played:
        table, (deals, seeds), seating = chunk.table, self._set_up(chunk), chunk.seating()
        # An agent that acts one view at a time may keep state, so each seat has its own.
        players = [
            self._contestant(k, table.seated[:place].count(k), table.rules, False)
            for place, k in enumerate(table.seated)
        ]
        games, forfeits = [], []
        for i, number in enumerate(chunk.numbers().tolist()):
            position = deals[i]
            try:
                position.play_out(players, seeds[i : i + 1], seating=seating[i : i + 1])
                game = position.game(0)
            except EntrantError as error:
                game, deal = position.game(0), number // table.sides
                where = f"in deal {deal}, seat {game.to_play}, move {game.moves_made + 1}"
                self._require_forfeit(error, where)
                forfeits.append(Forfeit(number, error.entrant, error.cause, str(error)))
                game.forfeit()
            games.append(game)
        duraks = [TRUNCATED if g.truncated else DRAW if g.durak is None else g.durak for g in games]
        return self._played(chunk, np.array(duraks), deals.to_play, forfeits, games)

    def _played(
        self,
        chunk: Chunk,
        duraks: Any,
        leaders: Any,
        forfeits: list[Forfeit],
        games: Iterable[Game],
    ) -> Played:
        sides, luck = chunk.table.sides, None
        if self._terms.critic is not None:
            games = list(games)
            luck = self._judges[chunk.table].of(chunk, games)
        lost = np.where(duraks < 0, duraks, duraks % sides).astype(np.int8)
        lines = self._lines(chunk, games, forfeits) if self._terms.recording else []
        led = (leaders % sides).astype(np.int8)
        return Played(chunk, lost, led, forfeits, self._clock.totals(), lines, luck)

    def _lines(self, chunk: Chunk, games: Iterable[Game], forfeits: list[Forfeit]) -> list[str]:
        table = chunk.table
        names = [self._terms.entrants[entrant].recorded_name for entrant in table.seated]
        causes = {forfeit.game: {"forfeit": forfeit.cause} for forfeit in forfeits}
        run = {"purpose": self._terms.purpose, "seed": table.seed}
        return [
            Record(
                game,
                [names[place] for place in places],
                run | {"deal": number // table.sides} | causes.get(number, {}),
            ).to_line()
            for game, number, places in zip(
                games, chunk.numbers().tolist(), chunk.seating().tolist(), strict=True
            )
        ]
