"""The chart and the list of costly moves beside a replay."""

import itertools
import re

import pytest

from durak_env import Game, Rules
from durak_experiments.records import Record
from tests.experiments.table.browsing import click_to_the_end, expect, sit
from tests.experiments.table.games import recorded

NAMES = ["a", "b", "human", "d"]
WORTH = r"\((\d+%|proved \w+)\)"
LINE = re.compile(rf"Move (\d+), (\w+): .(\d+) points.*?{WORTH}; better .*?{WORTH}")
PROVED = {"proved win": 100, "proved draw": 75, "proved loss": 0}


def replay(page, site):
    key = site.lobby.review(recorded(Rules(players=4), seed=7, names=NAMES, agent="random"))
    page.goto(f"{site.url}#review={key}")
    page.wait_for_selector("#costly li")
    return site.call(f"reviews/{key}/analysis")


def listed(page):
    """Each line's move number, name, and the chances in per cent that were played and best."""
    lines = [LINE.match(text).groups() for text in page.locator("#costly li").all_text_contents()]
    read = []
    for number, name, points, *worths in lines:
        played, best = (PROVED[w] if w in PROVED else int(w[:-1]) for w in worths)
        assert int(points) == best - played
        read.append((int(number), name, played, best))
    return read


def curve(page, seat, moves):
    """The corners of a seat's line, read off the chart's axes as moves and per cent."""
    grid = page.locator(".chart > line:not(.now)")
    left, right, bottom = (float(grid.first.get_attribute(end)) for end in ("x1", "x2", "y1"))
    top = float(grid.last.get_attribute("y1"))
    points = page.locator(".chart polyline").nth(seat).get_attribute("points").split()
    return [
        (round(moves * (x - left) / (right - left)), 100 * (bottom - y) / (bottom - top))
        for x, y in (map(float, point.split(",")) for point in points)
    ]


def test_my_moves_come_first_and_every_listed_loss_is_a_drop_of_its_curve(page, serve):
    analysis = replay(page, serve())
    assert {name for _, name, *_ in listed(page)} == {"You"}
    expect(page.locator(".plate.you b")).to_have_text("You")
    costly = [verdict for verdict in analysis["verdicts"] if verdict["cost"] >= 0.03]
    steps = {
        name: list(itertools.pairwise(curve(page, seat, analysis["moves"])))
        for seat, name in enumerate(["a", "b", "You", "d"])
    }
    left, right = (float(page.get_attribute(".chart > line", end)) for end in ("x1", "x2"))
    ticks = page.eval_on_selector_all(".tick", "all => all.map(t => t.getAttribute('x'))")
    places = [round(analysis["moves"] * (float(x) - left) / (right - left)) for x in ticks]
    assert len(places) > 2
    expect(page.locator(".tick")).to_have_text(["move 0", *map(str, places[1:])])
    for seat in (0, 1, 2, 3, ""):
        page.select_option("#whose", str(seat))
        numbers = [verdict["number"] for verdict in costly if seat in ("", verdict["seat"])]
        if len(numbers) > 5:
            page.get_by_role("button", name=f"Show all {len(numbers)}").click()
        lines = listed(page)
        assert lines and sorted(line[0] for line in lines) == numbers
        assert page.locator("#drops line").count() == len(lines)
        for number, name, played, best in lines:
            (drop,) = [(a[1], b[1]) for a, b in steps[name] if (a[0], b[0]) == (number - 1, number)]
            assert drop == pytest.approx((best, played), abs=0.51)


def test_a_tap_on_a_costly_move_shows_the_table_at_that_number(phone, serve):
    moves = replay(phone, serve())["moves"]
    number, prompt = listed(phone)[-1][0], phone.locator("#prompt")
    phone.locator("#costly .line").last.tap()
    expect(prompt).to_contain_text(f"Move {number} of {moves}: You to play")
    expect(phone.locator("#log [aria-current]")).to_contain_text(f"{number} You")
    expect(phone.locator("#felt")).to_be_in_viewport(ratio=0.99)
    phone.tap("#back")
    expect(prompt).to_contain_text(f"Move {number - 1} of")
    expect(prompt).to_contain_text(f"Next, move {number}")


def test_each_use_of_a_card_has_its_own_label_and_a_loss_is_not_green(page, serve):
    rules = Rules(variant="perevodnoy")
    game = Game.from_position(rules, hands=["7S 6C", "7H 8S 9S"], trump="S", attacker=1)
    for move in ("attack 7H", "pass", "transfer 7S"):
        game.play(move)
    site = serve()
    page.goto(f"{site.url}#review={site.lobby.review(Record(game, ['human', 'b']))}&at=2")
    expect(page.locator("[data-card='7S'] .worth")).to_have_text(["beat win", "transfer loss"])
    colour = "all => all.map(word => getComputedStyle(word).color.match(/\\d+/g).map(Number))"
    loss, win = page.eval_on_selector_all("#prompt .proved", colour)
    assert loss[0] > loss[1] and win[1] > win[0]


def test_the_games_of_a_file_are_numbered_and_leafed_through(page, serve, tmp_path):
    small = Rules(deck=8, hand_size=2)
    lines = [recorded(small, names=[name, "b"]).to_line() for name in ("first", "second")]
    (tmp_path / "two.jsonl").write_text("".join(lines))
    (tmp_path / "one.jsonl").write_text(lines[0])
    page.goto(serve().url)
    page.get_by_role("button", name="Cancel").first.click()

    def shows(name):
        expect(page.locator("#mine b")).to_have_text(name)
        expect(page.locator(".legend")).to_contain_text(name)

    page.click("#open")
    page.set_input_files("[name=file]", tmp_path / "two.jsonl")
    page.fill("[name=game]", "2")
    page.get_by_role("button", name="Replay").click()
    shows("second")
    expect(page.locator("#which-game")).to_have_text("Game 2 of two.jsonl")
    expect(page.locator("#next-game")).to_be_disabled()
    page.click("#previous-game")
    shows("first")
    page.click("#next-game")
    shows("second")

    page.click("#open")
    page.set_input_files("[name=file]", tmp_path / "one.jsonl")
    page.get_by_role("button", name="Replay").click()
    shows("first")
    expect(page.locator("#file")).to_be_hidden()


def test_a_failed_analysis_is_tried_again_and_a_dropped_game_says_so_when_saved(page, serve):
    site = serve()
    sit(page, site, Game.from_position(hands=["6H AS", "7H"], trump="S"))
    click_to_the_end(page)
    page.route("**/analysis", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Analyse").click()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#costly")).to_contain_text("Move 1, You")
    page.click("#last")
    expect(page.locator(".result h2")).to_have_text("You have lost: you are the durak.")

    page.click("#leave")
    save = page.get_by_role("button", name="Save the record")
    save.wait_for()
    site.lobby.close()
    save.click()
    expect(page.locator("#toast")).to_contain_text("no longer open")
    assert len(page.errors) == 2  # the two failed requests
    page.errors.clear()
