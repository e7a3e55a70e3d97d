"""Analyses and rankings as text."""

from collections import Counter
from collections.abc import Iterator, Sequence

from durak_env import Rules, View
from durak_env.drawing.seats import printable
from durak_experiments.analysis.ranking import MoveValue, stake
from durak_experiments.analysis.verdicts import Chance, Verdict
from durak_experiments.records import Record

_BLOCKS = " ▁▂▃▄▅▆▇█"
_COLUMNS, _ROWS = 64, 4


def seat_label(seat: int, name: str) -> str:
    return f"seat {seat} ({printable(name, 30)})"


def game_report(
    record: Record,
    adviser: str,
    curves: Sequence[Sequence[Chance]],
    costly: Sequence[Verdict],
    unlisted: Sequence[Verdict],
) -> str:
    game, names = record.game, record.agents
    moves = len(game.history)
    lines = [
        f"{moves} moves: {game.status if game.is_over else 'unfinished'}",
        "",
        f"Chance of {stake(game.rules)}, by what each seat knew (- estimated by "
        f"{printable(adviser, 30)}, = proved)",
    ]
    for seat, points in enumerate(curves):
        lines += ["", seat_label(seat, names[seat]), *_chart(points, moves)]
    lines += [
        "",
        "Costliest moves" if costly or unlisted else "No move gave away 3 points or more.",
    ]
    for verdict in sorted(costly, key=_points, reverse=True):
        played, best = verdict.played, verdict.best
        before = game.rewound(verdict.number - 1).view(verdict.seat)
        lines += [
            "",
            f"move {verdict.number}, {seat_label(verdict.seat, names[verdict.seat])}: "
            f"{_points(verdict)} points, {'proved' if verdict.proved else 'an estimate'}",
            f"  {_situation(before)}",
            f"  played {played.move!s:13}{played.worth}",
            f"  better {best.move!s:13}{best.worth}",
        ]
    if counts := sorted(Counter(verdict.seat for verdict in unlisted).items()):
        more = ", ".join(f"{count} of {seat_label(seat, names[seat])}" for seat, count in counts)
        lines += ["", f"Costly moves not listed: {more}. Choose with --seat and --top."]
    return "\n".join(lines)


def _points(verdict: Verdict) -> int:
    """The cost, as the difference of the two percentages that are printed with it."""
    return round(100 * verdict.best.chance) - round(100 * verdict.played.chance)


def _situation(view: View) -> str:
    table = " ".join(f"{attack}/{defence or '--'}" for attack, defence in view.table)
    hand = " ".join(map(str, view.hand))
    return f"trump {view.trump}, talon {view.talon_size}, table {table or 'empty'}, hand {hand}"


def _chart(points: Sequence[Chance], moves: int) -> Iterator[str]:
    """Bars that hold each chance until the next. Of several in a column, the lowest shows."""
    if not points:
        yield "  no choices"
        return
    columns: list[Chance | None] = []
    held = None
    for column in range(_COLUMNS):
        new = [p for p in points if round(p.moves * (_COLUMNS - 1) / max(moves, 1)) == column]
        columns.append(min(new, key=lambda point: point.chance) if new else held)
        held = new[-1] if new else held
    for row in reversed(range(_ROWS)):
        eighths = (round(8 * (point.chance * _ROWS - row)) if point else 0 for point in columns)
        bars = "".join(_BLOCKS[min(max(height, 0), 8)] for height in eighths)
        yield f"{(row + 1) / _ROWS:6.0%} |{bars}".rstrip()
    yield "       +" + "".join("=" if point and point.proved else "-" for point in columns)
    yield f"        0{f'move {moves}':>{_COLUMNS - 1}}"


def ranking_report(ranking: Sequence[MoveValue], adviser: str, rules: Rules) -> str:
    lines = [f"{ranked.move!s:14}{ranked.worth}" for ranked in ranking]
    if not all(ranked.proved for ranked in ranking):
        lines.append(f"(the chance of {stake(rules)}, estimated by {printable(adviser, 30)})")
    return "\n".join(lines)
