"""Playing in a real headless Chromium."""

import itertools
import re

import pytest

from durak_env import Game, Rules
from durak_experiments.records import read_records
from durak_experiments.table.session import GameSession
from tests.experiments.table.browsing import card, click_to_the_end, expect, on_table, sit
from tests.experiments.table.games import Cheat, barred_transfer, recorded, under_attack


@pytest.mark.parametrize(("variant", "players"), [("podkidnoy", 2), ("perevodnoy", 4)])
def test_a_whole_game_is_played_by_clicks_then_saved_and_analysed(page, serve, variant, players):
    page.goto(serve(seed=1).url)
    page.select_option("[name=players]", str(players))
    page.select_option("[name=variant]", variant)
    page.get_by_label("Opponent 1").first.select_option("expert")
    page.click("dialog summary")
    page.select_option("[name=max_attacks]", "5")
    page.get_by_role("button", name="Deal").click()
    clicks = click_to_the_end(page)

    with page.expect_download() as download:
        page.get_by_text("Save the record").click()
    (record,) = read_records(download.value.path())
    game = record.game
    assert re.fullmatch(r"durak-\d{8}-\d{6}\.jsonl", download.value.suggested_filename)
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
    page.get_by_role("button", name="Pass").click()
    expect(page.locator("#log")).to_contain_text("You passed")
    assert "added" not in page.locator("#log > li").nth(1).text_content()


def test_the_keyboard_gives_hints_and_beliefs_moves_and_undoes(page, serve):
    sit(page, serve(), under_attack())
    page.keyboard.press("h")
    expect(page.locator("#advice li")).to_have_count(4)
    expect(page.locator("#felt .worth")).to_have_count(4)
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


def test_an_uploaded_record_is_stepped_through_and_its_names_stay_text(page, serve, tmp_path):
    name = "<img src=x onerror=alert(1)> AS"
    record = recorded(Rules(deck=12), names=[name, "bot"])
    (tmp_path / "game.jsonl").write_text(record.to_line())
    page.goto(serve().url)
    page.get_by_role("button", name="Cancel").first.click()
    expect(page.locator("main button:visible")).to_have_text(["Start a game", "Open a record"])
    page.get_by_role("button", name="Open a record").click()
    page.set_input_files("[name=file]", tmp_path / "game.jsonl")
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("#mine b")).to_have_text(name)
    expect(page.locator(".legend")).to_contain_text(name)
    expect(page.locator(".fan [data-card]")).to_have_count(12)
    assert page.locator("img[onerror]").count() == 0

    page.keyboard.press("ArrowRight")
    expect(page.locator("#prompt")).to_contain_text(re.compile("^Move 1 of"))
    assert on_table(page) == [str(record.game.history[0][1].card)]
    page.focus("#eyes")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#mine b")).to_have_text("bot")
    for key, move in (("ArrowLeft", "The deal"), ("ArrowRight", "Move 1 of")):
        page.focus("#eyes")
        page.keyboard.press(key)
        expect(page.locator("#prompt")).to_contain_text(move)
        expect(page.locator("#eyes")).to_have_value("1")
    page.reload()
    expect(page.locator("#others .down")).to_have_count(record.game.rewound(1).hand_sizes[0])
    page.click("#run")
    expect(page.locator(".result")).to_be_visible()


def test_a_failing_opponent_and_a_lost_game_are_explained(page, serve):
    site = serve()
    sit(page, site, Game(Rules(first_attacker=1), seed=0), Cheat())
    expect(page.locator("#prompt")).to_contain_text("An opponent failed")
    page.goto(f"{site.url}#game=gone")
    expect(page.locator("#empty")).to_contain_text("no longer open")
    assert [re.search(r"\d{3}", error)[0] for error in page.errors] == ["502", "404"]
    page.errors.clear()


def test_a_game_that_goes_while_it_is_played_offers_a_new_one(page, serve):
    site = serve()
    sit(page, site, under_attack())
    site.call("games", {"opponents": ["greedy"], "replaces": page.url.partition("=")[2]})
    card(page, "9H").click()
    expect(page.locator("#prompt")).to_contain_text("no longer open")
    assert page.locator(".legal").count() == 0
    expect(page.locator("#actions button")).to_have_text(["New game"])
    page.click("#actions button")
    expect(page.locator("[name=variant]")).to_have_value("perevodnoy")
    assert all("404" in error for error in page.errors)
    page.errors.clear()


def test_the_arrow_keys_choose_between_beating_and_transferring(page, serve):
    sit(page, serve(), under_attack())
    card(page, "7S").click()
    for key, focused in (("ArrowUp", "Cancel"), ("ArrowRight", "Beat"), ("ArrowDown", "Transfer")):
        page.keyboard.press(key)
        expect(page.locator("#which-dialog :focus")).to_contain_text(focused)
    page.keyboard.press("Enter")
    expect(page.locator("#log")).to_contain_text("You transferred with 7")


def test_a_barred_transfer_is_explained(page, serve):
    sit(page, serve(), barred_transfer())
    card(page, "7C").click(force=True)
    expect(page.locator("#toast")).to_contain_text("cannot transfer: the attack would not fit")


def test_the_rules_are_shown_and_proposed_again_after_a_reload(page, serve):
    site = serve()
    rules = {"players": 3, "variant": "perevodnoy", "throwers": "neighbours", "draws": False}
    state = site.call("games", {"rules": rules, "opponents": ["expert", "random"]})
    page.goto(f"{site.url}#game={state['key']}")
    page.click("#rules summary")
    for words in ("perevodnoy, 3 players", "neighbours throw in", "No draws", "may transfer"):
        expect(page.locator("#rules")).to_contain_text(words)
    page.click("#new")
    with page.expect_response("**/api/games") as dealt:
        page.get_by_role("button", name="Deal").click()
    assert dealt.value.json()["rules"] == state["rules"]
    assert [seat["name"] for seat in dealt.value.json()["seats"]] == ["You", "expert", "random"]


def test_a_series_keeps_its_tally_through_a_reload_and_sets_the_lead(page, serve):
    site = serve(rules=Rules(players=3, deck=12, hand_size=3, draws=False))
    page.goto(site.url)
    page.select_option("[name=series]", "right")
    page.get_by_role("button", name="Deal").click()
    names, losses = ["You", "greedy 1", "greedy 2"], [0, 0, 0]
    for number in (2, 3):
        click_to_the_end(page)
        session = site.lobby.find(page.url.partition("=")[2], GameSession)
        durak = session.record().game.durak
        losses[durak] += 1
        expect(page.locator(".result")).to_contain_text(f"{names[durak]} lost {losses[durak]}")
        page.get_by_role("button", name="Next game").click()
        expect(page.locator("#series h2")).to_contain_text(f"Game {number}")
        page.reload()
        tally = [f"{name}: {lost}" for name, lost in zip(names, losses, strict=True)]
        expect(page.locator("#series li")).to_have_text(tally)
        assert session.record().game.rewound().defender == durak
    page.click("#new")
    expect(page.locator("[name=series]")).to_have_value("right")
    expect(page.locator("[name=first_attacker]")).to_have_value("")


def test_a_team_game_shows_its_sides_and_names_the_losing_team(page, serve):
    site = serve(rules=Rules(deck=16, hand_size=3, draws=False))
    page.goto(site.url)
    page.check("[name=teams]")
    page.get_by_label("Partner, seat 2").select_option("expert")
    page.get_by_role("button", name="Deal").click()
    expect(page.locator(".side")).to_have_text(["opponent", "partner", "opponent", "your team"])
    expect(page.locator(".plate.ours b")).to_have_text(["expert", "You"])
    expect(page.locator(".side").first).to_have_css("font-size", "12px")
    page.wait_for_selector("#hint:enabled")
    page.keyboard.press("h")
    expect(page.locator("#advice")).to_contain_text("the team not losing")
    click_to_the_end(page)
    game = site.lobby.find(page.url.partition("=")[2], GameSession).record().game
    ending = {
        (0, 2): "Your team has lost: You and expert.",
        (1, 3): "The other team has lost: greedy 1 and greedy 3.",
    }
    expect(page.locator(".result h2")).to_have_text(ending[game.losers])
    expect(page.locator(".role.lost")).to_have_count(1)
    durak = page.locator(".plate:has(.role.durak) b")
    expect(durak).to_have_text(["You", "greedy 1", "expert", "greedy 3"][game.durak])
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("#analysis")).to_contain_text("Chance of the team not losing")
    page.click("#new")
    expect(page.locator("[name=teams]")).to_be_checked()
    page.select_option("[name=players]", "3")
    expect(page.locator("[name=teams]")).not_to_be_checked()
