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


def crowded(players, held=30, **options):
    """Seat 0 holds so many cards of 52, can beat the last attack with some, and faces five."""
    rules = Rules(players=players, deck=52, **options)
    attacks, defences = ["6H", "6D", "7C", "7S", "8D"], ["7H", "7D", "8C", "8S"]
    rest = [str(card) for card in rules.cards if str(card) not in (*attacks, *defences, "2S")]
    rest = rest[::2] + rest[1::2]
    mine, rest = defences + rest[:held], rest[held:]
    share = min(5, (len(rest) - 1) // (players - 1))
    hands = [mine, *(rest[share * seat : share * (seat + 1)] for seat in range(players - 1))]
    hands[-1] += attacks
    talon = [*rest[share * (players - 1) :], "2S"]
    game = Game.from_position(rules, hands=hands, talon=talon, attacker=players - 1)
    for attack, defence in zip(attacks, [*defences, None], strict=True):
        game.play(f"attack {attack}")
        game.play("pass")
        if defence:
            game.play(f"defend {defence}")
    return game


def barred_transfer():
    """Seat 0 holds the led rank, but two cards would not fit the other hand."""
    rules = Rules(variant="perevodnoy")
    game = Game.from_position(rules, hands=["7C 8C", "7H 9D"], trump="S", attacker=1)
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
