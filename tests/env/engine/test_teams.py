"""Even seats against odd seats."""

import pickle
import random

import numpy as np
import pytest

import durak_env
from durak_env import Game, GameBatch, PositionError, Rules, RulesError
from tests.env.playing import any_legal, oracle_of, play_on

FOUR, SIX = Rules(players=4, teams=True), Rules(players=6, teams=True)


def bouts_of(game, endings):
    """Play bouts of one card, each beaten off or taken; return who attacked whom."""
    order = [f"{game.attacker}>{game.defender}"]
    for ending in endings:
        bouts = game.bouts
        game.play(min(game.legal_moves(), key=lambda move: move.card.rank))
        game.play("pass")
        game.play(
            "take" if ending == "take" else max(game.legal_moves()[:-1], key=lambda m: m.card.rank)
        )
        while game.bouts == bouts:
            game.play("pass")
        order.append(f"{game.attacker}>{game.defender}")
    assert oracle_of(game).history == [(seat, str(move)) for seat, move in game.history]
    return ", ".join(order)


def test_with_four_seats_the_teams_rotate_past_a_player_who_is_out():
    game = Game.from_position(
        FOUR, hands=["6H 8H AS KS", "7H", "9H 10H JH", "6D 7D 8D QS"], trump="S"
    )
    assert bouts_of(game, ["beat", "take", "beat", "take"]) == "0>1, 3>2, 3>0, 0>3, 2>3"


def test_with_six_seats_the_teams_rotate_past_a_player_who_is_out():
    hands = ["6H", "7H 8H", "6D 7D 8D AS", "9D 10D", "6C 7C 8C", "9C 10C KS"]
    game = Game.from_position(SIX, hands=hands, trump="S")
    endings = ["take", "take", "beat", "beat", "take", "take"]
    assert bouts_of(game, endings) == "0>1, 2>3, 4>5, 5>2, 2>1, 4>3, 2>5"


def test_a_team_loses_together_with_its_members_who_are_out():
    game = Game.from_position(FOUR, hands=["7H", "", "", "6C"], trump="S")
    play_on(game, random.Random(0))
    for told in (game, game.view(0)):
        assert (told.durak, told.losers, told.rewards) == (3, (1, 3), (1, -1, 1, -1))
        assert not told.forfeited
    assert str(game).endswith("seats 1 and 3 have lost")


def test_a_game_that_ends_with_two_partners_still_in_is_no_forfeit():
    game = Game.from_position(FOUR, hands=["7H", "6C", "", "6D"], trump="S")
    play_on(game, random.Random(0))
    assert (game.durak, game.still_in, game.forfeited) == (1, (1, 3), False)
    assert pickle.loads(pickle.dumps(game)).losers == (1, 3)


def test_a_forfeit_loses_for_the_whole_team():
    game = Game(Rules(players=6, teams=True, first_attacker=4), seed=0)
    game.forfeit()
    assert (game.durak, game.losers, game.forfeited) == (4, (0, 2, 4), True)


@pytest.mark.parametrize(("draws", "losers"), [(True, ()), (False, (1, 3))])
def test_when_nobody_has_cards(draws, losers):
    game = Game.from_position(Rules.of(FOUR, draws=draws), hands=["7H", "", "", "8H"], trump="S")
    for move in ("attack 7H", "pass", "defend 8H"):
        game.play(move)
    assert game.is_over and game.losers == losers


@pytest.mark.parametrize("players", [2, 3, 5, 7])
def test_teams_need_an_even_table(players):
    with pytest.raises(RulesError, match="4, 6 or 8 players"):
        Rules(players=players, deck=52, teams=True)


def test_a_position_needs_both_teams():
    with pytest.raises(PositionError, match="only one team"):
        Game.from_position(FOUR, hands=["7H", "", "8H", ""], trump="S")


def test_rules_without_teams_are_written_as_before():
    assert "teams" not in Rules(players=4).to_dict()
    assert Rules.from_dict(FOUR.to_dict()) == FOUR


def test_every_environment_pays_the_teams():
    rng, paid = np.random.default_rng(0), []
    batch = GameBatch(FOUR, 16, seed=0)
    out = batch.reset()
    while not out.terminated.any():
        out = batch.step(any_legal(out.action_mask, rng))
    paid.append(out.rewards[out.terminated][0].tolist())

    aec = durak_env.env(players=4, teams=True)
    aec.reset(seed=0)
    while not any(aec.terminations.values()):
        aec.step(any_legal(aec.last()[0]["action_mask"], rng))
    paid.append(list(aec.rewards.values()))
    assert all(rewards in ([1, -1, 1, -1], [-1, 1, -1, 1]) for rewards in paid)

    single, over = durak_env.DurakEnv(players=4, teams=True), False
    single.reset(seed=0)
    while not over:
        _, reward, over, *_ = single.step(any_legal(single.action_masks(), rng))
    assert reward == single.game.rewards[single.seat] != 0
