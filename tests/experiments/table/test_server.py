import contextlib
import gzip
import json
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from durak_agents.loading.builtin import NEWEST
from durak_env import DurakError, Game, Rules
from durak_experiments.cli.main import main
from durak_experiments.records import read_records
from durak_experiments.table.session import GameSession
from durak_experiments.table.web import lobby, review
from tests.experiments.table.games import Cheat, Stuck, recorded
from tests.experiments.table.site import Site

SEED = 7_340_219_865_113
NEW = {"opponents": ["greedy"]}
SLEEPER = """
import time

class Bot:
    seated = False

    def reset(self, seed):
        self.seated = True

    def act(self, view):
        if self.seated:
            print("thinking", flush=True)
            time.sleep(600)
"""


def cards_in(text):
    return set(re.findall(r"\b(?:10|[2-9JQKA])[SHDC]\b", text))


def position(attacker=0):
    return Game.from_position(hands=["7H 9D", "8H 6C AD"], talon="KD 6S", attacker=attacker)


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"players": 4, "variant": "perevodnoy", "show_trump": True},
        {"players": 4, "teams": True},
    ],
)
def test_no_reply_holds_a_hidden_card_or_the_seed_before_the_end(serve, rules):
    site = serve(seed=SEED)
    assert str(SEED) not in site.raw("api/offer")[1]
    state = site.call("games", NEW | {"rules": rules})
    path, session = f"api/games/{state['key']}", site.lobby.find(state["key"], GameSession)
    while not state["result"]:
        game, now = session.record().game, {"revision": state["revision"]}
        seen = {*game.hands[0], *game.discards, game.trump_card, *sum(game.known_cards, ())}
        seen |= {card for pair in game.table for card in pair}
        replies = [
            site.raw(path),
            site.raw(f"{path}/record"),
            site.raw(f"{path}/review", {}),
            site.raw(f"api/reviews/{state['key']}"),
            site.raw(f"{path}/hint?revision={state['revision']}"),
            # Refused for one reason or another, whoever is to play.
            site.raw(f"{path}/move", now | {"move": "take", "revision": -1}),
            site.raw(f"{path}/move", now | {"move": "pass" if game.defender == 0 else "take"}),
        ]
        assert [reply[0] for reply in replies[1:4] + replies[5:]] == [422, 422, 404, 409, 422]
        text = json.dumps(state) + "".join(f"{body}{headers}" for _, body, headers in replies)
        assert cards_in(text) <= set(map(str, seen))
        assert str(SEED) not in text and "seed" not in text
        move = {"move": state["legal"][0]} if state["legal"] else {}
        state = site.step(state, "move" if move else "advance", **move)
    (saved,) = read_records(site.raw(f"{path}/record")[1].encode())
    assert saved.game.rewound().hands == Game(Rules(**rules), SEED).hands
    assert saved.game.is_over and saved.agents[:2] == ("human", "greedy-v1")


@pytest.mark.parametrize("rules", [Rules(players=3), Rules(players=4, teams=True)], ids=repr)
def test_state_hint_and_belief_are_the_same_whatever_the_hidden_cards_are(serve, rules):
    site, whole = serve(), recorded(rules, seed=1).game
    game = next(g for n in range(15, 60) if (g := whole.rewound(n)).to_play == 0)
    other, told = game.view(0).sample_game(seed=5), []
    assert other.hands != game.hands
    for world in (game, other):
        state = site.sit(world)
        path = f"games/{state.pop('key')}"
        told.append(
            json.dumps([state, site.call(f"{path}/hint?revision=0"), site.call(f"{path}/belief")])
        )
    assert told[0] == told[1]


def test_a_failing_opponent_does_not_show_its_cards_to_the_browser(serve, capsys):
    site = serve()
    state = site.sit(position(attacker=1), Cheat())
    assert not cards_in(site.step(state, "advance", 502)["error"])
    assert "illegal move" in capsys.readouterr().err
    assert site.call(f"games/{state['key']}") == state


@pytest.mark.parametrize(
    ("verb", "body", "status", "words"),
    [
        ("move", {"move": "attack AD"}, 422, "holds only 7H 9D"),
        ("move", {"move": "pass"}, 422, "must lead a card"),
        ("move", {"move": "dance"}, 422, "unknown kind of move"),
        ("move", {"move": 3}, 422, "move: Input should be a valid string"),
        ("move", {"move": "attack 7H", "revision": 1}, 409, "nothing was changed"),
        ("move", {"move": "attack 7H", "revision": None}, 422, "revision"),
        ("advance", {}, 422, "no opponent is to play"),
        ("undo", {}, 422, "no choice of yours"),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(serve, verb, body, status, words):
    site = serve()
    state = site.sit(position())
    assert words in site.step(state, verb, status, **body)["error"]
    assert site.call(f"games/{state['key']}") == state


def test_an_adviser_without_beliefs_is_not_offered_for_them(serve, program):
    site = serve(adviser=program.name)
    assert not site.call("offer")["has_beliefs"]
    path = f"games/{site.sit(position())['key']}"
    assert "has no belief" in site.call(f"{path}/belief", status=422)["error"]


def test_programs_are_closed_when_their_game_is_replaced_and_when_the_server_ends(serve, program):
    site = serve(program.name, Rules(deck=12, hand_size=3, first_attacker=0), adviser=program.name)
    state = site.call("games", {"opponents": [program.name]})
    site.call(f"games/{state['key']}/hint?revision=0")
    assert program.running() == 2
    state = site.finish(site.call("games", {"opponents": [program.name], "replaces": state["key"]}))
    key = site.call(f"games/{state['key']}/review", {})["key"]
    site.call(f"reviews/{key}/analysis")
    site.lobby.close()
    assert program.running() == 0


def test_a_game_is_analysed_once_and_anew_when_it_ends_otherwise(serve, monkeypatch):
    site, analysed, analyse = serve(), [], review.advised_analysis
    monkeypatch.setattr(review, "advised_analysis", lambda *a: analysed.append(a) or analyse(*a))
    over = site.finish(site.sit(position()))
    for _ in range(2):
        key = site.call(f"games/{over['key']}/review", {})["key"]
        site.call(f"reviews/{key}/analysis")
    assert len(analysed) == 1
    site.finish(site.step(over, "undo"))
    assert site.call(f"games/{over['key']}/review", {})["key"] != key
    site.call(f"reviews/{key}", status=404)


def test_the_analysis_of_a_record_that_is_left_stops():
    class Leaving:
        asked = 0

        def act(self, view): ...

        def values(self, view):
            self.asked += 1
            opened.close()
            return dict.fromkeys(view.legal_moves(), 0)

    opened = review.Review(recorded(), adviser := Leaving())
    with pytest.raises(DurakError, match="was closed"):
        opened.analysis()
    assert adviser.asked == 2  # two opinions of the first choice


def test_a_doubled_move_is_made_once(serve):
    site = serve()
    key = site.sit(position())["key"]
    with ThreadPoolExecutor(6) as pool:
        move = f"api/games/{key}/move", {"move": "attack 7H", "revision": 0}
        statuses = sorted(reply[0] for reply in pool.map(lambda _: site.raw(*move), range(6)))
    assert statuses == [200, *[409] * 5]
    assert len(site.call(f"games/{key}")["log"]) == 1


def test_a_search_stalls_neither_another_game_nor_its_own_page(serve):
    site, stuck = serve(), Stuck()
    slow = site.step(site.sit(position(), stuck), "move", move="attack 7H")
    slow = site.step(slow, "move", move="pass")
    with ThreadPoolExecutor(1) as pool:
        thinking = pool.submit(site.step, slow, "advance", 409)
        assert stuck.thinking.wait(60)
        assert site.step(site.sit(position(attacker=1)), "advance")["table"] == [["6C", None]]
        assert site.call(f"games/{slow['key']}") == slow
        undone = site.step(slow, "undo")
        assert not thinking.done()
        stuck.released.set()
        thinking.result()
    assert undone["log"] == [] and site.call(f"games/{slow['key']}") == undone


def test_the_page_can_name_only_the_agents_offered_at_the_start(serve, tmp_path):
    bot, ran = tmp_path / "bot.py", tmp_path / "ran"
    bot.write_text(f"open({str(ran)!r}, 'w').close()")
    site = serve("ismcts:iterations=9")
    assert site.call("offer")["agents"] == [*NEWEST, "ismcts:iterations=9"]
    for name in (f"{bot}:Bot", str(tmp_path), "json:JSONDecoder", "ismcts:iterations=10"):
        assert "not on offer" in site.call("games", {"opponents": [name]}, 422)["error"]
    assert "adviser" in site.call("games", NEW | {"adviser": f"{bot}:Bot"}, 422)["error"]
    assert not ran.exists()


@pytest.mark.parametrize("rules", [{"players": 8}, {"players": [2]}, {"sed": 1}, {"trump": 5}])
def test_impossible_rules_are_refused_and_the_old_game_stays(serve, rules):
    site = serve()
    old = site.call("games", NEW)
    assert (
        next(iter(rules))
        in site.call("games", NEW | {"rules": rules, "replaces": old["key"]}, 422)["error"]
    )
    assert site.call(f"games/{old['key']}") == old


def test_foreign_hosts_and_origins_are_refused(serve):
    site = serve()
    assert site.url.startswith("http://127.0.0.1:")
    for headers in (
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example", "Origin": "http://127.0.0.1.other.example"},
        {"Host": ""},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        site.call("games", NEW, 403, headers)
        assert site.raw("", headers=headers)[0] == 403
    for host in ("localhost:9", "[::1]:9"):
        site.call("games", NEW, 200, {"Host": host, "Origin": f"http://{host}"})
    assert "default-src 'self'" in site.raw("")[2]["Content-Security-Policy"]


def test_open_games_are_limited_and_only_idle_ones_make_way(serve, monkeypatch):
    site = serve()
    keys = [site.call("games", NEW)["key"] for _ in range(lobby.MAX_OPEN)]
    assert "32 games are open" in site.call("games", NEW, 429)["error"]
    site.call("games", NEW | {"replaces": keys[5]})
    site.call(f"games/{keys[0]}")
    monkeypatch.setattr(lobby, "IDLE_MINUTES", 0)
    site.call("games", NEW)
    assert [key for key in keys if site.raw(f"api/games/{key}")[0] == 404] == [keys[1], keys[5]]


def test_an_upload_opens_the_chosen_game_for_any_seat(serve):
    site, records = serve(), [recorded(seed=seed) for seed in (0, 1)]
    packed = gzip.compress("".join(record.to_line() for record in records).encode())
    key = site.call("reviews?game=2", packed)["key"]
    hands = [{*map(str, hand)} for hand in records[1].game.rewound(9).hands]
    assert [{*seat["cards"]} for seat in site.call(f"reviews/{key}?at=9")["seats"]] == hands
    mine = site.call(f"reviews/{key}?seat=1")
    assert mine["bottom"] == 1 and mine["seats"][0]["cards"] == [None] * 6
    assert "at must be" in site.call(f"reviews/{key}?at=-1", status=422)["error"]
    assert "seat must be" in site.call(f"reviews/{key}?seat=2", status=422)["error"]
    assert "ends with game 2" in site.call("reviews?game=3", packed, 422)["error"]


def test_wrong_and_oversized_uploads_are_refused(serve):
    site = serve()
    assert "holds no game" in site.call("reviews", b"", 422)["error"]
    line = recorded().to_line().encode()
    for cut in (line[:-40], gzip.compress(line)[:-40], gzip.compress(line)[:12]):
        assert "is cut short" in site.call("reviews", cut, 422)["error"]
    assert "within game 2" in site.call("reviews?game=2", line + line[:99], 422)["error"]
    assert "line 1" in site.call("reviews", b"\x89PNG\xff", 422)["error"]
    blanks = gzip.compress((b" " * 999 + b"\n") * 3000)
    assert "2,000,000 bytes" in site.call("reviews", blanks, 422)["error"]
    # Refused on the stated length alone: the body is never sent.
    assert "2,000,000" in site.call("reviews", b"", 413, {"Content-Length": "2000001"})["error"]
    assert "10,000" in site.call("games", b"", 413, {"Content-Length": "10001"})["error"]
    site.call("reviews", b"0\r\n\r\n", 411, {"Transfer-Encoding": "chunked"})


def test_a_port_in_use_gets_one_line_with_the_remedy(capsys):
    pytest.importorskip("fastapi")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["play", "greedy", "--web", "--port", str(taken.getsockname()[1])]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "is in use" in line and "--port 0" in line


def test_a_missing_extra_is_named(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "durak_experiments.table.web.server", raising=False)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert main(["play", "--web"]) == 2
    assert "[web] extra" in capsys.readouterr().err


@contextlib.contextmanager
def command(words, folder):
    """The address that a `durak` command prints. It must then stop cleanly on Ctrl-C."""
    pytest.importorskip("fastapi")
    if sys.platform == "win32":
        pytest.skip("sends SIGINT")
    with subprocess.Popen(
        [sys.executable, *f"-m durak_experiments {words} --web --port 0 --no-browser".split()],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            yield server, server.stdout.readline().strip()
            server.send_signal(signal.SIGINT)
            assert server.wait(30) == 130
            assert "Traceback" not in server.stderr.read()
        finally:
            server.kill()


def test_replay_prints_an_address_that_opens_the_record(tmp_path):
    (tmp_path / "game.jsonl").write_text(recorded().to_line() + recorded(seed=1).to_line())
    with command("replay game.jsonl --seat 1", tmp_path) as (_, address):
        url, key = re.fullmatch(r"(.*)#review=(\w+)&seat=1", address).groups()
        site = Site(None, url)
        state = site.call(f"reviews/{key}")
        assert len(state["log"]) == len(recorded().game.history)
        assert state["file"] == {"name": "game.jsonl", "game": 1, "has_next": True}
        key = site.call(f"reviews/{key}/another", {"game": 2})["key"]
        assert len(site.call(f"reviews/{key}")["log"]) == len(recorded(seed=1).game.history)


def test_ctrl_c_does_not_wait_for_a_search(tmp_path):
    (tmp_path / "bot.py").write_text(SLEEPER)
    with ThreadPoolExecutor(1) as pool:
        with command("play bot.py:Bot --first-attacker 1", tmp_path) as (server, url):
            site = Site(None, url)
            state = site.call("games", {"opponents": ["bot.py:Bot"]})
            thinking = pool.submit(site.step, state, "advance", 503)
            assert server.stdout.readline() == "thinking\n"
        assert "was stopped" in thinking.result()["error"]
