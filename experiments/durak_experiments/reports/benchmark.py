"""The report of a benchmark."""

from typing import Any

from durak_experiments.reports.report import (
    Cell,
    Report,
    Section,
    closing_sections,
    forfeited,
    percent,
    rules_text,
    spans,
)

_CONDUCT = "Forfeits", "ms a move"


def benchmark_report(result: dict[str, Any]) -> Report:
    software = dict(result["software"])
    machine = software.pop("platform")
    versions = ", ".join(f"{name} {version}" for name, version in software.items())
    seed = "" if result["seed"] is None else f" of seed {result['seed']}"
    if "rules" in result:
        seed, figures = f"{seed}; {rules_text(result['rules'])}", [_endgames(result)]
    else:
        sizes = sorted({row["rules"]["players"] for row in result["matches"]})
        figures = [_leaderboard(result), *(_matches(result, players) for players in sizes)]
    sheets = ["leaderboard", "matches"] if "rules" in result else ["matches", "leaderboard"]
    return Report(
        f"Durak benchmark {result['suite']}",
        f"{result['purpose']} deals{seed}; {versions}; {machine}",
        [*figures, *closing_sections(result["leaderboard"], result["forfeits"])],
        {name: result[name] for name in (*sheets, "forfeits")},
    )


def _label(agent: dict[str, Any]) -> str:
    """A built-in agent under its own name is shown with its version."""
    base = agent["name"].partition(":")[0].lower()
    own_name = agent["kind"] == "built-in" and agent["id"].startswith(f"{base}-v")
    return agent["id"] if own_name else agent["name"]


def _leaderboard(result: dict[str, Any]) -> Section:
    whole = [row for row in result["leaderboard"] if row["interval"]]
    drawn = iter(spans([(row["mean_reward"], row["interval"]) for row in whole]))
    rows: list[list[str | Cell]] = []
    for row in result["leaderboard"]:
        figures: list[str | Cell] = ["-", "skipped some rules"]
        if row["interval"]:
            interval = "{:+.3f} to {:+.3f}".format(*row["interval"])
            figures = [f"{row['mean_reward']:+.3f}", Cell(interval, span=next(drawn))]
        rows.append([_label(row), *figures, f"{row['games']:,}", *_conduct(result, row)])
    return Section(
        "Overall",
        "The mean of all matches' mean rewards. 0 is level with the opponents.",
        ["Agent", "Mean reward", "95% interval", "Games", *_CONDUCT],
        rows,
    )


def _endgames(result: dict[str, Any]) -> Section:
    sizes = {row["cards"]: row["positions"] for row in result["matches"]}
    shares = {(row["agent"], row["cards"]): row["share"] for row in result["matches"]}
    agents, rows = result["leaderboard"], list[list[str | Cell]]()
    for row, span in zip(agents, spans([(r["share"], r["interval"]) for r in agents]), strict=True):
        overall = Cell(percent(row["share"], row["interval"]), span=span)
        by_depth = (percent(shares[row["name"], cards]) for cards in sizes)
        rows.append([_label(row), overall, *by_depth, *_conduct(result, row)])
    depths = [f"{cards} ({positions})" for cards, positions in sizes.items()]
    return Section(
        "Winning moves",
        "In per cent of the positions, with a 95% interval; then by the cards left in play.",
        ["Agent", f"All ({sum(sizes.values())})", *depths, *_CONDUCT],
        rows,
    )


def _conduct(result: dict[str, Any], agent: dict[str, Any]) -> list[str]:
    return [f"{forfeited(result, agent['name']):,}", _milliseconds(agent["seconds_per_move"])]


def _milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1000:,.0f}" if seconds >= 0.01 else f"{seconds * 1000:.2g}"


def _matches(result: dict[str, Any], players: int) -> Section:
    here = [row for row in result["matches"] if row["rules"]["players"] == players]
    variants = list(dict.fromkeys(row["rules"]["variant"] for row in here))
    rows: list[list[str | Cell]] = []
    for agent in result["leaderboard"]:
        own = [row for row in here if row["agent"] == agent["name"]]
        for opponent, games in {row["opponent"]: row["games"] for row in own}.items():
            cells = {r["rules"]["variant"]: _cell(r) for r in own if r["opponent"] == opponent}
            figures = (cells.get(variant, "-") for variant in variants)
            rows.append([_label(agent), opponent, f"{games:,}", *figures])
    note = "Score in per cent, with its 95% interval. Higher is better, and 50 is level."
    if players > 2:
        note = (
            "Durak rate in per cent, with its 95% interval. Lower is better, and par is "
            f"{100 / players:.1f} less a little for draws."
        )
    header = ["Agent", "Opponent", "Games each", *map(str.capitalize, variants)]
    return Section(f"{players} players", note, header, rows, words=(0, 1))


def _cell(match: dict[str, Any]) -> Cell:
    if match["rules"]["players"] == 2:
        return Cell(percent(match["score"], match["interval"]), 2 * match["score"] - 1)
    shade = max(-1, 1 - match["durak_rate"] / match["par"]) if match["par"] else 0
    return Cell(percent(match["durak_rate"], match["durak_interval"]), shade)
