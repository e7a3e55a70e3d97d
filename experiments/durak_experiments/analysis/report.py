"""Analyses and rankings as text."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from durak_env import View
from durak_env.drawing.seats import printable
from durak_env.game import text
from durak_experiments.analysis.ranking import MoveValue

if TYPE_CHECKING:
    from durak_experiments.analysis.review import Analysis, Chance, Verdict

_BLOCKS = " ▁▂▃▄▅▆▇█"
_COLUMNS, _ROWS = 64, 4


def seat_label(seat: int, name: str) -> str:
    return f"seat {seat} ({printable(name, 30)})"


def game_report(analysis: "Analysis", costly: Sequence["Verdict"]) -> str:
    game, names = analysis.record.game, analysis.record.agents
    moves = len(game.history)
    lines = [
        f"{moves} moves: {text.status(game) if game.is_over else 'unfinished'}",
        "",
        f"Chance of not being the durak, by what each seat knew (- estimated by "
        f"{printable(analysis.adviser, 30)}, = proved)",
    ]
    for seat, points in enumerate(analysis.chances):
        lines += ["", seat_label(seat, names[seat]), *_chart(points, moves)]
    lines += ["", "Costliest moves" if costly else "No move gave away 3 points or more."]
    for verdict in costly:
        played, best = verdict.played, verdict.best
        before = game.rewound(verdict.number - 1).view(verdict.seat)
        lines += [
            "",
            f"move {verdict.number}, {seat_label(verdict.seat, names[verdict.seat])}: "
            f"{verdict.cost * 100:.0f} points, {'proved' if verdict.proved else 'an estimate'}",
            f"  {_situation(before)}",
            f"  played {played.move!s:13}{played.worth}",
            f"  better {best.move!s:13}{best.worth}",
        ]
    return "\n".join(lines)


def _situation(view: View) -> str:
    table = " ".join(f"{attack}/{defence or '--'}" for attack, defence in view.table)
    hand = " ".join(map(str, view.hand))
    return f"trump {view.trump}, talon {view.talon_size}, table {table or 'empty'}, hand {hand}"


def _chart(points: Sequence["Chance"], moves: int) -> Iterator[str]:
    """Bars that hold each chance until the seat's next choice."""
    if not points:
        yield "  no choices"
        return
    moments = [moves * column / (_COLUMNS - 1) for column in range(_COLUMNS)]
    columns = [next((p for p in reversed(points) if p.moves <= at), None) for at in moments]
    for row in reversed(range(_ROWS)):
        eighths = (round(8 * (point.chance * _ROWS - row)) if point else 0 for point in columns)
        bars = "".join(_BLOCKS[min(max(height, 0), 8)] for height in eighths)
        yield f"{(row + 1) / _ROWS:6.0%} |{bars}".rstrip()
    yield "       +" + "".join("=" if point and point.proved else "-" for point in columns)
    yield f"        0{f'move {moves}':>{_COLUMNS - 1}}"


def ranking_report(ranking: Sequence[MoveValue], adviser: str) -> str:
    lines = [f"{ranked.move!s:14}{ranked.worth}" for ranked in ranking]
    if not all(ranked.proved for ranked in ranking):
        lines.append(f"(the chance of not being the durak, estimated by {printable(adviser, 30)})")
    return "\n".join(lines)
