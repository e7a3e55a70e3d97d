"""`Referee`: loads the agents once, and plays chunks of games between them."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from durak_env import AgentError, Game, ModelError, Player, Positions, Rules
from durak_experiments.arena.playing.contestant import EntrantError, Session
from durak_experiments.arena.playing.entrants import Entrant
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
from durak_experiments.arena.playing.transcripts import MODELS_FAULTS
from durak_experiments.records import Record


class _Ended(NamedTuple):
    """Some games of a chunk, as one thread played them."""

    games: Iterable[Game]
    duraks: Any
    leaders: Any
    forfeits: list[Forfeit]
    thinking: list[tuple[int, int, float]]
    counts: list[tuple[int, dict[str, float]]]


Job = Callable[[], list[_Ended]]


class Referee:
    def __init__(self, terms: Terms) -> None:
        self._terms, self.session = terms, Session(terms.entrants)
        self._roster, self._clock = Roster(terms, self.session), self.session.clock
        self._batched: dict[tuple[int, Rules], bool] = {}  # by entrant
        self._uses: dict[int, dict[Rules, dict[str, Any]]] = {}
        self.text_agents: set[int] = set()  # among those admitted
        self._judges: dict[Table, Luck] = {}

    def admit(self, table: Table) -> bool:
        """Raise if a member cannot play at `table`; return whether all can play in batches."""
        for k in table.seated:
            if (k, table.rules) not in self._batched:
                self._admit(k, table.rules)
        if self._terms.critic is not None and table not in self._judges:
            self._judges[table] = self._judge(table, self._terms.entrants[self._terms.critic])
        return table.positions is None and all(self._batched[k, table.rules] for k in table.seated)

    def _admit(self, index: int, rules: Rules) -> None:
        player = self._roster.contestant(index, rules)
        self._batched[index, rules] = player.batched and "wording" not in player.use
        self._uses.setdefault(index, {})[rules] = player.use
        if "wording" in player.use:
            self.text_agents.add(index)

    def about(self, index: int, rules: Rules | None = None) -> dict[str, Any]:
        """An entrant as a result lists it, with how its model played by `rules`, or by any."""
        uses = [use for by, use in self._uses.get(index, {}).items() if rules in (None, by)]
        found = {key: value for use in uses for key, value in use.items()}
        if outside := [use["outside_rules"] for use in uses if "outside_rules" in use]:
            found["outside_rules"] = "; ".join(dict.fromkeys(outside))
        return self._terms.entrants[index].to_dict() | found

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
        return self._played(chunk, [ended for job in self._jobs(chunk) for ended in job()])

    def play_at_once(
        self, run: Callable[[Iterable[Job]], Iterator[list[_Ended]]], chunks: Iterable[Chunk]
    ) -> Iterator[Played]:
        """`run` does the jobs in any threads, and gives what they return in their order."""
        ahead, behind = itertools.tee((chunk, self._jobs(chunk)) for chunk in chunks)
        done = run(job for _, jobs in ahead for job in jobs)
        for chunk, jobs in behind:
            yield self._played(chunk, [ended for _ in jobs for ended in next(done)])

    def _jobs(self, chunk: Chunk) -> list[Job]:
        """One for the whole chunk if it can be played in batches, or else one for each game."""
        if self.admit(chunk.table):
            return [functools.partial(self._play_batched, chunk)]
        return self._one_by_one(chunk)

    def _play_batched(self, chunk: Chunk) -> list[_Ended]:
        try:
            return [self._play_together(chunk)]
        except EntrantError as error:
            self._require_forfeit(error, "in act_batch")
        # A batch does not say which game failed. One game at a time, only that is lost.
        return [ended for job in self._one_by_one(chunk) for ended in job()]

    def _require_forfeit(self, error: EntrantError, where: str) -> None:
        """Only a user's bot may. If our own code fails, a forfeit would flatter its opponents.

        A language model forfeits for its replies, and never for a failure in reaching it.
        """
        entrant = self._terms.entrants[error.entrant]
        forfeits = self._terms.forfeits and not entrant.is_ours
        if error.entrant in self.text_agents:
            forfeits = error.cause in MODELS_FAULTS or (forfeits and error.cause == "timeout")
        if not forfeits:
            raise AgentError(f"{where}, {entrant.name} {error}") from error.__cause__

    def _set_up(self, chunk: Chunk) -> tuple[Positions, Any]:
        """The chunk's games before their first moves, and the seed of each seat."""
        table, terms, numbers = chunk.table, self._terms, chunk.numbers()
        if table.positions is None:
            games = Positions.deal(
                table.rules,
                numbers // table.sides,
                table.seed,
                purpose=terms.purpose,
                starts=terms.starts,
            )
        else:
            games = table.positions[numbers]
        return games, chunk.seeds(self._users(table) if terms.hides_seed else ())

    def _users(self, table: Table) -> list[int]:
        return [k for k in table.seated if not self._terms.entrants[k].is_ours]

    def _deals(self, chunk: Chunk, games: Positions) -> Sequence[Hashable]:
        """What tells each deal from the others. Starts recur, and several may share a deal."""
        if self._terms.starts is None or not self._users(chunk.table):
            return [(chunk.table.seed, deal) for deal in chunk.deals]
        openings = (games.game(i).rewound() for i in range(0, len(games), chunk.table.sides))
        return [(opening.hands, opening.talon) for opening in openings]

    def _play_together(self, chunk: Chunk) -> _Ended:
        table, (games, seeds) = chunk.table, self._set_up(chunk)
        self._clock.start()
        leaders = games.to_play
        if self._users(table):
            games = Positions.of(self._by_separate_copies(chunk, games, seeds))
        else:
            _, first, places = np.unique(table.seated, return_index=True, return_inverse=True)
            seated = self._roster.seat(table, 0, True)
            players = [seated[place] for place in first]
            games.play_out(players, seeds, seating=places[chunk.seating()])
        duraks = np.where(games.truncated, TRUNCATED, games.durak)
        each, clock = map(games.game, range(len(games))), self._clock
        return _Ended(each, duraks, leaders, [], clock.thinking, clock.counts)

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

    def _one_by_one(self, chunk: Chunk) -> list[Job]:
        table, (games, seeds), seating = chunk.table, self._set_up(chunk), chunk.seating()
        deals = self._deals(chunk, games)

        def play(i: int, number: int) -> list[_Ended]:
            position, (deal, turn), forfeits = games[i], divmod(number, table.sides), []
            players = self._roster.seat(table, turn, False, {deals[i // table.sides]})
            leaders = position.to_play
            self._clock.start(chunk.before + number + 1)
            try:
                if table.positions is None:
                    position.play_out(players, seeds[i : i + 1], seating=seating[i : i + 1])
                    game = position.game(0)
                else:
                    game = position.game(0)
                    players[0].reset(int(seeds[i, 0]))
                    game.play(players[0].act(game.view(game.to_play)))
            except EntrantError as error:
                game = position.game(0)
                where = f"in deal {deal}, seat {game.to_play}, move {game.moves_made + 1}"
                self._require_forfeit(error, where)
                forfeits.append(Forfeit(number, error.entrant, error.cause, str(error)))
                game.forfeit()
            durak = TRUNCATED if game.truncated else DRAW if game.durak is None else game.durak
            clock = self._clock
            return [_Ended([game], [durak], leaders, forfeits, clock.thinking, clock.counts)]

        return [functools.partial(play, *each) for each in enumerate(chunk.numbers().tolist())]

    def _played(self, chunk: Chunk, parts: list[_Ended]) -> Played:
        table, luck, actions = chunk.table, None, None
        games: Any = itertools.chain(*(part.games for part in parts))
        if self._terms.critic is not None:
            games = list(games)
            with self.session.our_turn:
                luck = self._judges[table].of(chunk, games)
        if table.positions is not None:
            games = list(games)
            actions = [-1 if g.forfeited else table.rules.action(g.history[-1][1]) for g in games]
        duraks = np.concatenate([part.duraks for part in parts])
        lost = np.where(duraks < 0, duraks, duraks % table.sides).astype(np.int8)
        led = (np.concatenate([part.leaders for part in parts]) % table.sides).astype(np.int8)
        forfeits = [forfeit for part in parts for forfeit in part.forfeits]
        lines = self._lines(chunk, games, forfeits) if self._terms.recording else []
        thinking, counts = _totals(parts)
        return Played(chunk, lost, led, forfeits, thinking, lines, luck, counts, actions)

    def _lines(self, chunk: Chunk, games: Iterable[Game], forfeits: list[Forfeit]) -> list[str]:
        table = chunk.table
        names = [self._terms.entrants[entrant].recorded_name for entrant in table.seated]
        causes = {forfeit.game: {"forfeit": forfeit.cause} for forfeit in forfeits}
        run = {"purpose": self._terms.purpose, "seed": table.seed}
        is_keyed = not self.text_agents.isdisjoint(table.seated)  # to its transcripts
        return [
            Record(
                game,
                [names[place] for place in places],
                run
                | {"deal": number // table.sides}
                | ({"game": chunk.before + number + 1} if is_keyed else {})
                | causes.get(number, {}),
            ).to_line()
            for game, number, places in zip(
                games, chunk.numbers().tolist(), chunk.seating().tolist(), strict=True
            )
        ]


def _totals(parts: list[_Ended]) -> tuple[Any, Any]:
    """The `thinking` and the `counts` of the parts, summed for each entrant."""
    decisions, seconds = Counter[int](), defaultdict[int, float](float)
    counts = defaultdict[int, Counter[str]](Counter)
    for part in parts:
        for entrant, made, taken in part.thinking:
            decisions[entrant] += made
            seconds[entrant] += taken
        for entrant, reported in part.counts:
            counts[entrant].update(reported)
    thinking = [(entrant, made, seconds[entrant]) for entrant, made in decisions.items()]
    return thinking, [(entrant, dict(summed)) for entrant, summed in counts.items()]


def _unrepeated(deals: Sequence[Hashable]) -> Iterator[tuple[int, set[Hashable]]]:
    """Cut `deals` into stretches in which none comes twice: where each starts, and its deals."""
    start, stretch = 0, set[Hashable]()
    for k, deal in enumerate(deals):
        if deal in stretch:
            yield start, stretch
            start, stretch = k, set()
        stretch.add(deal)
    yield start, stretch
