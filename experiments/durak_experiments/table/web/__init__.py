"""The table in a browser: a small JSON API, and a page of plain modules that needs no build."""

import contextlib
import os
import sys
import webbrowser
from collections.abc import Sequence

from durak_env import AgentLike, MissingExtraError, Rules
from durak_experiments.records import Record
from durak_experiments.table.pace import DEFAULT_PACE
from durak_experiments.table.picking import FileGame
from durak_experiments.table.warm_up import warm_up
from durak_experiments.table.web.lobby import Lobby


def serve(
    opponents: AgentLike | Sequence[AgentLike] | None = None,
    rules: Rules | None = None,
    *,
    seed: int | None = None,
    adviser: AgentLike | None = None,
    pace: float = DEFAULT_PACE,
    record: Record | str | os.PathLike[str] | None = None,
    game: int = 1,
    seat: int | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    browser: bool = True,
    series: str | None = None,
    partner: AgentLike | None = None,
) -> None:
    """Serve the page until Ctrl-C, and print its address. It needs the [web] extra.

    The page offers the built-in agents and those given. For a new game it proposes `opponents`,
    `rules`, `series` and `partner`, which are as for `play`. Given a `record`, it opens on that, as
    `seat` saw it. Given a record file instead, it opens on that `game` of it, and leads to the
    others. Port 0 is any free port.
    """
    try:
        from durak_experiments.table.web.server import Server
    except ModuleNotFoundError as error:
        raise MissingExtraError.naming("web", "playing in the browser") from error

    lobby = Lobby(
        opponents, rules, seed=seed, adviser=adviser, pace=pace, series=series, partner=partner
    )
    shown = (
        FileGame(record, game, os.fspath(record))
        if isinstance(record, str | os.PathLike)
        else record
    )
    place = "" if shown is None else lobby.review_place(shown, seat)
    with contextlib.closing(lobby), contextlib.closing(Server(lobby, host, port)) as server:
        warm_up((lobby.offered[name] for name in set(lobby.proposed)), lobby.rules)
        print(server.url + place, flush=True)
        print("Open that address in a browser. Ctrl-C stops the server.", file=sys.stderr)
        # Without a display, a text browser would take over the terminal before the server starts.
        if browser and (
            sys.platform != "linux" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
        ):
            webbrowser.open(server.url + place)
        server.run()
