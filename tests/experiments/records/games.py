"""Games to record."""

import random

from durak_env import Game
from durak_experiments.records import Record


def played(rules=None, seed=0, moves=10**6):
    game, choices = Game(rules, seed), random.Random(seed)
    while not game.is_over and (moves := moves - 1) >= 0:
        game.play(choices.choice(game.legal_moves()))
    return Record(game, ["Аня", *["bob"] * (game.rules.players - 1)], {"seed": seed})
