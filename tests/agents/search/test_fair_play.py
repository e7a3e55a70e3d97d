"""What every built-in player owes the table: legal moves, from its own view alone."""

import _thread
import threading
import time
import zlib

import pytest

from durak_agents import load, solve
from durak_env import Game, Rules

TABLES = [
    Rules(),
    Rules(variant="perevodnoy", show_trump=True, players=3),
    Rules(players=6, throwers="neighbours", five_card_limit="first_discard"),
    Rules(players=8, deck=52, max_attacks=None, throw_after_take=False),
    Rules(deck=6, suits=2, hand_size=2, throwers="none", draws=False),
    Rules(players=4, teams=True),
    Rules(players=6, teams=True, variant="perevodnoy", throwers="neighbours"),
]
TRAINED_ON = [Rules(), Rules(variant="perevodnoy", players=3), Rules(players=6)]
DEALT = Game(seed=0)


@pytest.mark.parametrize(
    "name",
    ["greedy", "expert", "ismcts:iterations=30", "champion-v2:worlds=4", "champion:worlds=4"],
)
@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_redealing_the_hidden_cards_never_changes_a_move(name, rules):
    redealt = 0
    for seed in range(3):
        game, agent, twin = Game(rules, seed), load(name, seed), load(name, seed)
        while (seat := game.to_play) is not None:
            other = game.view(seat).sample_game(len(game.history))
            redealt += other.hands != game.hands
            move = agent.act(game.view(seat))
            assert twin.act(other.view(seat)) == move
            game.play(move)
    assert redealt


@pytest.mark.parametrize(
    ("name", "tables", "games", "checksum"),
    [
        ("expert-v1", TABLES[:3], 20, 3512909643),
        ("ismcts-v1", TABLES[:3], 1, 4012128687),
        ("net-v1", TRAINED_ON, 5, 2970157432),
        ("net-v2", TRAINED_ON, 5, 888745256),
        ("net-v3", [*TRAINED_ON, Rules(deck=24), Rules(8, deck=52, teams=True)], 5, 573676204),
        ("net-v4", [*TRAINED_ON, Rules(deck=24), Rules(8, deck=52, teams=True)], 5, 1867340514),
        ("champion-v1", TRAINED_ON, 1, 2287956909),
        ("champion-v2", TRAINED_ON, 1, 3898699937),
        ("champion-v3", TRAINED_ON, 1, 356938350),
        ("champion-v4", [*TRAINED_ON, Rules(4, teams=True)], 1, 2410699648),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_version_keeps_its_moves(name, tables, games, checksum):
    moves = []
    for rules in tables:
        for seed in range(games):
            game, agent = Game(rules, seed), load(name, seed)
            while not game.is_over:
                game.play(agent.act(game.view(game.to_play)))
            moves += game.to_dict()["moves"]
    assert zlib.crc32(" ".join(moves).encode()) == checksum


@pytest.mark.parametrize(
    "search",
    [
        lambda game, seconds: solve(game, nodes=10**15, seconds=seconds),
        lambda game, seconds: load("ismcts", seconds=seconds).act(game.view(game.to_play)),
        lambda game, seconds: load("champion", seconds=seconds).values(DEALT.view(DEALT.to_play)),
    ],
    ids=["solve", "ismcts", "champion"],
)
def test_ctrl_c_ends_a_long_search(search):
    game = Game(Rules(deck=52), seed=0)
    search(game, 0.01)  # so that it is not the compiler that is interrupted
    ctrl_c, start = threading.Timer(0.1, _thread.interrupt_main), time.monotonic()
    ctrl_c.start()
    with pytest.raises(KeyboardInterrupt):
        search(game, 120)
    assert time.monotonic() - start < 120
