"""Games and agents for the tests of the table and of the analysis."""

import threading

import durak_agents
from durak_env import Game
from durak_experiments.records import Record

ADVISER = "ismcts:iterations=40"


def recorded(rules=None, seed=0, names=None, agent="greedy"):
    game, player = Game(rules, seed), durak_agents.load(agent, seed=seed)
    while not game.is_over:
        game.play(player.act(game.view(game.to_play)))
    return Record(game, names or [agent] * game.rules.players)


class Stuck:
    """Thinks until the test lets it go."""

    def __init__(self):
        self.thinking, self.released = threading.Event(), threading.Event()

    def act(self, view):
        self.thinking.set()
        assert self.released.wait(60)
        return view.legal_moves()[0]


class Cheat:
    """Makes an illegal move, whose refusal lists its cards."""

    def act(self, view):
        return "take" if view.seat != view.defender else "pass"
