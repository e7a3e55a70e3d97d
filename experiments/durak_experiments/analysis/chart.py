"""Each seat's chances as a Matplotlib figure."""

from collections.abc import Sequence
from typing import Any

from durak_env import MissingExtraError
from durak_env.drawing.seats import printable
from durak_experiments.analysis.ranking import stake
from durak_experiments.analysis.report import seat_label
from durak_experiments.analysis.verdicts import Chance, Verdict
from durak_experiments.records import Record

try:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter
except ModuleNotFoundError as error:
    raise MissingExtraError.naming("render", "a chart") from error


def figure(
    record: Record,
    adviser: str,
    curves: Sequence[Sequence[Chance]],
    costly: Sequence[Verdict],
    chosen: int | None,
) -> Figure:
    """If a seat is `chosen`, the others' curves are faint."""
    drawn = Figure(figsize=(9, 4.5), layout="constrained")
    axes = drawn.subplots()
    for seat, points in enumerate(curves):
        style: dict[str, Any] = {"color": f"C{seat}", "alpha": 1 if chosen in (None, seat) else 0.3}
        label = seat_label(seat, record.agents[seat])
        axes.plot([p.moves for p in points], [p.chance for p in points], label=label, **style)
        proved = [point for point in points if point.proved]
        axes.plot([p.moves for p in proved], [p.chance for p in proved], "s", ms=5, **style)
    for verdict in costly:
        number, best, played = verdict.number, verdict.best.chance, verdict.played.chance
        colour = f"C{verdict.seat}"
        axes.plot([number - 1, number], [best, played], "-v", color=colour, lw=3, markevery=[1])
        axes.annotate(str(number), (number, played), (5, 4), textcoords="offset points", size=8)
    axes.plot([], [], "s", color="grey", ms=5, label="proved")
    axes.plot([], [], "-v", color="grey", lw=3, label="costly move, by number")
    axes.set(
        xlabel="moves made", ylabel=f"chance of {stake(record.game.rules)}", ylim=(-0.04, 1.04)
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)
    title = axes.set_title(f"By what each seat knew; estimates by {printable(adviser, 30)}")
    for words in (title, *drawn.legend(loc="outside right upper").get_texts()):
        words.set_parse_math(False)  # A name may hold dollar signs.
    return drawn
