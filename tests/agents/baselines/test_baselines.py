from collections import Counter

import numpy as np
import pytest

from durak_agents import load
from durak_env import AgentError, DurakVectorEnv, Game, Player, Rules
from tests.env.oracle import SUITS, rank, suit
from tests.env.playing import choose, oracle_of, play_on, varied_game


def greedy_by_the_book(oracle):
    """The definition: the cheapest legal card, and no trump added while the talon lasts."""
    legal = oracle.legal_moves()
    plays = [move.split() for move in legal if " " in move]
    if oracle.attacks and oracle.talon:
        plays = [(kind, c) for kind, c in plays if kind != "attack" or suit(c) != oracle.trump]
    if not plays:
        return "take" if "take" in legal else "pass"

    def cost(play):
        kind, card = play
        return suit(card) == oracle.trump, rank(card), SUITS.index(suit(card)), kind != "transfer"

    return " ".join(min(plays, key=cost))


def test_greedy_plays_as_it_is_defined():
    greedy, kinds = load("greedy"), Counter()
    for seed in range(250):
        game, rng = varied_game(seed)
        oracle = oracle_of(game)
        while not game.is_over and len(game.history) < 120:
            move = greedy.act(game.view(game.to_play))
            assert str(move) == greedy_by_the_book(oracle)
            kinds[move.kind] += 1
            made = str(move) if rng.random() < 0.7 else choose(oracle.legal_moves(), rng)
            game.play(made)
            oracle.play(made)
    assert kinds.keys() == {"attack", "defend", "transfer", "take", "pass"}


def test_among_six_greedy_players_the_leader_seldom_loses_and_the_first_defender_often():
    games, greedy, duraks = 1500, load("greedy"), Counter()
    for seed in range(games):
        game = Game(Rules(players=6), seed)
        leader = game.attacker
        while not game.is_over:
            moves = game.legal_moves()
            game.play(greedy.act(game.view(game.to_play)) if moves[1:] else moves[0])
        duraks[None if game.durak is None else (game.durak - leader) % 6] += 1
    assert duraks[0] / games == pytest.approx(0.02, abs=0.015)
    assert duraks[1] / games == pytest.approx(0.29, abs=0.045)


def test_random_picks_every_legal_move_equally_often():
    game = Game.from_position(
        Rules(variant="perevodnoy", show_trump=True), hands=["7H 9D 9C", "7S 8H"], trump="S"
    )
    game.play("attack 7H")
    game.play("pass")
    view, agent = game.view(1), load("random", seed=0)
    pairs = Counter((agent.act(view), agent.act(view)) for _ in range(10_000))
    assert len(view.legal_moves()) == 5
    assert list(pairs.values()) == pytest.approx([400] * 25, abs=80)


def test_random_follows_its_seed():
    view = Game(Rules(first_attacker=0), 0).view(0)

    def moves(agent):
        return [agent.act(view) for _ in range(30)]

    agent = load("random", seed=1)
    first = moves(agent)
    assert first == moves(load("random", seed=1)) != moves(load("random", seed=2))
    agent.reset(1)
    assert moves(agent) == first
    assert moves(load("random")) != moves(load("random"))


def test_policies_give_each_legal_moves_probability():
    view = Game(Rules(first_attacker=0), 0).view(0)
    moves, greedy = view.legal_moves(), load("greedy")
    assert load("random").policy(view) == dict.fromkeys(moves, 1 / 6)
    assert greedy.policy(view) == dict.fromkeys(moves, 0) | {greedy.act(view): 1}


@pytest.mark.parametrize("name", ["random", "greedy"])
@pytest.mark.parametrize("skip_forced", [True, False])
def test_the_batched_path_makes_the_same_moves(name, skip_forced):
    rules = Rules(players=3, deck=24, variant="perevodnoy", show_trump=True)
    batched, single = (
        DurakVectorEnv(6, rules=rules, opponents=agent, history=8, skip_forced=skip_forced)
        for agent in (name, Player(name, rules, batched=False))
    )
    assert np.array_equal(batched.reset(seed=0)[0], single.reset(seed=0)[0])
    for _ in range(60):
        actions = batched.action_masks().argmax(axis=1)
        assert np.array_equal(batched.step(actions)[0], single.step(actions)[0])


@pytest.mark.parametrize("name", ["random", "greedy"])
def test_an_agent_asked_out_of_turn_says_why(name):
    agent, (game, rng) = load(name), varied_game(1)
    for ask in agent.act, agent.policy:
        with pytest.raises(AgentError, match="is to play"):
            ask(game.view(game.defender))
        with pytest.raises(AgentError, match=r"game\.view"):
            ask(game)
    with pytest.raises(AgentError, match="over"):
        agent.act(play_on(game, rng).view(0))
