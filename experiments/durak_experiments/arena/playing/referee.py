"""`Referee`: loads the agents once, and plays chunks of games between them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from durak_env import AgentError, Game, ModelError, Player, Positions, Rules
from durak_experiments.arena.playing.contestant import Clock, EntrantError, model_use
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.hosted import HostedAgent
from durak_experiments.arena.playing.luck import Luck
from durak_experiments.arena.playing.roster import Roster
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
        self._roster = Roster(terms, self._clock)
        self._batched: dict[tuple[int, Rules], bool] = {}  # by entrant
        self._uses: dict[int, dict[Rules, dict[str, str]]] = {}
        self._judges: dict[Table, Luck] = {}

    def admit(self, table: Table) -> bool:
        """Raise if a member cannot play at `table`; return whether all can play in batches."""
        for k in table.seated:
            if (k, table.rules) not in self._batched:
                self._admit(k, table.rules)
        if self._terms.critic is not None and table not in self._judges:
            self._judges[table] = self._judge(table, self._terms.entrants[self._terms.critic])
        return all(self._batched[k, table.rules] for k in table.seated)

    def _admit(self, index: int, rules: Rules) -> None:
        player = self._roster.contestant(index, rules)
        agent, self._batched[index, rules] = player.agent, player.batched
        is_hosted = isinstance(agent, HostedAgent)
        use = agent.admitted[rules]["use"] if is_hosted else model_use(agent, rules)
        self._uses.setdefault(index, {})[rules] = use

    def about(self, index: int, rules: Rules | None = None) -> dict[str, Any]:
        """An entrant as a result lists it, with how its model played by `rules`, or by any."""
        uses = [use for by, use in self._uses.get(index, {}).items() if rules in (None, by)]
        return self._terms.entrants[index].to_dict() | {
            key: "; ".join(dict.fromkeys(use[key] for use in uses if key in use))
            for key in dict.fromkeys(key for use in uses for key in use)
        }

    def _judge(self, table: Table, critic: Entrant) -> Luck:
        # Users' bots are asked about their own games only, and a search would take too long.
        ours = (k for k in table.seated if self._terms.entrants[k].is_ours)
        players = {
            k: Player(self._roster.contestant(k, table.rules).agent, table.rules) for k in ours
        }
        try:
            luck = Luck(critic, {k: player for k, player in players.items() if player.batched})
            luck.check(Positions.deal(table.rules, 2, 0))
        except ModelError as error:
            raise ModelError(f"the critic {critic.name}: {error}") from None
        return luck

    def close(self) -> None:
        """End the agents' processes."""
        self._roster.close()

    def play(self, chunk: Chunk) -> Played:
        self._roster.keep_only(chunk.table.seated)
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
        return games, chunk.seeds(self._users(table) if terms.hides_seed else ())

    def _users(self, table: Table) -> list[int]:
        return [k for k in table.seated if not self._terms.entrants[k].is_ours]

    def _deals(self, chunk: Chunk, games: Positions) -> Sequence[Hashable]:
        """What tells each deal from the others. Starts recur, and several may share a deal."""
        if self._terms.starts is None or not self._users(chunk.table):
            return [(chunk.table.seed, deal) for deal in chunk.deals]
        openings = (games.game(i).rewound() for i in range(0, len(games), chunk.table.sides))
        return [(opening.hands, opening.talon) for opening in openings]

    def _play_together(self, chunk: Chunk) -> Played:
        table, (games, seeds) = chunk.table, self._set_up(chunk)
        leaders = games.to_play
        if self._users(table):
            games = Positions.of(self._by_separate_copies(chunk, games, seeds))
        else:
            present, places = np.unique(table.seated, return_inverse=True)
            players = [self._roster.contestant(k, table.rules) for k in present.tolist()]
            games.play_out(players, seeds, seating=places[chunk.seating()])
        duraks = np.where(games.truncated, TRUNCATED, games.durak)
        return self._played(chunk, duraks, leaders, [], map(games.game, range(len(games))))

    def _by_separate_copies(
        self, chunk: Chunk, games: Positions, seeds: Any
    ) -> Iterator[Positions]:
        """Play the `games` in batches, of which none shows a user's bot one deal twice."""
        table, sides, seating = chunk.table, chunk.table.sides, chunk.seating()
        for start, deals in _unrepeated(self._deals(chunk, games)):
            seated = [p for k in range(sides) for p in self._roster.seat(table, k, True, deals)]
            players = list(dict.fromkeys(seated))
            places = np.reshape([players.index(player) for player in seated], (sides, -1))
            rows = np.arange(start * sides, (start + len(deals)) * sides)
            part = games[rows]
            part.play_out(
                players, seeds[rows], seating=places[rows[:, None] % sides, seating[rows]]
            )
            yield part

    def _play_in_turn(self, chunk: Chunk) -> Played:
        table, (deals, seeds), seating = chunk.table, self._set_up(chunk), chunk.seating()
        keys = self._deals(chunk, deals)
        games, forfeits = [], []
        for i, number in enumerate(chunk.numbers().tolist()):
            position, (deal, turn) = deals[i], divmod(number, table.sides)
            players = self._roster.seat(table, turn, False, {keys[i // table.sides]})
            try:
                position.play_out(players, seeds[i : i + 1], seating=seating[i : i + 1])
                game = position.game(0)
            except EntrantError as error:
                game = position.game(0)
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


def _unrepeated(deals: Sequence[Hashable]) -> Iterator[tuple[int, set[Hashable]]]:
    """Cut `deals` into stretches in which none comes twice: where each starts, and its deals."""
    start, stretch = 0, set[Hashable]()
    for k, deal in enumerate(deals):
        if deal in stretch:
            yield start, stretch
            start, stretch = k, set()
        stretch.add(deal)
    yield start, stretch
