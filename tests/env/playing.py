"""Seeded rules, games and ways of playing them, for the tests to share."""

import random

import numpy as np

from durak_env import Game, Rules
from tests.env.oracle import SUITS, Oracle, deck_of

# How likely each kind of move is. Uniform play seldom transfers, shows or beats a bout off.
STYLES = {
    "uniform": {},
    "stubborn": {"take": 0.001, "pass": 0.2},
    "transferring": {"transfer": 50, "show": 50, "take": 0.01},
    "peaceful": {"take": 0.001, "pass": 20},
}

# One card each: every move is forced unless the defender can beat the lead.
ONE_CARD_EACH = Rules(deck=2, suits=1, hand_size=1)


def random_rules(rng):
    suits = rng.choice([1, 2, 3, 4, 4, 4])
    deck = suits * rng.choice([2, 3, 4, 6, 9, 13])
    players = rng.randint(2, min(deck, rng.choice([2, 4, 8])))
    most = deck // players
    return Rules(
        players=players,
        variant=rng.choice(["podkidnoy", "perevodnoy", "perevodnoy"]),
        deck=deck,
        suits=suits,
        hand_size=rng.choice([min(6, most), most, rng.randint(1, most)]),
        max_attacks=rng.choice([6, 6, None, None, 1, 2, 3]),
        five_card_limit=rng.choice(["never", "first_bout", "first_discard"]),
        throwers=rng.choice(["all", "all", "neighbours", "neighbours", "attacker", "none"]),
        throw_after_take=rng.random() < 0.7,
        first_bout_transfer=rng.random() < 0.7,
        show_trump=rng.random() < 0.6,
        draws=rng.random() < 0.7,
        first_attacker=rng.choice([None, None, rng.randrange(players)]),
        trump=rng.choice([None, None, rng.choice(SUITS[:suits])]),
        max_bouts=rng.choice([500, 500, 500, 500, 1, 5]),
        teams=players in (4, 6, 8) and rng.random() < 0.5,
    )


def random_position(rules, rng):
    """Any cards anywhere: uneven and empty hands, with or without discards and a talon."""
    cards = deck_of(rules)
    rng.shuffle(cards)
    hands = [[] for _ in range(rules.players)]
    seats = rng.sample(range(rules.players), rng.randint(2, rules.players))
    if rules.teams and (seats[1] - seats[0]) % 2 == 0:
        seats.insert(1, (seats[0] + 1) % rules.players)
    for seat in seats[:2]:
        hands[seat].append(cards.pop())
    talon, discards = [], []
    piles = (
        [hands[seat] for seat in seats] + rng.choice([[], [talon]]) + rng.choice([[], [discards]])
    )
    for card in cards:
        rng.choice(piles).append(card)
    trump = talon[-1][-1] if talon else rng.choice(SUITS[: rules.suits])
    return Game.from_position(rules, hands=hands, talon=talon, trump=trump, attacker=seats[0])


def varied_game(seed):
    """A new game under any rules, a third of them from a position, and a generator to play it."""
    rng = random.Random(seed)
    rules = random_rules(rng)
    return (random_position(rules, rng) if seed % 3 == 0 else Game(rules, seed)), rng


def choose(moves, rng, style="uniform"):
    moves = sorted(map(str, moves))
    return rng.choices(moves, [STYLES[style].get(move.split()[0], 1) for move in moves])[0]


def play_on(game, rng, moves=10**6, style="uniform"):
    for _ in range(moves):
        if game.is_over:
            break
        game.play(choose(game.legal_moves(), rng, style))
    return game


def oracle_of(game):
    """An oracle that was given the opening of `game` and has made its moves."""
    stored = game.to_dict()
    hands, talon = [hand.split() for hand in stored["hands"]], stored["talon"].split()
    oracle = Oracle(
        game.rules,
        hands,
        talon,
        stored["trump"],
        stored["attacker"],
        first_bout=stored["dealt"],
        shown=hands[-1][-1] if stored["dealt"] and not talon else None,
    )
    for move in stored["moves"]:
        oracle.play(move)
    return oracle


def any_legal(mask, rng):
    """A random legal action for one mask, or for each row of several."""
    return (mask * (1 + rng.random(np.shape(mask)))).argmax(axis=-1)


def moves_in(mask, rules):
    return {str(rules.move(action)) for action in np.flatnonzero(mask)}


def hand_size_feature(fields):
    return np.stack([fields["hand"].sum(axis=1) / 2, -fields["talon_size"]], axis=1)


hand_size_feature.bounds = [0, -52], [26, 0]


def cards_shed(before, after, results):
    """A shaped reward that sums, over a game, to its result and the change in hand size."""
    return results + before["hand"].sum(axis=1) - after["hand"].sum(axis=1)
