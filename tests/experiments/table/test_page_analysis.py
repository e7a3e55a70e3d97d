"""The chart and the list of costly moves beside a replay."""

import itertools
import re

import pytest

from durak_env import Rules
from tests.experiments.table.browsing import expect
from tests.experiments.table.games import recorded

NAMES = ["a", "b", "human", "d"]
WORTH = r"\((\d+%|proved \w+)\)"
LINE = re.compile(rf"Move (\d+), (\w+).*?{WORTH}; better .*?{WORTH}")
PROVED = {"proved win": 100, "proved draw": 75, "proved loss": 0}


def replay(page, site):
    key = site.lobby.review(recorded(Rules(players=4), seed=7, names=NAMES, agent="random"))
    page.goto(f"{site.url}#review={key}")
    page.wait_for_selector("#costly li")
    return site.call(f"reviews/{key}/analysis")


def listed(page):
    """Each line's move number, name, and the chances in per cent that were played and best."""
    lines = [LINE.match(text).groups() for text in page.locator("#costly li").all_text_contents()]
    return [
        (int(number), name, *(PROVED[w] if w in PROVED else int(w[:-1]) for w in worths))
        for number, name, *worths in lines
    ]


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
    assert {name for _, name, *_ in listed(page)} == {"human"}
    expect(page.locator(".plate.you b")).to_have_text("human (you)")
    costly = [verdict for verdict in analysis["verdicts"] if verdict["cost"] >= 0.03]
    steps = {
        name: list(itertools.pairwise(curve(page, seat, analysis["moves"])))
        for seat, name in enumerate(NAMES)
    }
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
    expect(prompt).to_contain_text(f"Move {number} of {moves}: human (you) to play")
    expect(phone.locator("#log [aria-current]")).to_contain_text(f"{number} human (you)")
    expect(phone.locator("#felt")).to_be_in_viewport(ratio=0.99)
    phone.tap("#back")
    expect(prompt).to_contain_text(f"Move {number - 1} of")
    expect(prompt).to_contain_text(f"Next, move {number}")
