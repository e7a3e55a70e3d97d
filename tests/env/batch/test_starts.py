"""`starts=`: every game begins from one of the user's positions."""

import pickle
import random

import numpy as np
import pytest

from durak_env import DurakEnv, DurakVecEnv, Game, GameBatch, PositionError, Positions, Rules
from tests.env.playing import any_legal, play_on


def endgame(seed):
    game = Game(seed=seed)
    while game.talon_size or len(game.legal_moves()) < 2:
        play_on(game, random.Random(seed), 1, "stubborn")
    return game


GAMES = [endgame(seed) for seed in range(5)]


def start_of(game):
    (index,) = (
        i for i, start in enumerate(GAMES) if game.history[: start.moves_made] == start.history
    )
    return index


def test_the_seed_chooses_the_starts_whatever_the_size():
    def chosen(size, seed):
        batch, found = GameBatch(size=size, seed=seed, starts=GAMES), {}
        out = batch.reset()
        for _ in range(200):
            found |= {(i, batch.episodes[i]): start_of(batch.game(i)) for i in range(2)}
            out = batch.step(out.action_mask.argmax(axis=1))
        return found

    assert chosen(2, 1) == chosen(7, 1) != chosen(2, 2)
    assert set(chosen(2, 1).values()) == set(range(5))
    first = Positions.deal(slots=2, seed=1, starts=GAMES)
    assert [start_of(first.game(i)) for i in range(2)] == [chosen(2, 1)[i, 0] for i in range(2)]


def test_a_step_reports_the_old_game_and_shows_the_new():
    batch, rng, ended = (
        GameBatch(size=4, seed=0, history=3, starts=Positions.of(GAMES)),
        np.random.default_rng(0),
        0,
    )
    out = batch.reset()
    for _ in range(80):
        out = batch.step(any_legal(out.action_mask, rng))
        batch = pickle.loads(pickle.dumps(batch))
        for k, i in enumerate(np.flatnonzero(out.terminated)):
            old, view = batch.final_game(i), batch.game(i).view(out.to_play[i])
            assert old.is_over and old.rewards == tuple(out.rewards[i])
            assert (batch.final_observations()[k, 1] == old.view(1).observation(3)).all()
            assert (out.observation[i] == view.observation(3)).all()
            assert (out.action_mask[i] == view.action_mask()).all()
            ended += 1
    assert ended > 5


def test_the_learner_takes_the_seat_to_play_unless_it_is_pinned():
    free, pinned = DurakEnv(starts=GAMES), DurakEnv(starts=GAMES, seat=1)
    for seed in range(8):
        free.reset(seed=seed), pinned.reset(seed=seed)
        assert free.game.to_dict() == GAMES[start_of(free.game)].to_dict()
        assert (free.seat, pinned.seat) == (free.game.to_play, 1)
    games = DurakVecEnv(3, seed=0, starts=GAMES, opponents="ismcts:iterations=2")
    games.reset()
    for _ in range(40):
        games.step(games.action_masks().argmax(axis=1))
        assert all(games.game(i).talon_size == 0 for i in range(3))


@pytest.mark.parametrize(
    ("starts", "words"),
    [
        ([], "no games"),
        (Positions.of(GAMES)[:0], "no positions"),
        ([Game(Rules(players=3), 0)], "players=3"),
        ([GAMES[0], play_on(Game(seed=0), random.Random(0))], "start 1 is over"),
        ("games.jsonl", "list of games"),
    ],
)
def test_unfit_starts_are_refused(starts, words):
    with pytest.raises(PositionError, match=words):
        GameBatch(size=1, starts=starts)
