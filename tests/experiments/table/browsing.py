"""What a person does on the page, for the tests that drive a browser."""

import pytest

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect
expect.set_options(timeout=60_000)

# Where the first move on offer is, once there is one.
NEXT_CLICK = """() => {
    const find = (selector) => document.querySelector(selector);
    if (find(".result")) return "over";
    const choice = find("dialog[open] [data-move]") ?? find(".legal, #actions [data-move]");
    if (!choice || find("[aria-busy]")) return null;
    const { x, y, width, height } = choice.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
}"""


def sit(page, site, game, opponents="greedy", series=None):
    page.goto(f"{site.url}#game={site.sit(game, opponents, series)['key']}")
    page.wait_for_selector(".plate")


def card(page, name):
    return page.locator(f"#hand .slot:has([data-card='{name}'])")


def on_table(page):
    return page.eval_on_selector_all("#bout [data-card]", "all => all.map(c => c.dataset.card)")


def click_to_the_end(page):
    """Make the first move on offer until the game is over, and count the clicks."""
    clicks = 0
    while (spot := page.wait_for_function(NEXT_CLICK, polling=10).json_value()) != "over":
        page.mouse.click(*spot)
        clicks += 1
    return clicks


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    # The resize event comes before the next frame.
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
