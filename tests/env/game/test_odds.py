"""Worlds follow their odds. Even worlds, reweighted, give the distribution that they must have."""

import numpy as np
import pytest

from durak_env import Game, Positions, Rules, SettingError, core
from durak_env.compiler import kernel
from durak_env.engine.sampling import sampler_type


@kernel
def _write_hands(positions, hands):
    for i in range(len(positions)):
        for seat in range(hands.shape[1]):
            hands[i, seat] = core.hand(positions[i], seat)


def holders_in(worlds):
    """(worlds, cards): the seat that holds each card, or the number of players."""
    rules = worlds.rules
    hands = np.zeros((len(worlds), rules.players), np.int64)
    _write_hands(worlds.to_core(), hands)
    held = hands[:, :, None] >> np.arange(rules.deck) & 1
    return np.where(held.any(axis=1), held.argmax(axis=1), rules.players)


def played(rules, seed, until):
    game, random = Game(rules, seed), np.random.default_rng(seed)
    while not until(game):
        moves = game.legal_moves()
        game.play(moves[random.integers(len(moves))])
    return game


def gap_to_exact(view, odds, count=6000):
    """The largest error in the chance of any holder for any card."""
    even, found = (
        holders_in(view.sample_positions(size, 1, odds=given))
        for size, given in ((150_000, None), (count, odds))
    )
    logs = np.log(odds)[np.arange(len(odds)), even].sum(axis=1)
    weights, holders = np.exp(logs - logs.max()), np.arange(odds.shape[1])
    expected = np.average(even[:, :, None] == holders, axis=0, weights=weights)
    return abs((found[:, :, None] == holders).mean(axis=0) - expected).max()


@pytest.mark.parametrize("sharpness", [1, 12])
@pytest.mark.parametrize(("players", "moves"), [(2, 0), (2, 5), (3, 0), (3, 6), (4, 2)])
def test_worlds_have_the_exact_distribution(players, moves, sharpness):
    rules = Rules(players=players, deck=10, suits=2, hand_size=2, variant="perevodnoy")
    for seed in range(3):
        view = played(rules, seed, lambda game: len(game.history) >= moves).view(seed % players)
        odds = np.exp(np.random.default_rng(seed).normal(0, sharpness, (10, players + 1)))
        assert gap_to_exact(view, odds) < 0.04


def test_odds_that_deny_the_first_lead_are_followed_among_the_deals_that_fit_it():
    game = Game(Rules(deck=10, suits=2, hand_size=2, trump="S"), seed=1)
    view, odds = game.view(1 - game.to_play), np.random.default_rng(0).uniform(1, 4, (10, 3))
    trumps = [card.suit == game.trump for card in game.rules.cards]
    assert any(card.suit == game.trump for card in view.hand)  # so the leader has a lower one
    odds[trumps, game.to_play] *= 1e-9
    assert gap_to_exact(view, odds, 3000) < 0.04


@pytest.mark.parametrize(("players", "deck", "talon"), [(2, 36, 16), (4, 36, 8), (7, 52, 6)])
def test_odds_of_a_million_to_one_deal_the_true_hands(players, deck, talon):
    rules = Rules(players=players, deck=deck)
    game = played(rules, 0, lambda game: len(game.talon) <= talon)
    truth = holders_in(Positions.of([game]))[0]
    odds = 1 + 1e6 * np.eye(players + 1)[truth]
    worlds = game.view(0).sample_positions(200, 0, odds=odds)
    assert (holders_in(worlds) == truth).all()
    assert worlds.game(0).view(0) == game.view(0)


def test_the_largest_table_serves_any_game():
    rooms = np.prod([len(part) + 1 for part in np.array_split(range(51), 8)])
    assert sampler_type(rooms)["table"].shape[0] >= rooms


def test_odds_of_zero_that_leave_no_room_are_refused():
    odds = np.ones((36, 3))
    odds[:, 1] = 0
    with pytest.raises(SettingError, match="rule out every deal"):
        Game(seed=0).view(0).sampler(0, odds=odds)
