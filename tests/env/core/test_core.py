"""The public compiled functions, from Python and from a user's Numba code."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import durak_env
from durak_env import DurakError, Game, IllegalMoveError, Rules, SettingError, core
from tests.env.oracle import beats
from tests.env.playing import choose, varied_game


def as_set(rules, cards):
    return sum(1 << rules.cards.index(card) for card in cards if card)


def test_a_position_says_what_its_game_says():
    for seed in range(40):
        game, rng = varied_game(seed)
        rules, position = game.rules, game.to_core()[0]
        while not game.is_over and game.moves_made < 60:
            bout, seats = core.bout(position), range(rules.players)
            assert core.to_play(position) == game.to_play
            assert (bout.number, bout.attacker, bout.defender) == (
                game.bouts,
                game.attacker,
                game.defender,
            )
            assert (bout.limit, bout.attacks, bout.taken) == (
                game.limit,
                len(game.table),
                game.taken,
            )
            assert bout.unbeaten == as_set(rules, (a for a, d in game.table if d is None))
            assert bout.defending == as_set(rules, (d for _, d in game.table))
            assert [core.hand(position, s) for s in seats] == [as_set(rules, h) for h in game.hands]
            assert core.discards(position) == as_set(rules, game.discards)
            depths = range(core.talon_size(position))
            assert tuple(rules.cards[core.talon_card(position, d)] for d in depths) == game.talon
            legal = [core.nth_legal(position, n) for n in range(core.legal_count(position))]
            assert legal == [rules.action(move) for move in game.legal_moves()]
            game.play(move := choose(game.legal_moves(), rng))
            core.play(position, rules.action(move))
        assert core.outcome(position) == (
            game.is_over,
            game.truncated,
            sum(1 << s for s in game.losers),
        )
        assert tuple(core.reward(position, s) for s in range(rules.players)) == game.rewards


def test_actions_and_beating_are_as_the_notation_has_them():
    game = Game(Rules(deck=24), seed=3)
    rules, position = game.rules, game.to_core()[0]
    kinds = ["attack", "defend", "transfer", "show", "take", "pass"]
    for action in range(rules.num_actions):
        move, kind, card = (
            rules.move(action),
            core.kind_of(position, action),
            core.card_of(position, action),
        )
        assert (kinds[kind], rules.cards[card] if card >= 0 else None) == (move.kind, move.card)
        assert core.action(position, kind, card) == action
    assert core.action(position, core.TAKE) == rules.action("take")
    for index, card in enumerate(rules.cards):
        higher = [other for other in rules.cards if beats(str(other), str(card), game.trump)]
        assert core.beaters(position, index) == as_set(rules, higher)
        assert core.count(core.same_rank(position, index)) == 4


@numba.njit
def play_an_opponents_card(position):
    core.play(position, core.lowest(core.hand(position, core.bout(position).defender)))


def test_an_illegal_move_raises_and_changes_nothing():
    positions = Game(seed=0).to_core()
    before = positions.tobytes()
    with pytest.raises(IllegalMoveError):
        play_an_opponents_card(positions[0])
    for action in (-1, 108, 111, 255, 2**62):
        with pytest.raises(IllegalMoveError):
            core.play(positions[0], action)
    assert positions.tobytes() == before


@pytest.mark.parametrize("bad", [-1, 111, 2**40, -(2**63), 2**64, 1.5, None])
@pytest.mark.parametrize(
    "name", ["hand", "reward", "beaters", "talon_card", "nth_legal", "card_of"]
)
def test_no_argument_reads_outside_the_position(name, bad):
    with pytest.raises(DurakError):
        getattr(core, name)(Game(seed=0).to_core()[0], bad)


def test_a_game_in_place_of_a_position_is_told_how_to_become_one():
    for wrong in (Game(seed=0), Game(seed=0).to_core()):
        with pytest.raises(SettingError, match=r"to_core\(\)\[0\]"):
            core.is_over(wrong)
        with pytest.raises(SettingError, match=r"to_core\(\)\[0\]"):
            core.play(wrong, 19)


def test_a_blank_position_has_no_moves():
    blank = core.empty(1)[0]
    core.skip_forced(blank)
    assert core.legal_count(blank) == 0
    with pytest.raises(IllegalMoveError):
        core.play(blank, 0)


def test_a_sampler_deals_the_worlds_of_sample_positions():
    view, world = Game(Rules(players=3), seed=1).view(2), core.empty(1)
    sampler = view.sampler(5)[0]
    for expected in view.sample_positions(4, 5):
        core.sample_world(sampler, world[0])
        assert world.tobytes() == expected.to_core().tobytes()
    assert {core.roll(sampler, 3) for _ in range(50)} == {0, 1, 2}


USERS = """
import numba
from durak_env import Game, core

@numba.njit(cache=True)
def talon(position):
    return core.talon_size(position)

print(talon(core.empty(1)[0]), sum(talon.stats.cache_hits.values()))
"""


def test_a_users_cached_function_never_keeps_an_old_engine(tmp_path):
    package = shutil.copytree(Path(durak_env.__file__).parent, tmp_path / "durak_env")
    (tmp_path / "mine.py").write_text(USERS)

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "mine.py"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [run(), run()] == [["0", "0"], ["0", "1"]]
    source = package / "core" / "position.py"
    source.write_text(source.read_text().replace("return position.cards - ", "return 7 - "))
    assert run() == ["7", "0"]
