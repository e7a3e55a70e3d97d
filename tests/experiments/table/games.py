"""Games and agents for the tests of the table and of the analysis."""

import threading

import durak_agents
from durak_env import Game, Rules
from durak_experiments.records import Record

ADVISER = "ismcts:iterations=40"


def recorded(rules=None, seed=0, names=None, agent="greedy"):
    game, player = Game(rules, seed), durak_agents.load(agent, seed=seed)
    while not game.is_over:
        game.play(player.act(game.view(game.to_play)))
    return Record(game, names or [agent] * game.rules.players)


def under_attack():
    """Seat 0 may beat the seven of hearts with its trump seven, or transfer with it."""
    rules = Rules(variant="perevodnoy")
    game = Game.from_position(rules, hands=["7S 8C 9H", "7H 9D KD"], talon="AD 6S", attacker=1)
    game.play("attack 7H")
    game.play("pass")
    return game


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
