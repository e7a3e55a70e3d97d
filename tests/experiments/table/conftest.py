import contextlib
import os
import shutil
import threading
import types

import pytest

from durak_experiments.table.web.lobby import Lobby
from tests.experiments.table.games import ADVISER
from tests.experiments.table.site import Site

FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
PROGRAM = """
import pathlib, uuid

class Program:
    def __init__(self):
        self.mark = pathlib.Path(__file__).with_name("running") / uuid.uuid4().hex
        self.mark.touch()

    def act(self, view):
        return view.legal_moves()[0]

    def values(self, view):
        return dict.fromkeys(view.legal_moves(), 0)

    def close(self):
        self.mark.unlink()
"""
INTRODUCED = """localStorage["durak-settings-v1"] ??= '{"introduced": true}'"""


@pytest.fixture
def serve():
    """Starts a server on a free loopback port, with the settings of a `Lobby`."""
    pytest.importorskip("fastapi")
    from durak_experiments.table.web.server import Server

    with contextlib.ExitStack() as stack:

        def start(opponents="greedy", rules=None, **settings):
            lobby = Lobby(opponents, rules, **{"seed": 0, "adviser": ADVISER, "pace": 0} | settings)
            stack.callback(lobby.close)
            server = stack.enter_context(contextlib.closing(Server(lobby)))
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            return Site(lobby, server.url)

        yield start


@pytest.fixture
def program(tmp_path, monkeypatch):
    """The `name` of an agent that must be closed, and how many of it are `running`."""
    monkeypatch.setattr("durak_experiments.table.web.lobby.CLOSING_SECONDS", 60)
    (tmp_path / "program.py").write_text(PROGRAM)
    (folder := tmp_path / "running").mkdir()
    name = f"{tmp_path / 'program.py'}:Program"
    return types.SimpleNamespace(name=name, running=lambda: len(list(folder.iterdir())))


@pytest.fixture(scope="module")
def browser():
    """DURAK_CHROMIUM names a Chromium that is not on the PATH."""
    playwright = pytest.importorskip("playwright.sync_api")
    names = os.getenv("DURAK_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("no Chromium was found; install one, or set DURAK_CHROMIUM")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=FLAGS.split())


@pytest.fixture
def page(serve, browser):
    yield from watched(browser, viewport={"width": 1280, "height": 800})


@pytest.fixture
def newcomer(serve, browser):
    yield from watched(browser, introduced=False, viewport={"width": 1280, "height": 800})


@pytest.fixture
def phone(serve, browser):
    size = {"width": 390, "height": 844}
    yield from watched(browser, viewport=size, has_touch=True, is_mobile=True)


def watched(browser, introduced=True, **device):
    """A page that must log no errors and ask no server but its own."""
    page = browser.new_page(reduced_motion="reduce", **device)
    if introduced:
        page.add_init_script(INTRODUCED)
    page.set_default_timeout(60_000)
    page.errors, asked = [], []
    page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
    page.on("pageerror", page.errors.append)
    page.on("request", lambda request: asked.append(request.url))
    yield page
    page.close()
    assert page.errors == []
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in asked)
