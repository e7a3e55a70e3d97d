"""Where things are drawn on small screens, and what a tap there hits."""

import pytest

from durak_env import Game, Rules
from tests.experiments.table.browsing import expect, resize, sit
from tests.experiments.table.games import crowded, recorded

PHONES = [(390, 844), (375, 667), (844, 390), (740, 360), (932, 430), (667, 375)]
SMALLEST = [(390, 720), (320, 568), (568, 320), (640, 280), (667, 320), (880, 600)]
SIZES = [*PHONES, (800, 600), (1366, 650), (1280, 800)]
# What is cut off by the window or the felt, or lies on another part of the felt.
OUT_OF_VIEW = """() => {
    const box = (element) => element.getBoundingClientRect();
    const felt = box(document.getElementById("felt"));
    const parts = ["#bout .card", "#prompt", "#mine .plate", "#bar button", "#hand .card"]
        .map((selector) => [...document.querySelectorAll(selector)].filter((e) => e.offsetWidth));
    // On a small phone's side, the buttons lie beside the felt.
    const right = (a) => (a.matches("button") ? innerWidth : Math.min(felt.right, innerWidth));
    const inside = (a, limit) => a.left >= felt.left && a.right <= limit
        && a.top >= 0 && a.bottom <= Math.min(felt.bottom, innerHeight);
    const meet = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const covers = (a, i) => parts.slice(0, i).flat().some((b) => meet(box(a), box(b)));
    return parts
        .flatMap((part, i) => part.filter((a) => !inside(box(a), right(a)) || covers(a, i)))
        .map((element) => element.outerHTML.slice(0, 60));
}"""
# The points of the hand at which the card on top is not that of the button that is hit.
MISSES = """() => {
    const cards = [...document.querySelectorAll("#hand .card")].reverse().map((card) => {
        const { left, right, top, bottom } = card.getBoundingClientRect();
        const ring = card.closest(".legal") ? 3 : 0;
        const depth = (x, y) => [Math.min(x - left, right - x), Math.min(y - top, bottom - y)]
            .map((distance) => distance + ring);
        return { slot: card.parentNode, depth };
    });
    const [box, misses] = [document.getElementById("hand").getBoundingClientRect(), []];
    for (let x = box.left; x < box.right; x += 5) for (let y = box.top; y < box.bottom; y += 3) {
        const top = cards.find((card) => Math.min(...card.depth(x, y)) > -1);
        const depth = top?.depth(x, y);
        // Edges and rounded corners belong to either side.
        if (!top || Math.min(...depth) < 1 || Math.max(...depth) < 9) continue;
        if (document.elementFromPoint(x, y).closest(".slot") !== top.slot) misses.push([x, y]);
    }
    return misses;
}"""
# Those of the elements that the window, or a box that scrolls, shows only in part.
CUT_OFF = """(elements) => new Promise((done) => {
    const watcher = new IntersectionObserver((seen) =>
        done(seen.filter((e) => e.intersectionRatio < 0.95).map((e) => e.target.textContent)));
    elements.forEach((element) => watcher.observe(element));
})"""
CLIPPED_OPTIONS = """(menus) => menus.filter((menu) => menu.offsetWidth).flatMap((menu) => {
    const pen = document.createElement("canvas").getContext("2d");
    pen.font = getComputedStyle(menu).font;
    return [...menu.options].map((option) => option.text)
        .filter((text) => pen.measureText(text).width > menu.clientWidth - 32);
})"""


def test_every_drawn_point_of_a_card_belongs_to_that_card(phone, serve):
    sit(phone, serve(), crowded(6))
    for size, rows in (((390, 844), 3), ((740, 360), 2), ((1366, 650), 1)):
        resize(phone, *size)
        assert phone.locator("#hand .row").count() == rows
        assert phone.evaluate(MISSES) == []


def test_a_tap_on_the_rank_of_a_card_plays_it_in_every_row(phone, serve):
    rules = Rules(deck=52)
    hands = [rules.cards[:30], rules.cards[30:40]]
    sit(phone, serve(pace=10), Game.from_position(rules, hands=hands, trump="C"))
    assert phone.locator("#hand .row").count() == 3
    for place in (0, 9, 10, 14, 19, 20, 25, 29):
        expect(phone.locator("#hand .legal")).to_have_count(30)
        drawn = phone.locator("#hand .card").nth(place)
        name, box = drawn.get_attribute("data-card"), drawn.bounding_box()
        rank = box["x"] + 0.15 * box["width"], box["y"] + 0.12 * box["height"]
        with phone.expect_response("**/move") as reply:
            phone.touchscreen.tap(*rank)
        assert reply.value.json()["log"][0]["move"] == f"attack {name}"
        phone.tap("#undo")


def test_a_tap_leaves_no_hover_behind(phone, serve):
    sit(phone, serve(), Game.from_position(hands=["7H 7C 7D", "8H 6C 9D"], trump="S"))
    phone.locator("#hand .card").nth(1).tap()
    expect(phone.locator("#hand .legal")).to_have_count(2)
    look = "card => card.getBoundingClientRect().y + getComputedStyle(card, '::before').border"
    assert len({card.evaluate(look) for card in phone.locator("#hand .card").all()}) == 1


@pytest.mark.parametrize(
    ("players", "held", "teams"), [(2, 30, False), (6, 6, False), (8, 30, True)]
)
def test_hand_bout_prompt_and_buttons_are_in_view_together(page, serve, players, held, teams):
    sit(page, serve(), crowded(players, held, teams=teams))
    page.keyboard.press("b")
    page.keyboard.press("h")
    page.wait_for_selector("#belief td")
    page.wait_for_selector("#advice li")
    for size in SIZES:
        resize(page, *size)
        assert page.evaluate(OUT_OF_VIEW) == [], size
        assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
        strips = page.eval_on_selector_all("#hand .slot", "all => all.map(s => s.offsetWidth)")
        assert len(strips) == held and min(strips) >= 24


def test_a_replay_of_eight_open_hands_fits_and_no_menu_is_clipped(page, serve):
    site = serve()
    record = recorded(Rules(players=8, deck=52), names=["champion-v2"] * 8)
    key = site.lobby.review(record)
    page.goto(f"{site.url}#review={key}&at=60&game={site.sit(Game(seed=0))['key']}")
    page.wait_for_selector("#whose")
    page.keyboard.press("n")
    page.click("dialog summary")
    for size in SIZES:
        resize(page, *size)
        assert page.evaluate(OUT_OF_VIEW) == [], size
        assert page.eval_on_selector_all("select", CLIPPED_OPTIONS) == [], size


def test_the_smallest_screens_show_a_replay_whole_and_the_top_of_its_analysis(page, serve):
    site = serve()
    for players in (2, 6):
        record = recorded(Rules(players, hand_size=3, deck=24), seed=7, agent="random")
        page.goto(f"{site.url}#review={site.lobby.review(record)}")
        expect(page.locator(".chart polyline")).to_have_count(players)
        page.locator("#costly .line").first.click()
        page.wait_for_selector("#prompt small")
        for size in SMALLEST:
            resize(page, *size)
            page.evaluate("scrollTo(0, 0), document.querySelector('aside').scrollTo(0, 0)")
            assert page.evaluate(OUT_OF_VIEW) == [], size
            assert page.locator("#prompt").bounding_box()["width"] > 200
            parts = "nav button, #others .plate, #analysis h2:first-child"
            assert page.eval_on_selector_all(parts, CUT_OFF) == [], size
