"""The page in a real headless Chromium. DURAK_CHROMIUM names one that is not on the PATH."""

import itertools
import os
import re
import shutil

import pytest

from durak_env import Game, Rules
from durak_experiments.records import read_records
from tests.experiments.table.games import Cheat, recorded, under_attack

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = playwright.expect

FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
# Where the first move on offer is, once there is one.
NEXT_CLICK = """() => {
    const find = (selector) => document.querySelector(selector);
    if (find(".result")) return "over";
    const choice = find("dialog[open] [data-move]") ?? find(".legal, #actions [data-move]");
    if (!choice || find("[aria-busy]")) return null;
    const { x, y, width, height } = choice.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
}"""
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 667}


@pytest.fixture(scope="module")
def browser():
    names = os.getenv("DURAK_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("no Chromium was found; install one, or set DURAK_CHROMIUM")
    expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=FLAGS.split())


@pytest.fixture
def page(serve, browser):
    """A page that must log no errors and ask no server but its own."""
    page = browser.new_page(viewport=DESKTOP, reduced_motion="reduce")
    page.set_default_timeout(60_000)
    page.errors, asked = [], []
    page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
    page.on("pageerror", page.errors.append)
    page.on("request", lambda request: asked.append(request.url))
    yield page
    page.close()
    assert page.errors == []
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in asked)


def sit(page, site, game, opponents="greedy"):
    page.goto(f"{site.url}#game={site.sit(game, opponents)['key']}")
    page.wait_for_selector(".plate")


def card(page, name):
    return page.locator(f"#hand .slot:has([data-card='{name}'])")


def on_table(page):
    return page.eval_on_selector_all("#bout [data-card]", "all => all.map(c => c.dataset.card)")


@pytest.mark.parametrize(("variant", "players"), [("podkidnoy", 2), ("perevodnoy", 4)])
def test_a_whole_game_is_played_by_clicks_then_saved_and_analysed(page, serve, variant, players):
    page.goto(serve(seed=1).url)
    page.select_option("[name=players]", str(players))
    page.select_option("[name=variant]", variant)
    page.get_by_label("Opponent 1").first.select_option("expert")
    page.click("summary")
    page.select_option("[name=max_attacks]", "5")
    page.get_by_role("button", name="Deal").click()
    clicks = 0
    while (spot := page.wait_for_function(NEXT_CLICK, polling=10).json_value()) != "over":
        page.mouse.click(*spot)
        clicks += 1

    with page.expect_download() as download:
        page.get_by_text("Save the record").click()
    (record,) = read_records(download.value.path())
    game = record.game
    assert game.is_over and game.rules == Rules(players, variant, max_attacks=5)
    assert record.agents[:2] == ("human", "expert-v1")
    assert clicks >= sum(seat == 0 and move.kind != "pass" for seat, move in game.history) > 5
    expect(page.locator("#log > li")).to_have_count(len(game.history))
    expect(page.locator(".role.durak")).to_have_count(int(game.durak is not None))

    page.get_by_role("button", name="Analyse").click()
    expect(page.locator(".chart polyline")).to_have_count(players)
    page.locator("#analysis .line").first.click()
    expect(page.locator("#prompt")).to_contain_text("better")


def test_a_card_that_could_beat_or_transfer_asks_which(page, serve):
    sit(page, serve(), under_attack())
    expect(page.locator(".legal")).to_have_count(2)
    card(page, "7S").click()
    page.keyboard.press("Escape")
    assert on_table(page) == ["7H"]
    card(page, "7S").click()
    page.get_by_role("button", name="Transfer to greedy").click()
    expect(page.locator("#log")).to_contain_text("You transferred with 7")


def test_an_illegal_card_says_why_and_two_clicks_at_once_move_once(page, serve):
    sit(page, serve(pace=10), under_attack())
    card(page, "8C").click(force=True)
    expect(page.locator("#toast")).to_contain_text("does not beat")
    card(page, "9H").evaluate("slot => { slot.click(); slot.click(); }")
    expect(page.locator("#log > li")).to_have_count(3)
    assert on_table(page) == ["7H", "9H"]


def test_a_double_click_does_not_play_the_card_that_slides_under_it(page, serve):
    sit(page, serve(), Game.from_position(hands=["7H 7C 7D", "8H 6C 9D"], trump="S"))
    card(page, "7C").hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("#hand .legal")).to_have_count(2)
    page.get_by_role("button", name="Done").click()
    expect(page.locator("#log")).to_contain_text("You ended the volley")
    assert "added" not in page.locator("#log > li").nth(1).text_content()


def test_the_keyboard_gives_hints_and_beliefs_moves_and_undoes(page, serve):
    sit(page, serve(), under_attack())
    page.keyboard.press("h")
    expect(page.locator("#advice li")).to_have_count(4)
    expect(page.locator("#felt .worth")).to_have_count(3)
    expect(page.locator("#adviser")).to_have_text("Adviser: ismcts:iterations=40")
    page.keyboard.press("b")
    expect(page.locator("#belief td:not(:empty)")).to_have_count(3)
    expect(page.locator(".guesses > span")).to_have_count(2)
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#prompt")).to_contain_text("Beat 9")
    page.keyboard.press("u")
    expect(page.locator("#prompt")).to_contain_text("Beat 7")
    page.keyboard.press("t")
    expect(page.locator("#log")).to_contain_text("You picked up 1 card")


def test_a_reload_keeps_the_game(page, serve):
    sit(page, serve(), under_attack())
    card(page, "9H").click()
    expect(page.locator("#prompt")).to_contain_text("Beat 9")
    page.reload()
    expect(page.locator("#prompt")).to_contain_text("Beat 9")
    assert on_table(page) == ["7H", "9H", "9D"]


def test_forced_and_chosen_moves_keep_the_pace_and_the_last_card_is_seen(page, serve):
    page.emulate_media(reduced_motion="no-preference")
    rules, hands = Rules(players=3, max_attacks=1), ["7H AD", "8H 9H", "6C 6D"]
    sit(page, serve(pace=0.25), Game.from_position(rules, hands=hands, trump="S"))
    page.evaluate("""() => {
        window.shown = [];
        const note = () => shown.push([performance.now(), bout.querySelectorAll(".card").length]);
        new MutationObserver(note).observe(bout, { childList: true });
    }""")
    card(page, "7H").click()
    page.wait_for_function("() => shown.length >= 6")
    times, cards = zip(*page.evaluate("shown")[:6], strict=True)
    # The lead, its forced pass, the chosen defence that ends the bout, the clearing, a forced lead.
    assert cards[:5] == (1, 1, 2, 0, 1)
    assert all(later - earlier > 200 for earlier, later in itertools.pairwise(times))


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_each_of_24_cards_can_be_clicked_at_a_table_of_six(page, serve, size):
    rules = Rules(players=6, deck=52)
    hands = [rules.cards[:24], *(rules.cards[at : at + 5] for at in range(24, 49, 5))]
    page.set_viewport_size(size)
    sit(page, serve(), Game.from_position(rules, hands=hands, talon=rules.cards[49:]))
    boxes = [slot.bounding_box() for slot in page.locator("#hand .legal").all()]
    assert len(boxes) == 24 and min(min(box["width"], box["height"]) for box in boxes) >= 24
    assert max(box["y"] + box["height"] for box in boxes) <= size["height"]
    assert page.evaluate("""() => [...document.querySelectorAll("#hand .slot")].every((slot) => {
        const { x, y, width, height } = slot.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2) === slot;
    }) && document.documentElement.scrollWidth <= innerWidth""")


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_full_bout_leaves_the_hand_in_sight(page, serve, size):
    game = Game.from_position(
        hands=["7H 7D 7C 8S 8D 9C", "6H 6D 6C 6S 7S 8H"], trump="S", attacker=1
    )
    volley = [f"attack 6{suit}" for suit in "HDCS"]
    answers = [f"defend {card}" for card in ("7H", "7D", "7C", "8S")]
    for move in (*volley, "pass", *answers, "attack 7S", "attack 8H", "pass"):
        game.play(move)
    page.set_viewport_size(size)
    sit(page, serve(), game)
    assert on_table(page) == ["6H", "7H", "6D", "7D", "6C", "7C", "6S", "8S", "7S", "8H"]
    hand = page.locator("#hand").bounding_box()
    assert hand["y"] + hand["height"] <= size["height"] - 20


def test_an_uploaded_record_is_stepped_through_and_its_names_stay_text(page, serve, tmp_path):
    name = "<img src=x onerror=alert(1)> AS"
    record = recorded(Rules(deck=12), names=[name, "bot"])
    (tmp_path / "game.jsonl").write_text(record.to_line())
    page.goto(serve().url)
    page.get_by_role("button", name="Cancel").first.click()
    page.click("#open")
    page.set_input_files("[name=file]", tmp_path / "game.jsonl")
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("#mine b")).to_have_text(name)
    expect(page.locator(".legend")).to_contain_text(name)
    expect(page.locator(".fan [data-card]")).to_have_count(12)
    assert page.locator("img[onerror]").count() == 0

    page.keyboard.press("ArrowRight")
    expect(page.locator("#prompt")).to_contain_text(re.compile("^1/"))
    assert on_table(page) == [str(record.game.history[0][1].card)]
    page.select_option("#eyes", "1")
    expect(page.locator("#mine b")).to_have_text("bot")
    page.reload()
    expect(page.locator("#others .down")).to_have_count(record.game.rewound(1).hand_sizes[0])
    page.click("#run")
    expect(page.locator(".result")).to_be_visible()


def test_a_failing_opponent_and_a_lost_game_are_explained(page, serve):
    site = serve()
    sit(page, site, Game(Rules(first_attacker=1), seed=0), Cheat())
    expect(page.locator("#prompt")).to_contain_text("An opponent failed")
    page.goto(f"{site.url}#game=gone")
    expect(page.locator("#new-dialog .error")).to_contain_text("no longer open")
    assert [re.search(r"\d{3}", error)[0] for error in page.errors] == ["502", "404"]
    page.errors.clear()
