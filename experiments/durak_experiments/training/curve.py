"""The picture of a learning curve."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from durak_env import Rules
from durak_env.files import replacing

EARLIER = "its previous snapshot"


def draw_curve(curve: Sequence[Mapping[str, Any]], rules: Rules, path: Path) -> None:
    """Each opponent's line of scores on validation deals, with the 95% intervals as a band."""
    figure = Figure(figsize=(8, 4.8), dpi=110, layout="constrained")
    axes = figure.subplots()
    names = dict.fromkeys(name for point in curve for name in point["against"])
    for name in names:
        points = [(p["steps"], p["against"][name]) for p in curve if name in p["against"]]
        steps = [step for step, _ in points]
        style = "--." if name == EARLIER else "-o"
        label = "against " + name.replace("$", r"\$")
        (line,) = axes.plot(steps, [s["score"] for _, s in points], style, ms=4, label=label)
        lows, highs = zip(*(s["interval"] for _, s in points), strict=True)
        axes.fill_between(steps, lows, highs, color=line.get_color(), alpha=0.2, linewidth=0)
    par = 0.5 if rules.teams else 1 - 1 / rules.players
    axes.axhline(par, color="grey", linewidth=0.8, linestyle=":", label="an even match")
    axes.set(xlabel="decisions trained on", ylabel="score (draws count half)", ylim=(0, 1.02))
    in_teams = " in teams" if rules.teams else ""
    axes.set_title(f"{rules.players}-player {rules.variant}{in_teams}, with 95% intervals")
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right")
    with replacing(path) as file:
        figure.savefig(file, format="png")
