"""Threads that share a game, a batch or an agent get an error or a right result."""

import contextlib
import sys
from concurrent.futures import ThreadPoolExecutor

import durak_env
from durak_agents import load
from durak_env import DurakError, Game, GameBatch, Positions
from tests.env.playing import oracle_of


def race(work, times):
    def repeat():
        for n in range(times):
            with contextlib.suppress(DurakError, IndexError):  # The other thread moved first.
                work(n)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(2) as pool:
            for job in [pool.submit(repeat) for _ in range(2)]:
                job.result()
    finally:
        sys.setswitchinterval(interval)


def assert_sound(game):
    assert oracle_of(game).hands == [set(map(str, hand)) for hand in game.hands]


def test_two_threads_play_and_sample_in_one_game():
    games = [Game(seed=seed) for seed in range(20)]

    def work(n):
        game = games[n // 50]
        game.play(game.legal_moves()[0])
        game.view(0).sample_game(n)

    race(work, 1000)
    for game in games:
        assert game.moves_made > 30
        assert_sound(game)


def test_two_threads_step_one_batch_and_one_set_of_positions():
    batch, positions = GameBatch(size=64, seed=0), Positions.deal(slots=64, seed=0)
    batch.reset()

    def work(n):
        batch.step(batch.positions().choose("random", n))
        batch.tokens()
        positions.step(positions.choose("random", n))

    race(work, 100)
    for i in range(64):
        assert batch.game(i).moves_made or batch.episodes[i]
        assert_sound(batch.game(i))
        assert_sound(positions.game(i))


def test_two_threads_step_one_pettingzoo_environment():
    aec = durak_env.env()

    def work(n):
        aec.view().sample_game(0)
        aec.step(int(aec.last()[0]["action_mask"].argmax()))

    for seed in range(20):
        aec.reset(seed=seed)
        race(work, 30)
    with contextlib.suppress(DurakError):
        assert_sound(aec.game)


def test_two_threads_ask_one_champion():
    game = Game.from_position(hands=["7H AS 9D KS 6D", "8H 6C 10D QS"], trump="S")
    views = [game.view(0), Game(seed=1).view(Game(seed=1).to_play)]
    agent = load("champion:worlds=2", seed=0)
    expected, found = [load("champion:worlds=2", seed=0).act(view) for view in views], []
    race(lambda n: found.append(agent.act(views[n % 2]) == expected[n % 2]), 20)
    assert found == [True] * 40
