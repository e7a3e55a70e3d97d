import hashlib

import numpy as np
import pytest

from durak_agents.networks.inputs.encoder import Encoder
from durak_env import Game, GameBatch, Rules
from tests.agents.networks.models import decisions

RULES = [
    Rules(),
    Rules(players=6, variant="perevodnoy", show_trump=True),
    Rules(players=8, deck=52, max_attacks=None),
    Rules(deck=6, suits=2, hand_size=2),
    Rules(deck=4, suits=1, hand_size=2),
]


def encode(game, history=0):
    view = game.view(game.to_play)
    encoder = Encoder(game.rules, history)
    return encoder.encode(view.observation(history)[None], view.action_mask()[None])


@pytest.mark.parametrize("rules", RULES, ids=repr)
def test_lists_exactly_the_legal_moves(rules):
    for game in decisions(rules, 2):
        encoded = encode(game, history=3)
        assert sorted(encoded.actions) == [rules.action(move) for move in game.legal_moves()]
        assert list(encoded.slots) == sorted(set(encoded.slots))
        assert list(encoded.slots % rules.ranks) == list(encoded.actions % rules.ranks)
        assert np.isfinite(encoded.positions).all() and np.isfinite(encoded.moves).all()


def test_renaming_the_suits_changes_no_input():
    swap = str.maketrans("SHDC", "DCHS")
    for game in decisions(Rules(players=3, variant="perevodnoy"), 1):
        stored = game.to_dict()
        for key in ("hands", "moves"):
            stored[key] = [text.translate(swap) for text in stored[key]]
        for key in ("talon", "trump"):
            stored[key] = stored[key].translate(swap)
        one, other = encode(game), encode(Game.from_dict(stored))
        # Suits that tie in the sort may still differ in which of their cards are exposed.
        assert np.array_equal(one.positions[0, :36], other.positions[0, :36])
        assert one.positions.sum() == pytest.approx(other.positions.sum())
        assert np.allclose(one.moves.sum(0), other.moves.sum(0))


def test_the_last_column_is_in_use_and_the_inputs_are_those_that_models_were_trained_on():
    rules = Rules(players=8, deck=52, variant="perevodnoy", show_trump=True, hand_size=5)
    batch, encoder = GameBatch(rules, 64, seed=0, history=2), Encoder(rules, 2)
    random, out, seen = np.random.default_rng(0), batch.reset(), []
    for _ in range(300):
        encoded = encoder.encode(out.observation, out.action_mask)
        seen.append((encoded.positions, encoded.moves, encoder.secrets(encoded, batch.state())))
        out = batch.step((random.random(out.action_mask.shape) * out.action_mask).argmax(1))
    digest = hashlib.sha256()
    for arrays in map(np.concatenate, zip(*seen, strict=True)):
        assert arrays[:, -1].any()
        digest.update(np.round(arrays.astype(float).sum(0), 1).tobytes())
    assert digest.hexdigest()[:16] == "857f51af0b2a7f2c"
