"""`PerfectRecall`. The tests of OpenSpiel's game and of training hold that it forgets nothing."""

import numpy as np
import pytest

from durak_env import Game, PerfectRecall, Positions, Rules, SettingError, preset


def ones(recall, game):
    row = recall.encode(Positions.of([game]).tokens()[0], game.to_play)[0]
    ends = np.cumsum([np.prod(shape) for shape in recall.shapes.values()])
    parts = zip(recall.shapes.items(), np.split(row, ends[:-1]), strict=True)
    return {name: np.argwhere(part.reshape(shape)).T.tolist() for (name, shape), part in parts}


def test_it_holds_the_opening_the_seats_draws_by_index_and_the_moves():
    game = Game.from_position(hands=["KH KD", "AH AD"], talon="AS KS", rules=preset("small"))
    for move in ("attack KH", "attack KD", "pass", "take"):
        game.play(move)
    assert ones(PerfectRecall(game.rules), game) == {
        "seat": [[0]],
        "lead": [[0]],
        "face_up": [[0]],
        "dealt": [[2, 4]],
        "drawn": [[0, 1], [0, 1]],
        "moves": [[0, 1, 2, 3], [2, 4, 20, 19]],
    }
    assert ones(PerfectRecall(game.rules, compact=True), game)["moves"][1] == [2, 4, 7, 6]


def test_a_compact_one_tells_a_transfer_from_a_defence():
    rules = Rules(variant="perevodnoy", deck=6, suits=3, hand_size=2, max_bouts=3)
    games = [Game.from_position(hands=["KH AH AD", "KS KD"], trump="S", rules=rules) for _ in "ab"]
    for game, answer in zip(games, ("defend KS", "transfer KS"), strict=True):
        for move in ("attack KH", "pass", answer):
            game.play(move)
    defence, transfer = (ones(PerfectRecall(rules, compact=True), game) for game in games)
    assert defence["moves"] != transfer["moves"]


def test_tokens_and_seats_of_other_games_are_refused():
    recall, (tokens, _) = (
        PerfectRecall(preset("small")),
        Positions.deal(preset("small"), 3, 0).tokens(),
    )
    for bad in (tokens[0], tokens[:, 1:], tokens / 1, Positions.deal(Rules(), 3, 0).tokens()[0]):
        with pytest.raises(SettingError, match="tokens"):
            recall.encode(bad)
    for seats in (2, -1, [0, 1], 0.5):
        with pytest.raises(SettingError, match="seat"):
            recall.encode(tokens, seats)
