"""`infer_worlds`: it is the posterior, it knows only the view, and it says what is wrong."""

import functools
import itertools
import random
import threading
from collections import Counter

import numpy as np
import pytest

from durak_agents import infer_worlds, load
from durak_agents.inference.belief import Belief
from durak_agents.probabilities import Policies
from durak_env import (
    PRESETS,
    AgentError,
    Game,
    Player,
    PositionError,
    Positions,
    Rules,
    SettingError,
)

TABLES = [
    Rules(),
    Rules(variant="perevodnoy", show_trump=True, players=3, deck=24),
    Rules(players=6, throwers="neighbours", deck=24, hand_size=4),
    Rules(players=4, teams=True, deck=24, hand_size=3),
]


class Nostalgic:
    """It plays at random, by odds that depend on the order in which its cards came."""

    def act(self, view):
        raise NotImplementedError

    def policy(self, view):
        first = view.sample_game(0).rewound().hands[view.seat]
        moves = enumerate(view.legal_moves())
        odds = {move: 3**i * (9 if move.card in first else 1) for i, move in moves}
        return {move: share / sum(odds.values()) for move, share in odds.items()}


class Unseeded:
    def act(self, view):
        return random.choice(view.legal_moves())


class Locked(Unseeded):
    def __init__(self):
        self.lock = threading.Lock()


def played(rules, seed, agent, moves):
    game, draws = Game(rules, seed), random.Random(seed)
    while game.moves_made < moves and not game.is_over:
        policy = agent.policy(game.view(game.to_play))
        game.play(draws.choices(list(policy), list(policy.values()))[0])
    return game.rewound(game.moves_made - game.is_over)


def games_of(worlds):
    return [worlds.game(i) for i in range(len(worlds))]


def cards_of(game):
    return game.rewound().hands, game.hands, game.talon


def likelihood(game, seat, policy):
    chance, replay = 1.0, game.rewound()
    for mover, move in game.history:
        chance *= 1 if mover == seat else policy(replay.view(mover))[move]
        replay.play(move)
    return chance


def posterior(game, seat, agent):
    """The chance of each `cards_of`, from every deal and every lot."""
    rules, view, weights = game.rules, game.view(seat), Counter()
    deck, policy = Positions.of([game]).decks[0], functools.cache(agent.policy)
    own = range(seat * rules.hand_size, (seat + 1) * rules.hand_size)
    places = [place for place in range(rules.deck - 1) if place not in own]
    decks = np.tile(deck, (len(orders := list(itertools.permutations(deck[places]))), 1))
    decks[:, places] = orders
    for lot in range(rules.players if rules.first_attacker is None else 1):
        for world in games_of(Positions.from_decks(rules, decks, lot)):
            for mover, move in game.history:
                if world.to_play == mover and move in world.legal_moves():
                    world.play(move)
            if world.history == game.history and world.view(seat) == view:
                weights[cards_of(world)] += likelihood(world, seat, policy)
    return {cards: weight / weights.total() for cards, weight in weights.items() if weight}


def shares(worlds):
    _, firsts, counts = np.unique(worlds.decks, axis=0, return_index=True, return_counts=True)
    found = Counter()
    for game, count in zip(games_of(worlds[firsts]), counts, strict=True):
        found[cards_of(game)] += count / len(worlds)
    return found


def distance(found, exact):
    return max(abs(found[cards] - exact.get(cards, 0)) for cards in {*found, *exact})


@pytest.mark.parametrize("opponent", ["greedy", Nostalgic()], ids=Player.name_of)
@pytest.mark.parametrize(
    "rules",
    [*PRESETS.values(), Rules(deck=8, suits=4, hand_size=2, players=3)],
    ids=[*PRESETS, "three seats and a lot for the lead"],
)
def test_the_worlds_are_the_exact_posterior(rules, opponent):
    agent = load(opponent) if isinstance(opponent, str) else opponent
    even_errors = []
    for seed, (moves, seat) in enumerate([(1, 1), (2, 1), (3, 0), (7, 0), (7, 1), (11, 0)]):
        game = played(rules, seed, agent, moves)
        exact, view = posterior(game, seat, agent), game.view(seat)
        found = shares(infer_worlds(view, opponent, 4000, seed))
        assert found.keys() <= exact.keys()
        assert distance(found, exact) < 0.03
        even_errors.append(distance(shares(view.sample_positions(4000, seed)), exact))
    assert max(even_errors) > 0.1 or rules.hand_size == 1


@pytest.mark.parametrize("rules", TABLES, ids=str)
@pytest.mark.parametrize("moves", [0, 11, 24])
def test_every_world_fits_the_view_and_explains_the_moves(rules, moves):
    agent = load("greedy")
    view = played(rules, 3, agent, moves).view(1)
    for world in games_of(infer_worlds(view, "greedy", 5, seed=0)):
        assert world.view(1) == view
        assert likelihood(world, 1, agent.policy) == 1


def test_a_game_that_began_at_a_position_is_inferred_too():
    game = Game.from_position(hands=["9H 7S AC", "JH QC"], talon="6C 8D AH 10D KS", known="AC")
    game.play("attack 9H")
    worlds = games_of(infer_worlds(game.view(1), "greedy", 60, seed=0))
    assert all(world.view(1) == game.view(1) for world in worlds)
    held = {str(card) for world in worlds for card in world.hands[0]}
    assert held == {"AC", "7S", "AH", "10D"}


def test_the_worlds_follow_from_the_view_and_the_seed_alone():
    view = played(Rules(), 1, load("expert"), 12).view(0)
    twin = view.sample_game(5).view(0)
    first, second, other = (
        infer_worlds(seen, "expert", 20, seed).decks.tolist()
        for seen, seed in [(view, 1), (twin, 1), (view, 2)]
    )
    assert first == second != other


def test_the_agent_that_is_given_plays_on_undisturbed():
    agent, twin, game = load("random", 1), load("random", 1), Game(seed=0)
    infer_worlds(played(Rules(), 1, agent, 6).view(0), agent, 1, seed=0)
    view = game.view(game.to_play)
    assert [agent.act(view) for _ in range(9)] == [twin.act(view) for _ in range(9)]


def test_an_opponent_that_would_never_have_played_so_is_refused_with_the_move():
    game = Game.from_position(hands=["9H AH AC", "JH 7S 8S"], talon="6C 7C QD KS", known="AC")
    for move in "attack 9H", "pass", "take", "pass", "attack AC":
        game.play(move)
    with pytest.raises(
        AgentError, match=r"no deal in which greedy .* move 5, seat 0's 'attack AC'"
    ):
        infer_worlds(game.view(1), "greedy", 1, seed=0)
    assert len(infer_worlds(game.view(1), "random", 3, seed=0)) == 3


@pytest.mark.parametrize("rules", TABLES[:3], ids=str)
def test_a_belief_that_is_kept_fits_the_view_as_the_game_goes_on(rules):
    game, player = Game(rules, 2), Player("expert", rules)
    belief = Belief(player, Policies(player).chances, 6, np.random.default_rng(0), latest=16)
    while game.talon_size or not game.moves_made:
        view = game.view(game.to_play)
        if view.seat == 0:
            belief.observe(view)
            assert [world.view(0) for world in games_of(belief.worlds(3))] == [view] * 3
        game.play(player.act(view))


def test_bad_input_is_refused_with_its_cause():
    game = played(Rules(), 1, load("greedy"), 8)
    view, over = game.view(0), game.copy()
    over.forfeit()
    for arguments, error, words in [
        ((game, "greedy", 5), AgentError, r"about a view, as from game\.view"),
        ((over.view(0), "greedy", 5), PositionError, "the game is over"),
        ((view, "gredy", 5), AgentError, "did you mean 'greedy'"),
        ((view, None, 5), AgentError, "None is not an agent"),
        ((view, Unseeded(), 5), AgentError, "plays at random needs policy"),
        ((view, Locked(), 5), AgentError, "Locked, which cannot be copied"),
        ((view, "greedy", 0), SettingError, "count must be a whole number from 1"),
        ((view, "greedy", 5, -1), SettingError, "seed must be"),
    ]:
        with pytest.raises(error, match=words):
            infer_worlds(*arguments)
