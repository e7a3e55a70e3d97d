"""One gesture makes one choice, and the card that looks chosen is the one that is played."""

import io
import time

import numpy as np
import pytest

from durak_env import Game
from tests.experiments.table.browsing import card, expect, on_table, resize, sit
from tests.experiments.table.games import under_attack

CHOSEN = 0x2F, 0x9B, 0xFF


def looking_chosen(page):
    """The cards that a screenshot shows with a bold blue line along their top."""
    image = pytest.importorskip("PIL.Image").open(io.BytesIO(page.screenshot()))
    blue = (np.array(image.convert("RGB")) == CHOSEN).all(axis=2)
    found = []
    for drawn in page.locator("#hand .card").all():
        box = drawn.bounding_box()
        x, top = round(box["x"] + box["width"] / 2), round(box["y"])
        if blue[top - 10 : top + 10, x].sum() >= 5:
            found.append(drawn.get_attribute("data-card"))
    return found


def hold(page, key):
    for _ in range(4):
        page.keyboard.down(key)
    page.keyboard.up(key)


def test_one_card_looks_chosen_by_keys_or_mouse_also_after_a_resize_and_enter_plays_it(page, serve):
    sit(page, serve(pace=10), Game.from_position(hands=["6H 7H 8H 9H", "AH AD"], trump="S"))
    assert looking_chosen(page) == []
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    assert looking_chosen(page) == ["7H"]
    card(page, "9H").hover()
    assert looking_chosen(page) == ["9H"]
    page.keyboard.press("ArrowLeft")
    resize(page, 900, 700)
    assert looking_chosen(page) == ["8H"]
    page.keyboard.press("Enter")
    expect(page.locator("#bout .card")).to_have_attribute("data-card", "8H")


def test_a_double_tap_does_not_answer_the_question_that_it_raises(phone, serve):
    sit(phone, serve(pace=10), under_attack())
    box, began = card(phone, "7S").bounding_box(), time.time()
    spot = {"x": box["x"] + 20, "y": box["y"] + 20}
    screen, dialog = phone.context.new_cdp_session(phone), phone.locator("#which-dialog")

    def tap(seconds):
        """At a stated time, however busy the machine is."""
        for kind, points in (("touchStart", [spot]), ("touchEnd", [])):
            touch = {"type": kind, "touchPoints": points, "timestamp": began + seconds}
            screen.send("Input.dispatchTouchEvent", touch)

    tap(0)
    expect(dialog).to_be_visible()
    assert phone.evaluate(
        "({x, y}) => document.elementFromPoint(x, y).closest('dialog button')", spot
    )
    tap(0.12)
    resize(phone, 390, 844)
    assert dialog.is_visible() and on_table(phone) == ["7H"]
    tap(1)
    expect(dialog).to_be_hidden()


def test_a_held_enter_and_a_double_click_on_undo_each_make_one_choice(page, serve):
    sit(page, serve(), under_attack())
    card(page, "7S").focus()
    hold(page, "Enter")
    assert page.locator("#which-dialog").is_visible() and on_table(page) == ["7H"]
    page.keyboard.press("Escape")

    card(page, "9H").click()
    expect(page.locator("#prompt")).to_contain_text("Beat 9")
    page.keyboard.press("t")
    expect(page.locator("#log")).to_contain_text("You picked up")
    page.hover("#undo")
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        assert count == 1 or page.locator("#undo").is_enabled()
        expect(page.locator("#log")).not_to_contain_text("You took")
    assert on_table(page) == ["7H", "9H", "9D"]


def test_neither_a_held_enter_nor_n_and_enter_runs_past_a_game_of_a_series(page, serve):
    sit(page, serve(), Game.from_position(hands=["7H", "6C 6D"], trump="S"), series="left")
    page.keyboard.press("ArrowRight")
    page.keyboard.down("Enter")
    expect(page.get_by_role("button", name="Next game")).to_be_focused()
    hold(page, "Enter")
    assert page.get_by_role("button", name="Next game").is_enabled()

    address = page.url
    page.keyboard.press("n")
    expect(page.locator("#at-stake")).to_contain_text("ends your series")
    page.keyboard.press("Enter")
    expect(page.locator("#new-dialog")).to_be_hidden()
    assert page.url == address
    expect(page.locator(".result h2")).to_have_text("greedy has lost, and is the durak.")


def test_a_pass_is_made_as_soon_as_the_setting_asks_for_it(page, serve):
    sit(page, serve(), Game.from_position(hands=["7H 9C", "6C 6D"], trump="S"))

    def pass_for_me(wanted):
        page.click("#settings")
        page.set_checked("[name=autoPass]", wanted)
        page.keyboard.press("Escape")

    pass_for_me(False)
    card(page, "7H").click()
    expect(page.locator("#actions button")).to_have_text(["Pass"])
    pass_for_me(True)
    expect(page.locator("#log")).to_contain_text("greedy picked up")


def test_the_menu_of_beliefs_outlasts_the_opponents_moves(page, serve):
    sit(page, serve(), under_attack())
    page.keyboard.press("b")
    page.select_option("#holder", label="With the talon")
    page.focus("#holder")
    card(page, "9H").evaluate("slot => slot.click()")
    expect(page.locator("#belief td:not(:empty)")).to_have_count(2)
    expect(page.locator("#holder")).to_be_focused()
    expect(page.locator("#holder option:checked")).to_have_text("With the talon")
