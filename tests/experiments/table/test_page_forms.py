"""The form for a new game, the browser's history, and what a newcomer is told."""

from durak_env import Game, Rules
from tests.experiments.table.browsing import expect, sit


def deal(page):
    with page.expect_response("**/api/games") as dealt:
        page.get_by_role("button", name="Deal").click()
    state = dealt.value.json()
    page.wait_for_url(f"**/#game={state['key']}")
    page.wait_for_selector("main:not([inert]) .plate")
    return state


def test_the_form_keeps_what_was_asked_for_and_forgets_what_was_cancelled(page, serve):
    page.goto(serve(pace=10).url)
    deck, teams = page.locator("[name=deck]"), page.locator("[name=teams]")
    expect(page.locator("#opponents option:checked")).to_have_text("greedy (easy)")
    for players, cards in (("7", "52"), ("2", "36")):
        page.select_option("[name=players]", players)
        expect(deck).to_have_value(cards)
    teams.check()
    page.focus("[name=players]")
    for is_even in (False, True):
        page.keyboard.press("ArrowDown")
        expect(teams).to_be_checked(checked=is_even)
    page.select_option("[name=variant]", "perevodnoy")
    expect(page.locator("#variant-note")).to_contain_text("transfers the attack")

    page.click("dialog summary")
    expect(page.get_by_role("button", name="Deal")).to_be_in_viewport(ratio=1)
    page.fill("[name=hand_size]", "20")
    page.get_by_role("button", name="Deal").click()
    expect(page.locator("#new-dialog .error")).to_contain_text("a smaller hand size")
    assert "422" in page.errors.pop()

    page.keyboard.press("Escape")
    page.click("#new")
    page.select_option("[name=players]", "7")
    assert deal(page)["rules"] == Rules(players=7, deck=52).to_dict()
    page.click("#new")
    page.select_option("[name=players]", "2")
    assert deal(page)["rules"] == Rules().to_dict()


def test_back_and_forward_return_to_a_game_that_can_be_played(page, serve):
    site = serve(rules=Rules(first_attacker=0))
    page.goto(f"{site.url}#game=gone")
    expect(page.locator("#empty")).to_contain_text("no longer open")
    for opener in ("#empty .primary", "#new"):
        page.click(opener)
        key = deal(page)["key"]
    page.evaluate("location.hash = 'game=gone'")
    expect(page.locator("#empty")).to_contain_text("no longer open")
    page.go_back()
    expect(page.locator("#empty")).to_be_hidden()
    page.evaluate("location.hash = ''")
    expect(page.locator("#new-dialog")).to_be_visible()
    page.go_back()
    page.wait_for_selector("main:not([inert]) #felt")
    assert page.url.endswith(key)
    page.keyboard.press("h")
    expect(page.locator("#advice li")).to_have_count(6)
    assert all("404" in error for error in page.errors)
    page.errors.clear()


def test_the_first_game_waits_until_its_rules_have_been_read(newcomer, serve):
    site, primer = serve(), newcomer.locator("#primer")
    sit(newcomer, site, Game(Rules(first_attacker=1, trump="H"), seed=0))
    for words in ("has lost, and is the durak", "6 7 8 9 10 J Q K A", "hearts", "you may throw in"):
        expect(primer).to_contain_text(words)
    assert "transfer" not in primer.text_content()
    assert site.call(f"games/{newcomer.url.partition('=')[2]}")["log"] == []
    newcomer.keyboard.press("Enter")
    expect(newcomer.locator("#log")).to_contain_text("greedy led")

    rules = Rules(4, "perevodnoy", deck=24, hand_size=5, teams=True, trump="C", first_attacker=0)
    sit(newcomer, site, Game(rules, seed=0))
    newcomer.reload()
    expect(newcomer.locator(".plate")).to_have_count(4)
    expect(primer).to_be_hidden()
    newcomer.click("#help")
    for words in ("The team left", "high: 9 10 J", "clubs", "transfers the attack", "up to 5"):
        expect(primer).to_contain_text(words)
