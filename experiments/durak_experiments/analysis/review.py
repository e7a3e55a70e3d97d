"""`analyse`: a verdict on every choice of a recorded game."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from durak_env import AgentLike, Game, Move, SettingError, checks
from durak_env.files import creating, user_path
from durak_env.pickling import pickled
from durak_experiments.analysis.adviser import Adviser
from durak_experiments.analysis.ranking import advised_ranking, chance_of
from durak_experiments.analysis.report import game_report
from durak_experiments.analysis.verdicts import NOTICEABLE, Chance, Verdict
from durak_experiments.records import Record
from durak_experiments.reports.files import picture_format

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
MAX_MOVES = 5000


@pickled
@dataclass(frozen=True)
class Analysis:
    """What `analyse` found. `str` gives the report that `durak analyse` prints."""

    record: Record
    adviser: str
    verdicts: tuple[Verdict, ...]  # one for each move that was not forced
    chances: tuple[tuple[Chance, ...], ...]  # for each seat: at its choices, and when it finished

    def costliest(self, count: int = 5, seat: int | None = None) -> list[Verdict]:
        """The moves of a seat, or of all, that gave away the most: 3 points at the least."""
        if seat is not None:
            checks.integer("seat", seat, 0, len(self.chances) - 1)
        costly = [v for v in self.verdicts if v.cost >= NOTICEABLE and seat in (None, v.seat)]
        return sorted(costly, key=lambda v: -v.cost)[: checks.integer("count", count, 0, MAX_MOVES)]

    def curves(self) -> list[list[Chance]]:
        """What the charts draw: each seat's `chances`, and after a worse move, what it left."""
        curves = [list(points) for points in self.chances]
        for verdict in self.verdicts:
            if verdict.cost > 0:
                left = Chance(verdict.number, verdict.played.chance, bool(verdict.played.proved))
                # In front, so that it sorts before a choice that the seat faces straight after.
                curves[verdict.seat].insert(0, left)
        return [sorted(curve, key=lambda point: point.moves) for curve in curves]

    def report(self, count: int = 5, seat: int | None = None) -> str:
        """The curves and `costliest(count, seat)` as text."""
        costly = self.costliest(MAX_MOVES, seat)
        return game_report(
            self.record, self.adviser, self.curves(), self.costliest(count, seat), costly[count:]
        )

    def chart(
        self, path: str | os.PathLike[str] | None = None, *, count: int = 5, seat: int | None = None
    ) -> "Figure":
        """The curves as a Matplotlib figure, also saved if `path` names a PNG, SVG or PDF.

        The moves of `costliest(count, seat)` are numbered.
        """
        from durak_experiments.analysis import chart

        costly = self.costliest(count, seat)
        figure = chart.figure(self.record, self.adviser, self.curves(), costly, seat)
        if path is not None:
            kind = picture_format(path)
            with creating(user_path(path)) as file:
                figure.savefig(file, format=kind, dpi=130)
        return figure

    def to_dict(self) -> dict[str, Any]:
        """The whole analysis, ready for JSON."""
        return {
            "version": FORMAT_VERSION,
            "adviser": self.adviser,
            "agents": list(self.record.agents),
            "result": self.record.result,
            "moves": len(self.record.game.history),
            "chances": [[point._asdict() for point in points] for points in self.chances],
            "curves": [[point._asdict() for point in curve] for curve in self.curves()],
            "verdicts": [verdict.to_dict() for verdict in self.verdicts],
        }

    def __str__(self) -> str:
        return self.report()


def analyse(
    record: Record, adviser: AgentLike | None = None, *, seed: int = 0, progress: bool = False
) -> Analysis:
    """Rank the moves at every choice of a game, as `rank_moves` does, from that seat's view."""
    check_length(record)
    disable = None if checks.flag("progress", progress) else True
    with Adviser(adviser, record.game.rules, seed) as advice:
        advice.require("values")
        history = tqdm(record.game.history, unit="move", leave=False, disable=disable)
        return advised_analysis(record, advice, history)


def advised_analysis(
    record: Record, advice: Adviser, history: Iterable[tuple[int, Move]]
) -> Analysis:
    """`history` gives the record's moves, through whatever shows the progress or stops the work."""
    rules, game, verdicts = record.game.rules, record.game.rewound(), []
    chances: list[list[Chance]] = [[] for _ in range(rules.players)]
    playing = _at_risk(game)

    for made, (seat, move) in enumerate(history):
        if len(game.legal_moves()) > 1:
            ranking = advised_ranking(game.view(seat), advice)
            played = next(ranked for ranked in ranking if ranked.move == move)
            best = played if played.value == ranking[0].value else ranking[0]
            verdicts.append(Verdict(made + 1, seat, played, best))
            # A proved move is only a floor under the seat's chance while others are unproved.
            certain = best.proved == "win" or all(ranked.proved for ranked in ranking)
            chances[seat].append(Chance(made, best.chance, certain))
        game.play(move)
        if not game.is_over:
            for safe in playing - _at_risk(game):
                playing.remove(safe)
                chances[safe].append(Chance(made + 1, 1.0, True))

    for seat in playing if record.game.is_over and not record.game.truncated else ():
        chance = chance_of(record.game.rewards[seat], rules)
        chances[seat].append(Chance(game.moves_made, chance, True))
    return Analysis(record, advice.name, tuple(verdicts), tuple(map(tuple, chances)))


def _at_risk(game: Game) -> set[int]:
    """The seats that can still lose: those that are in, and their partners."""
    return {partner for seat in game.still_in for partner in game.rules.team(seat)}


def check_length(record: Record, limit: int = MAX_MOVES) -> None:
    """Refuse a game that would take too long to go through."""
    if not isinstance(record, Record):
        raise SettingError(f"give a Record, as from read_records, not a {type(record).__name__}")
    if (moves := len(record.game.history)) > limit:
        raise SettingError(
            f"this game has {moves:,} moves, and the limit is {limit:,}; choose another"
        )
