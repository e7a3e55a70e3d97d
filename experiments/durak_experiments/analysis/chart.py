"""Each seat's chances as a Matplotlib figure."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from durak_env import MissingExtraError, SettingError
from durak_env.drawing.seats import printable
from durak_env.files import replacing, user_path
from durak_experiments.analysis.report import seat_label

try:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter
except ModuleNotFoundError as error:
    raise MissingExtraError.naming("render", "A chart in a file") from error

if TYPE_CHECKING:
    from durak_experiments.analysis.review import Analysis


def figure(analysis: "Analysis") -> Figure:
    drawn = Figure(figsize=(9, 4.5), layout="constrained")
    axes = drawn.subplots()
    for seat, points in enumerate(analysis.chances):
        label, colour = seat_label(seat, analysis.record.agents[seat]), f"C{seat}"
        axes.plot([p.moves for p in points], [p.chance for p in points], colour, label=label)
        proved = [point for point in points if point.proved]
        axes.plot([p.moves for p in proved], [p.chance for p in proved], "s", color=colour, ms=5)
    for verdict in analysis.costliest():
        at, best, played = verdict.number - 1, verdict.best.chance, verdict.played.chance
        axes.plot([at, at], [best, played], ":v", color=f"C{verdict.seat}", markevery=[1])
        place = {"xytext": (4, 5), "textcoords": "offset points", "fontsize": 8}
        axes.annotate(str(verdict.number), (at, played), **place)  # type: ignore[arg-type]
    axes.plot([], [], "s", color="grey", ms=5, label="proved")
    axes.plot([], [], ":v", color="grey", label="costly move, by number")
    axes.set(xlabel="moves made", ylabel="chance of not being the durak", ylim=(-0.04, 1.04))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)
    title = axes.set_title(
        f"By what each seat knew; estimates by {printable(analysis.adviser, 30)}"
    )
    for words in (title, *drawn.legend(loc="outside right upper").get_texts()):
        words.set_parse_math(False)  # A name may hold dollar signs.
    return drawn


def check_path(path: str | os.PathLike[str]) -> Path:
    path = user_path(path)
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise SettingError(f"cannot write a chart to {path}; end its name in .png, .svg or .pdf")
    return path


def save(drawn: Figure, path: str | os.PathLike[str]) -> None:
    path = check_path(path)
    with replacing(path) as file:
        drawn.savefig(file, format=path.suffix[1:].lower(), dpi=130)
