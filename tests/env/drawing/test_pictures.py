import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from durak_env import Game, Rules, SettingError
from durak_env.drawing import cards, to_image, to_svg
from durak_env.drawing.raster import paint
from durak_env.drawing.scene import HEIGHT, WIDTH, scene
from durak_env.drawing.shapes import Placed


def played(rules, moves, seed=0):
    game, random = Game(rules, seed), np.random.default_rng(seed)
    while len(game.history) < moves and not game.is_over:
        legal = game.legal_moves()
        game.play(legal[random.integers(len(legal))])
    return game


def faces(table):
    names = set(map(str, table.rules.cards))
    parts = scene(table).parts
    return [part for part in parts if isinstance(part, Placed) and part.figure.name in names]


@pytest.mark.parametrize("players", range(2, 9))
def test_every_held_card_is_drawn_once_and_within_the_picture(players):
    for moves in (0, 30, 150, 10_000):
        game = played(Rules(players=players, deck=52), moves)
        lying = [card for pair in game.table for card in pair if card] + list(game.talon[-1:])
        drawn = faces(game)
        assert sorted(p.figure.name for p in drawn) == sorted(map(str, sum(game.hands, (*lying,))))
        assert all(40 < part.x < WIDTH - 40 and 60 < part.y < HEIGHT - 60 for part in drawn)


def test_a_view_looks_the_same_whatever_the_hidden_cards_are():
    game = played(Rules(players=3), 25)
    other = game.view(1).sample_game(seed=1)
    assert to_svg(other.view(1)) == to_svg(game.view(1))
    assert to_image(other.view(1)) == to_image(game.view(1))
    assert to_image(other) != to_image(game)


def test_a_defending_card_covers_the_card_that_it_beats():
    game = Game.from_position(hands=["7H 7D 9C", "8H 6C 6D"], trump="S")
    for move in ("attack 7H", "attack 7D", "pass", "defend 8H"):
        game.play(move)
    at = {part.figure.name: (layer, part.x) for layer, part in enumerate(faces(game))}
    assert at["8H"][0] > at["7H"][0]
    assert 0 < at["8H"][1] - at["7H"][1] < at["7D"][1] - at["8H"][1]


def test_no_two_cards_look_alike_even_without_colour():
    deck = Rules(deck=52).cards
    inked = {(np.array(paint(cards.face(card)).convert("L")) < 160).tobytes() for card in deck}
    assert len(inked) == 52


def test_jupyter_gets_a_picture_that_defines_all_that_it_uses():
    game = played(Rules(), 12)
    for table in (game, game.view(0)):
        picture = table._repr_svg_()
        defined = {element.get("id") for element in ElementTree.fromstring(picture).iter()}
        assert f"durak-{game.hands[0][0]}" in defined
        assert set(re.findall(r'href="#([^"]+)"', picture)) <= defined


def test_names_stay_text():
    names = ["<b>&\x00\n</b>", "Дурак" * 50]
    root = ElementTree.fromstring(to_svg(Game(seed=0), names))
    assert "0: <b>&  </b>" in [element.text for element in root]
    assert to_image(Game(seed=0), names).size == (WIDTH, HEIGHT)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((Game(seed=0), ["one"]), "one for each seat"), (("7H",), "only a Game or a View")],
)
def test_what_cannot_be_drawn_is_refused(arguments, message):
    with pytest.raises(SettingError, match=message):
        to_svg(*arguments)


def test_only_pixels_need_a_drawing_library():
    code = """
import sys, durak_env
assert not {"PIL", "pygame", "matplotlib"} & set(sys.modules)
sys.modules["PIL"] = None
assert durak_env.Game(seed=0)._repr_svg_()
aec = durak_env.env(render_mode="rgb_array")
aec.reset()
try:
    aec.render()
except durak_env.MissingExtraError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "[render]" in done.stdout


def test_teams_are_named_and_every_loser_is_marked():
    game = played(Rules(players=4, teams=True, draws=False), 10_000)
    picture = to_svg(game)
    assert (picture.count(">team 1<"), picture.count(">team 2<")) == (2, 2)
    assert picture.count(">durak, ") == picture.count(">lost, ") == 1
    assert "team" not in to_svg(Game(Rules(players=4), seed=0))
