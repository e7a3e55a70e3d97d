import contextlib
import threading

import pytest

from durak_experiments.table.web.lobby import Lobby
from tests.experiments.table.games import ADVISER
from tests.experiments.table.site import Site


@pytest.fixture
def serve():
    """Starts a server on a free loopback port, with the settings of a `Lobby`."""
    pytest.importorskip("fastapi")
    from durak_experiments.table.web.server import Server

    with contextlib.ExitStack() as stack:

        def start(opponents="greedy", rules=None, **settings):
            lobby = Lobby(opponents, rules, **{"seed": 0, "adviser": ADVISER, "pace": 0} | settings)
            server = stack.enter_context(Server(lobby))
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            return Site(lobby, server.url)

        yield start
