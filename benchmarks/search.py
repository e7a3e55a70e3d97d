"""Speed of the expert, the solver and the searchers on one core: `python benchmarks/search.py`."""

import argparse
import resource
import time

import numpy as np

from durak_agents import load, solve
from durak_env import Game, Layout, Positions, Rules
from durak_experiments import evaluate

VARIANTS = ("podkidnoy", "perevodnoy")
NODES = 6_000_000  # a little over a second


def endgames(rules: Rules, cards: int, number: int) -> list[Game]:
    """The first deals in which expert (seat 0) and greedy hold `cards` as the talon runs out."""
    layout, found, first = Layout(rules), [], 0
    while len(found) < number:
        games = Positions.deal(rules, np.arange(first, first + 4096), 0, purpose="evaluation")
        first += len(games)
        while (early := layout.split(games.observation())["talon_size"] > 0).any():
            by_seat = [games.choose(name, where=early) for name in ("expert", "greedy")]
            games.step(np.where(games.to_play == 0, *by_seat), where=early)
        held = layout.split(games.observation())["hand_sizes"].sum(axis=1)
        found += map(games.game, np.flatnonzero((held == cards) & ~games.is_over))
    return found[:number]


def time_expert() -> None:
    evaluate("expert", "expert", games=2)
    start = time.process_time()
    games = evaluate("expert", "expert", games=200_000).games
    print(f"expert against itself: {games / (time.process_time() - start):,.0f} games a second")


def time_solver(number: int) -> None:
    solve(Game.from_position(hands=["7H AS", "8H 6C"], trump="S"))
    for variant in VARIANTS:
        for cards in (12, 16, 20):
            seconds, solved, every_move = [], [], []
            for game in endgames(Rules(variant=variant), cards, number):
                start = time.process_time()
                solution = solve(game, nodes=NODES)
                seconds.append(time.process_time() - start)
                solved.append(solution.value is not None and seconds[-1] <= 1)
                if cards == 12:
                    assert None not in solution.values.values()
                    every_move.append(time.process_time() - start)
            print(
                f"solve, {variant}, {cards} cards: median {np.median(seconds) * 1000:.2f} ms; "
                f"{np.mean(solved):.0%} within 1 s"
            )
            if every_move:
                print(f"  with every move's value: median {np.median(every_move) * 1000:.2f} ms")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def time_searcher(name: str, number: int) -> None:
    agent, other = load(name, seed=0), load("greedy")
    evaluate(name, other, games=2)
    solve(Game(seed=0), nodes=10_000)
    for rules in (*(Rules(variant=variant) for variant in VARIANTS), Rules(players=6)):
        seconds = []
        for slot in range(number):
            game = Game(rules, 0, slot=slot, purpose="evaluation")
            while (seat := game.to_play) is not None:
                view, start = game.view(seat), time.process_time()
                move = (other if seat else agent).act(view)
                spent = time.process_time() - start
                if seat == 0 and view.legal_moves()[1:]:
                    seconds.append(spent)
                game.play(move)
        mean, longest = np.mean(seconds) * 1000, max(seconds) * 1000
        print(f"{name}, {rules}: mean {mean:.2f} ms a choice, longest {longest:.1f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--endgames", type=int, default=100, help="of each size and variant")
    parser.add_argument("--games", type=int, default=30, help="for a searcher, at each table")
    arguments = parser.parse_args()
    time_expert()
    time_solver(arguments.endgames)
    for searcher in ("ismcts", "net", "champion"):
        time_searcher(searcher, arguments.games)
