"""The engine and the plain-Python oracle play the same games and see the same things."""

import random
from collections import Counter

import numpy as np
import pytest

from durak_env import Game, IllegalMoveError, Layout, Rules, env
from tests.env.oracle import deck_of, holder_of_lowest_trump
from tests.env.oracle_observation import expected_observation, expected_state, in_order, plain
from tests.env.playing import STYLES, choose, moves_in, oracle_of, varied_game


def assert_same(game, oracle):
    assert set(plain(game.legal_moves())) == oracle.legal_moves()
    assert [set(hand) for hand in plain(game.hands)] == oracle.hands
    assert game.talon_size == len(oracle.talon)
    assert (game.is_over, game.truncated) == (oracle.is_over, oracle.truncated)
    assert (game.durak, game.to_play, game.bouts) == (oracle.durak, oracle.to_play, oracle.bouts)
    assert list(game.rewards) == oracle.rewards()
    if not game.is_over:
        assert (game.attacker, game.defender) == (oracle.attacker, oracle.defender)


def play_both(game, rng, style):
    oracle = oracle_of(game)
    assert_same(game, oracle)
    while not oracle.is_over:
        move = choose(oracle.legal_moves(), rng, style)
        game.play(move)
        oracle.play(move)
        assert_same(game, oracle)
    assert [(seat, str(move)) for seat, move in game.history] == oracle.history
    return oracle


def test_engine_and_oracle_agree_under_every_option():
    met, styles = Counter(), list(STYLES)
    for seed in range(1200):
        game, rng = varied_game(seed)
        oracle = play_both(game, rng, styles[seed % len(styles)])
        met.update(move.split()[0] for _, move in oracle.history)
        met.update(oracle.endings)
        met["truncated" if game.truncated else "draw" if game.durak is None else "durak"] += 1
        met[f"{game.rules.players} players"] += 1
        met["teams"] += game.rules.teams
    rare = ["transfer", "show", "beaten off", "taken", "draw", "truncated", "8 players", "teams"]
    assert all(met[event] >= 20 for event in rare), met


@pytest.mark.parametrize(
    "rules",
    [
        Rules(),
        Rules(players=6),
        Rules(players=4, variant="perevodnoy", show_trump=True),
        Rules(players=8, deck=52, variant="perevodnoy", throwers="neighbours"),
        Rules(players=4, teams=True),
        Rules(players=6, teams=True, variant="perevodnoy", show_trump=True),
        Rules(players=8, teams=True, deck=52, variant="perevodnoy", throwers="neighbours"),
        Rules(players=5, five_card_limit="first_bout"),
        Rules(players=4, hand_size=8, variant="perevodnoy", five_card_limit="first_discard"),
        Rules(deck=52, hand_size=26, max_attacks=None, variant="perevodnoy"),
    ],
    ids=str,
)
def test_engine_and_oracle_agree_at_full_tables(rules):
    for seed in range(5):
        for style in STYLES:
            assert play_both(Game(rules, seed), random.Random(seed), style).is_over


def test_a_deal_follows_the_rules():
    for seed in range(1, 900, 3):
        game, _ = varied_game(seed)
        rules, hands = game.rules, plain(game.hands)
        assert game.hand_sizes == (rules.hand_size,) * rules.players
        assert (
            game.trump_card == game.talon[-1] if game.talon else game.trump_card in game.hands[-1]
        )
        assert game.trump == game.trump_card.suit
        assert rules.trump in (None, game.trump)
        leader = rules.first_attacker
        if leader is None:
            leader = holder_of_lowest_trump(hands, game.trump)
        assert leader in (None, game.attacker)
        assert game.defender == (game.attacker + 1) % rules.players


def test_no_card_is_lost_or_doubled_and_the_public_facts_match_the_oracle():
    for seed in range(2000, 2100):
        game, rng = varied_game(seed)
        oracle, deck = oracle_of(game), sorted(deck_of(game.rules))
        while not game.is_over:
            move = choose(oracle.legal_moves(), rng, "transferring")
            game.play(move)
            oracle.play(move)
            table = [card for pair in game.table for card in pair if card]
            held = [card for hand in game.hands for card in hand]
            assert sorted(plain([*held, *table, *game.talon, *game.discards])) == deck
            answers = oracle.defences + [None] * len(oracle.unbeaten())
            assert plain(game.table) == plain(list(zip(oracle.attacks, answers, strict=True)))
            assert plain(game.talon) == oracle.talon
            assert plain(game.known_cards) == [in_order(oracle, s) for s in oracle.seen_in_hand]
            assert game.taken == oracle.has_taken


def test_every_move_that_the_oracle_forbids_is_refused_and_changes_nothing():
    for seed in range(3000, 3040):
        game, rng = varied_game(seed)
        oracle = oracle_of(game)
        every = {str(game.rules.move(action)) for action in range(game.rules.num_actions)}
        for _ in range(12):
            for move in sorted(every - oracle.legal_moves()):
                with pytest.raises(IllegalMoveError):
                    game.play(move)
            assert_same(game, oracle)
            if game.is_over:
                break
            move = choose(oracle.legal_moves(), rng, "transferring")
            game.play(move)
            oracle.play(move)


def test_every_field_of_observations_masks_and_states_matches_the_oracle():
    styles = list(STYLES)
    for seed in range(4000, 4120):
        game, rng = varied_game(seed)
        rules, oracle, history = game.rules, oracle_of(game), rng.choice([0, 1, 5, 32])
        aec = env(rules, history=history, skip_forced=False)
        aec.reset(options={"game": game})
        while True:
            seat = rng.choice([rng.randrange(rules.players), oracle.to_play or 0])
            seen = aec.observe(f"player_{seat}")
            expected = expected_observation(oracle, seat, history)
            assert plain(aec.layout.decode(seen["observation"])) == expected
            legal = oracle.legal_moves() if seat == oracle.to_play else set()
            assert moves_in(seen["action_mask"], rules) == legal
            assert aec.observation_space("player_0").contains(seen)
            if rng.random() < 0.2:
                view = aec.view(f"player_{seat}")
                assert np.array_equal(view.observation(history), seen["observation"])
                assert np.array_equal(view.action_mask(), seen["action_mask"])
                state = plain(Layout(rules, state=True).decode(aec.state()))
                assert state == expected_state(oracle, oracle.to_play or state["seat"])
                assert aec.state_space.contains(aec.state())
            if oracle.is_over:
                break
            move = choose(oracle.legal_moves(), rng, styles[seed % len(styles)])
            aec.step(rules.action(move))
            oracle.play(move)
        assert list(aec.rewards.values()) == pytest.approx(oracle.rewards())
