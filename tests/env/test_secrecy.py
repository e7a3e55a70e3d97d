"""In an environment, a user's opponent is handed only hashes of the seed."""

import pickle

import numpy as np
import pytest

from durak_agents import load
from durak_env import Player, Rules, core
from durak_env.batch.learner import LearnerBatch
from durak_env.secrecy import hashed_seeds, is_users
from tests.agents.external.programs import program

SEED = 73_918_265


class Witness:
    handed = None

    def reset(self, seed):
        self.handed.append(seed)

    def act(self, view):
        return view.legal_moves()[0]


class BatchedWitness(Witness):
    act = Witness.act

    def act_batch(self, views):
        self.handed.extend(views.keys.tolist())
        return views.action_mask().argmax(axis=1)


@pytest.fixture
def handed(monkeypatch):
    monkeypatch.setattr(Witness, "handed", [])
    return Witness.handed


def first_moves(games, steps):
    for _ in range(steps):
        games.step(games.masks.argmax(axis=1))
    return games.game(0).history


@pytest.mark.parametrize("size", [1, 3])
def test_it_is_reset_with_a_hash_whatever_the_batch_size(size, handed):
    games = LearnerBatch(size, opponents=Witness(), seat=0)
    games.reset(SEED)
    pickle.loads(pickle.dumps(games)).reset(None)
    numbers = [(slot, episode) for episode in range(2) for slot in range(size)]
    assert handed == hashed_seeds(SEED, numbers, 2)[:, 1].tolist()
    assert not set(handed) & set(Player.seeds(SEED, range(size), 2).ravel().tolist())


def test_its_keys_follow_from_that_hash(handed):
    games = LearnerBatch(1, opponents=BatchedWitness(), seat=0)
    games.reset(SEED)
    first_moves(games, 4)
    seed = hashed_seeds(SEED, [(0, 0)], 2)[0, 1]
    assert handed and handed == [core.derive(seed, n) for n in range(len(handed))]


def test_a_built_in_agent_beside_it_keeps_its_moves(handed):
    games = LearnerBatch(1, rules=Rules(players=3), opponents=[Witness(), "random"], seat=0)
    games.reset(SEED)
    history, agent, chosen = first_moves(games, 10), load("random"), 0
    agent.reset(int(Player.seeds(SEED, [0], 3)[0, 2]))
    game = games.game(0).rewound()
    for seat, move in history:
        if seat == 2 and np.count_nonzero(game.view(2).action_mask()) > 1:
            assert agent.act(game.view(2)) == move
            chosen += 1
        game.play(move)
    assert chosen > 2


def test_a_program_is_a_users_and_a_model_is_not():
    assert is_users(load(program()))
    assert not is_users(load("net"))
