"""How near a deterministic policy gets to equilibrium: `python benchmarks/mixing.py`."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from durak_env import PRESETS, Rules
from durak_experiments.exploit import growth, strategies
from durak_experiments.exploit.cfr import CfrPlus
from durak_experiments.exploit.deals import count_decks
from durak_experiments.exploit.tree import Floats, Tree

MAX_HISTORIES, MAX_DECKS = 1_000_000, 20_000
ITERATIONS = 150  # of CFR+
DRAWS = 4  # from the equilibrium, to start from besides its likeliest moves
ROUNDING = 1e-9

# The deck, its suits and the hand. At least one card of the talon is hidden.
CARDS = [
    (deck, suits, hand)
    for deck, suits, hand in itertools.product(range(4, 9), range(1, 5), range(1, 4))
    if deck % suits == 0 and deck >= 2 * hand + 2
]
OPTIONS: list[dict[str, Any]] = [
    {},
    {"draws": False},
    {"first_attacker": None},
    {"max_attacks": 1},
    {"throwers": "none"},
    {"throw_after_take": False},
    {"variant": "perevodnoy"},
    {"variant": "perevodnoy", "show_trump": True},
]
BOUTS = 500, 3, 2  # Only a low limit lets eight cards fit, or a game that can cycle.


def small_games() -> Iterator[Tree]:
    """Rules that make no difference to the tree count once."""
    seen = set()
    for (deck, suits, hand), options, bouts in itertools.product(CARDS, OPTIONS, BOUTS):
        cards = {"deck": deck, "suits": suits, "hand_size": hand, "max_bouts": bouts}
        rules = Rules.of(PRESETS["small"], **cards | options)
        if count_decks(rules) > MAX_DECKS:
            continue
        histories, is_endless = growth.estimate_histories(rules)
        if histories <= MAX_HISTORIES and not is_endless:
            tree = Tree.of(rules)
            key = tree.histories, tree.sequences, len(tree.ends), tree.payoffs[:, 0].sum().round(9)
            if len(tree.ends) and key not in seen:
                seen.add(key)
                yield tree


def best_deterministic(tree: Tree) -> float:
    """The least exploitability that is found: an upper bound on the least there is."""
    solver, random = CfrPlus(tree), np.random.default_rng(0)
    solver.iterate(ITERATIONS)
    equilibrium, seats = solver.average(), tree.rules.players
    decisions = np.repeat(np.arange(-1, tree.decisions), np.diff(tree.starts, prepend=0))
    least = np.full(seats, np.inf)  # that each seat's best response gets
    for draw in range(1 + DRAWS):
        # Dividing by exponential noise makes the likeliest move a drawn one.
        weights = equilibrium / random.exponential(size=tree.sequences) if draw else equilibrium
        chosen = np.lexsort((-weights, decisions))[tree.starts[:-1]]
        least = np.minimum(least, improved(tree, chosen, decisions))
        if least.sum() < ROUNDING:
            break
    return max(0.0, float(least.sum())) / seats


def improved(tree: Tree, chosen: Any, decisions: Any) -> Floats:
    """The best responses' values, once no change of one `chosen` move lowers them."""

    def strategy(moves: Any) -> Floats:
        return np.bincount(moves, minlength=tree.sequences).astype(float)

    judged = strategies.judge(tree, strategy(chosen))
    while judged.nash_conv > ROUNDING:
        # Only a move that does better against the present best response can help.
        own = strategy(chosen)
        gains = strategies.immediate_gains(tree, strategies.reach(tree, judged.best_response))
        strategies.back_up(tree.parents, tree.starts, own, gains)
        is_reached = strategies.reach(tree, own)[tree.parents[decisions]] * (decisions >= 0)
        for move in np.flatnonzero(is_reached * (gains - gains[chosen[decisions]]) > ROUNDING):
            changed = chosen.copy()
            changed[decisions[move]] = move
            tried = strategies.judge(tree, strategy(changed))
            if tried.nash_conv < judged.nash_conv - ROUNDING:
                chosen, judged = changed, tried
                break
        else:
            break
    return judged.best_values


if __name__ == "__main__":
    found = {}
    for game in small_games():
        found[game.rules] = gap = round(best_deterministic(game), 4)
        print(f"{gap:.4f}  {game.histories:9,} histories  {game.rules}", flush=True)
    print({name: found[rules] for name, rules in PRESETS.items() if rules in found})
    print(f"{len(found)} games, by exploitability: {sorted(Counter(found.values()).items())}")
