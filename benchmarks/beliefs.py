"""How well, and how fast, each belief names the hidden cards: `python benchmarks/beliefs.py`.

Seat 0 is `expert`. At one of its choices in each game, picked at random while the talon has cards
face down, each belief deals some worlds. The log-loss is the mean, over the cards that the seat
cannot place, of -ln(the share of those worlds that have the card where it really is).
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from durak_agents import infer_worlds, load
from durak_env import Game, Positions, Rules, View, ViewBatch

OPPONENTS = "greedy", "expert", "net"
GUESS = "net:temperature=4"  # a wrong opponent, for which no move is impossible


def choices(opponent: str, games: int) -> list[Game]:
    played = Positions.deal(Rules(), games, 0, purpose="evaluation")
    played.play_out(["expert", opponent], 0)
    random, picked = np.random.default_rng(0), []
    for i in range(games):
        along = Positions.along(played.game(i))
        is_choice = (along.to_play == 0) & (along.action_mask().sum(axis=1) > 1)
        picked.append(along.game(random.choice(np.flatnonzero(is_choice & (along.talon_size > 1)))))
    return picked


def log_loss(game: Game, worlds: Positions) -> float:
    """Each share gets half a world more, so that a card that none has right has a finite loss."""
    held = set(game.hands[1]) - set(game.known_cards[1])
    hands = [worlds.game(i).hands[1] for i in range(len(worlds))]
    cards = (*held, *game.talon[:-1])
    right = np.array([sum((card in hand) == (card in held) for hand in hands) for card in cards])
    return float(-np.log((right + 0.5) / (len(worlds) + 1)).mean())


def beliefs(opponent: str, count: int) -> dict[str, Callable[[View, int], Positions]]:
    net: Any = load("net")
    agent, guess = load(opponent), load(GUESS)

    def learned(view: View, seed: int) -> Positions:
        odds = net.evaluator.belief(ViewBatch.of([view]))[0]
        return view.sample_positions(count, seed, odds=odds)

    return {
        "uniform": lambda view, seed: view.sample_positions(count, seed),
        f"learned by {net.name}": learned,
        "inferred": lambda view, seed: infer_worlds(view, agent, count, seed),
        f"inferred as if from {GUESS}": lambda view, seed: infer_worlds(view, guess, count, seed),
    }


def measure(opponent: str, games: int, count: int) -> None:
    picked = choices(opponent, games)
    for name, deal in beliefs(opponent, count).items():
        deal(picked[0].view(0), 0)  # It may have to compile.
        losses, seconds = [], 0.0
        for seed, game in enumerate(picked):
            view, start = game.view(0), time.process_time()
            worlds = deal(view, seed)
            seconds += time.process_time() - start
            losses.append(log_loss(game, worlds))
        margin = 1.96 * np.std(losses, ddof=1) / np.sqrt(games)
        print(
            f"{opponent}, {name}: log-loss {np.mean(losses):.3f} ± {margin:.3f}, "
            f"{1000 * seconds / games:.1f} ms",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opponents", nargs="*", default=OPPONENTS)
    parser.add_argument("--games", type=int, default=50)
    parser.add_argument("--worlds", type=int, default=200)
    arguments = parser.parse_args()
    for name in arguments.opponents:
        measure(name, arguments.games, arguments.worlds)
