"""A client for the tests of the server and the page."""

import contextlib
import http.client
import json
from urllib.parse import urlsplit

from durak_experiments.table.session import GameSession


class Site:
    """A running server, and a client of it."""

    def __init__(self, lobby, url):
        self.lobby, self.url = lobby, url

    def raw(self, path, body=None, headers=None):
        headers = {"Content-Type": "application/json"} | (headers or {})
        body = json.dumps(body) if isinstance(body, dict) else body
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=120)
        with contextlib.closing(connection):
            connection.request("GET" if body is None else "POST", f"/{path}", body, headers)
            reply = connection.getresponse()
            return reply.status, reply.read().decode(), reply.headers

    def call(self, path, body=None, status=200, headers=None):
        found, text, _ = self.raw(f"api/{path}", body, headers)
        assert found == status, text
        return json.loads(text)

    def step(self, state, verb, status=200, **body):
        return self.call(
            f"games/{state['key']}/{verb}", {"revision": state["revision"]} | body, status
        )

    def finish(self, state):
        """Make the first legal move at every turn, until the game is over."""
        while not state["result"]:
            move = {"move": state["legal"][0]} if state["legal"] else {}
            state = self.step(state, "move" if move else "advance", **move)
        return state

    def sit(self, game, opponents="greedy", series=None):
        """The state of a new game that starts from `game`."""
        key = self.lobby.add(
            GameSession(game, opponents, self.lobby.adviser, seed=0, series=series)
        )
        return self.call(f"games/{key}")
