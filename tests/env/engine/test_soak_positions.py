"""Random games as `Positions`, under random rules and half of them in teams, with their worlds."""

import dataclasses
import os
import pickle
import random

import numpy as np

from durak_env import Layout, Positions
from tests.env.playing import any_legal, random_position, random_rules

GAMES = int(os.getenv("DURAK_SOAK_POSITIONS", "600"))
GAMES_PER_RULES, WORLDS, HISTORY = 50, 2, 3


def some_rules(rng, teams):
    while (rules := random_rules(rng)).teams != teams:
        pass
    return dataclasses.replace(rules, max_bouts=min(rules.max_bouts, 60))


def check_alike(positions, others):
    for name in ("state", "action_mask", "tokens"):
        np.testing.assert_equal(getattr(positions, name)(), getattr(others, name)(), name)


def check_against_a_game(positions, i):
    game = positions.game(i)
    check_alike(positions[[i]], Positions.of([game]))
    check_alike(positions[[i]], Positions.along(game, [game.moves_made]))
    if not game.is_over:
        view = game.view(game.to_play)
        assert (positions[[i]].observation(HISTORY) == view.observation(HISTORY)).all()
        assert (positions.action_mask()[i] == view.action_mask()).all()


def check_worlds(positions, rng):
    """No seat can tell its game from a world that was sampled for it. Returns how many."""
    rules, live = positions.rules, positions[~positions.is_over]
    odds = rng.random((rules.deck, rules.players + 1)) + 0.01 if rng.random() < 0.5 else None
    seed = int(rng.integers(2**31))
    worlds = live.views().sample_positions(WORLDS, seed, odds=odds, sweeps=2)
    real = live.repeat(WORLDS)
    assert (worlds.observation(HISTORY) == real.observation(HISTORY)).all()
    assert (worlds.action_mask() == real.action_mask()).all()
    np.testing.assert_equal(worlds.tokens(), real.tokens())
    check_against_a_game(worlds, int(rng.integers(len(worlds))))
    worlds.play_out("greedy" if seed % 2 else "random", seed)
    check_end(worlds)
    return len(worlds)


def check_end(positions):
    rewards, durak = positions.rewards, positions.durak
    assert positions.is_over.all() and not positions.action_mask().any()
    assert abs(rewards.sum(axis=1)).max() < 1e-6
    assert not rewards[durak < 0].any() and (durak[positions.truncated] < 0).all()
    assert (rewards[durak >= 0, durak[durak >= 0]] == -1).all()
    if positions.rules.teams:
        assert (rewards[:, 2:] == rewards[:, :-2]).all(), "partners' rewards differ"


def soak(rules, seed):
    """Plays the games of one set of rules. Returns the moves made, and the worlds played out."""
    rng, picks, worlds = np.random.default_rng(seed), random.Random(seed), 0
    starts = [random_position(rules, picks) for _ in range(5)]
    positions = Positions.of([Positions.deal(rules, GAMES_PER_RULES - len(starts), seed), *starts])
    size, turn = Layout(rules, HISTORY).size, 0
    while not (over := positions.is_over).all():
        mask, before = positions.action_mask(), positions.moves_made
        assert (mask.any(axis=1) == ~over).all() and ((positions.to_play < 0) == over).all()
        assert positions.observation(HISTORY).shape == (GAMES_PER_RULES, size)
        if turn == 0 or rng.random() < 0.02:
            check_against_a_game(positions, int(rng.integers(GAMES_PER_RULES)))
            worlds += check_worlds(positions, rng)
        picked = rng.random(GAMES_PER_RULES) < 0.9
        positions.step(any_legal(mask, rng), where=picked)
        assert ((positions.moves_made > before) == (picked & ~over)).all()
        if (turn := turn + 1) == 10:
            check_alike(positions, positions := pickle.loads(pickle.dumps(positions)))
    check_end(positions)
    check_against_a_game(positions, int(rng.integers(GAMES_PER_RULES)))
    return int(positions.moves_made.sum()), worlds


def test_positions_under_any_rules_agree_with_games_and_with_their_worlds():
    rounds, counts = GAMES // GAMES_PER_RULES, np.zeros(2, np.int64)
    for seed in range(rounds):
        rules = some_rules(random.Random(seed), teams=seed % 2 == 1)
        try:
            counts += soak(rules, seed)
        except Exception as error:
            error.add_note(f"seed {seed}, {rules}")
            raise
    moves, worlds = counts
    print(f"{GAMES:,} games, half of them in teams, {moves:,} moves; {worlds:,} worlds played out")
    assert moves > 10 * GAMES
