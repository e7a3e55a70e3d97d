"""History tokens show exactly what a seat knows, from every source."""

import numpy as np
import pytest

from durak_env import AgentError, DurakVectorEnv, GameBatch, Positions, Rules, ViewBatch
from tests.env.playing import any_legal, play_on, varied_game
from tests.env.twins import redealt

KINDS = ["attack", "defend", "transfer", "show", "take", "pass"]


def face(card):
    return [card.rank, "SHDC".index(card.suit) + 1] if card else [0, 0]


def expected_tokens(game, seat):
    """Written out from the game's public names, move by move."""
    players, now = game.rules.players, game.rewound()

    def draws(other, cards):
        shown = [card for card in cards if card in now.known_cards[other]]
        hidden = [card if other == seat else None for card in cards if card not in shown]
        return [[7, (other - seat) % players, *face(card)] for card in hidden + shown]

    kind, rank = 8 if game.to_dict()["dealt"] else 9, face(now.trump_card)[0]
    tokens = [[kind, (now.attacker - seat) % players, rank, "SHDC".index(now.trump) + 1]]
    tokens += [[10, 0, *face(card)] for card in now.discards]
    for other, hand in enumerate(now.hands):
        tokens += draws(other, hand)
    for mover, move in game.history:
        talon = now.talon
        now.play(move)
        tokens.append([KINDS.index(move.kind) + 1, (mover - seat) % players, *face(move.card)])
        drawn = talon[: len(talon) - now.talon_size]
        for other in dict.fromkeys(s for c in drawn for s, h in enumerate(now.hands) if c in h):
            tokens += draws(other, [card for card in now.hands[other] if card in drawn])
    return tokens


def listed(history):
    tokens, lengths = history
    assert tokens.dtype == np.int8 and tokens.shape[1] == lengths.max()
    assert not any(row[length:].any() for row, length in zip(tokens, lengths, strict=True))
    return [row[:length].tolist() for row, length in zip(tokens, lengths, strict=True)]


def test_tokens_hold_what_each_seat_knows_and_no_more():
    for seed in range(120):
        game, rng = varied_game(seed)
        play_on(game, rng, rng.randrange(60), "peaceful")
        seats = range(game.rules.players)
        expected = [expected_tokens(game, seat) for seat in seats]
        assert listed(ViewBatch.of(map(game.view, seats), waiting=True).tokens()) == expected
        if not game.is_over:
            twins = Positions.of([game, redealt(game, game.to_play, rng)])
            assert (
                listed(twins.tokens())
                == listed(twins.views().tokens())
                == 2 * [expected[game.to_play]]
            )
            assert (
                listed(twins.tokens(5))
                == listed(twins.views().tokens(5))
                == 2 * [expected[game.to_play][-5:]]
            )


@pytest.mark.parametrize("every", [1, 37])
def test_a_batch_keeps_its_tokens_through_restarts(every):
    batch, rng = (
        GameBatch(Rules(players=3, deck=20, hand_size=3), 3, seed=1),
        np.random.default_rng(0),
    )
    out = batch.reset()
    for step in range(150):
        out = batch.step(any_legal(out.action_mask, rng))
        if step % every == 0:
            assert listed(batch.tokens()) == [
                expected_tokens(batch.game(i), out.to_play[i]) for i in range(3)
            ]
    assert batch.episodes.min() > 0
    out = batch.reset(1)
    assert listed(batch.tokens())[0] == expected_tokens(batch.game(0), out.to_play[0])


class Reader:
    def act(self, view):
        return view.legal_moves()[0]

    def act_batch(self, views):
        self.lengths = views.tokens()[1]
        return views.action_mask().argmax(axis=1)


def test_the_learner_and_its_opponents_get_tokens():
    games = DurakVectorEnv(4, opponents=(reader := Reader()), deck=8, hand_size=1)
    _, info = games.reset(seed=0)
    for _ in range(30):
        assert listed(games.tokens()) == [
            expected_tokens(games.game(i), info["seat"][i]) for i in range(4)
        ]
        *_, info = games.step(info["action_mask"].argmax(axis=1))
    assert reader.lengths.min() > 3


def test_an_agent_that_said_it_needs_no_history_is_told_how_to_get_it():
    reader = Reader()
    reader.needs_history = False
    with pytest.raises(AgentError, match="needs_history"):
        Positions.deal(seed=0).choose(reader)
