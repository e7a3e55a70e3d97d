"""Figures that are known from elsewhere. Sampled ones are held to about four standard errors."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

from durak_env import Game, GameBatch, Rules
from tests.env.playing import any_legal


def leaders_result(game, known):
    """+1, 0 or -1 for the seat that leads the next bout, when both play perfectly."""
    # With one suit only the order of the cards matters: whose is the lowest, the next, and so on.
    own = set(game.hands[game.attacker])
    key = tuple(card in own for card in sorted(game.hands[0] + game.hands[1]))
    if key not in known:
        known[key] = best_result(game, game.attacker, known)
    return known[key]


def best_result(game, seat, known):
    results = []
    for move in game.legal_moves():
        after = game.copy()
        after.play(move)
        if after.is_over:
            results.append({None: 0, seat: -1}.get(after.durak, 1))
        elif after.table:
            results.append(best_result(after, seat, known))
        else:
            results.append(leaders_result(after, known) * (1 if after.attacker == seat else -1))
    return max(results) if game.to_play == seat else min(results)


@pytest.mark.parametrize(
    ("k", "wins_draws_losses"),
    [(2, (3, 1, 2)), (3, (10, 3, 7)), (4, (35, 7, 28)), (5, (125, 22, 105)), (6, (468, 65, 391))],
)
def test_one_suit_games_have_their_known_values(k, wins_draws_losses):
    rules, known = Rules(suits=1, deck=2 * k, hand_size=k, first_attacker=0), {}
    results = Counter()
    for hand in itertools.combinations(rules.cards, k):
        hands = [hand, set(rules.cards) - set(hand)]
        results[leaders_result(Game.from_position(rules, hands=hands, trump="S"), known)] += 1
    assert (results[1], results[0], results[-1]) == wins_draws_losses


def first_deals(rules, games):
    batch = GameBatch(rules, games, seed=0, skip_forced=False)
    leaders = batch.reset().to_play
    return leaders, batch.state_layout.split(batch.state())


def without_a_trump(rules, fields):
    held = fields["hand"] + fields["other_hands"].sum(axis=1)
    by_suit = held.reshape(-1, rules.suits, rules.ranks).sum(axis=2)
    return (by_suit * fields["trump"]).sum(axis=1) == 0


def test_nobody_is_dealt_a_trump_in_one_deal_of_48():
    exact = math.comb(27, 12) / math.comb(35, 12)
    assert exact == pytest.approx(0.02083, abs=1e-5)
    _, fields = first_deals(Rules(), 100_000)
    assert without_a_trump(Rules(), fields).mean() == pytest.approx(exact, abs=0.0018)


@pytest.mark.parametrize("rules", [Rules(), Rules(players=3, hand_size=1)], ids=str)
def test_the_lot_for_the_lead_is_fair_when_nobody_holds_a_trump(rules):
    leaders, fields = first_deals(rules, 100_000)
    by_lot = leaders[without_a_trump(rules, fields)]
    shares = np.bincount(by_lot) / len(by_lot)
    assert shares == pytest.approx([1 / rules.players] * rules.players, abs=2 / len(by_lot) ** 0.5)


def test_the_shuffle_puts_every_card_everywhere_equally_often():
    games = 72_000
    _, fields = first_deals(Rules(first_attacker=0), games)
    for depth in range(1, 25):
        assert np.abs((fields["talon_order"] == depth).sum(axis=0) - games / 36).max() < 200
    assert fields["hand"].mean(axis=0) == pytest.approx([1 / 6] * 36, abs=0.006)


def test_a_fixed_trump_only_relabels_the_deal():
    for seed in range(20):
        dealt, fixed = Game(Rules(players=3), seed), Game(Rules(players=3, trump="D"), seed)
        swap = {dealt.trump: "D", "D": dealt.trump}
        assert [(c.rank, swap.get(c.suit, c.suit)) for c in dealt.talon] == [
            (c.rank, c.suit) for c in fixed.talon
        ]
        assert (fixed.trump, fixed.attacker) == ("D", dealt.attacker)


def test_random_play_lasts_about_28_bouts_and_always_ends():
    batch, rng = GameBatch(Rules(), 2000, seed=0), np.random.default_rng(0)
    out, games = batch.reset(), {}
    while len(games) < len(batch):
        out = batch.step(any_legal(out.action_mask, rng))
        assert not out.truncated.any()
        games |= {i: batch.final_game(i) for i in np.flatnonzero(out.terminated) if i not in games}
    bouts = np.array([game.bouts for game in games.values()])
    assert bouts.mean() == pytest.approx(28.3, abs=0.05 + 4 * bouts.std() / len(bouts) ** 0.5)
