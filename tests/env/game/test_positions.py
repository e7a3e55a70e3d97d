"""`Positions`: many games that behave as the same games do one by one."""

import copy
import pickle
import random
from collections import Counter

import numpy as np
import pytest

from durak_agents import load
from durak_env import (
    AgentError,
    Game,
    IllegalMoveError,
    PositionError,
    Positions,
    Rules,
    SettingError,
    ViewBatch,
)
from tests.env.playing import any_legal, play_on, varied_game
from tests.env.twins import redealt


def stored(positions):
    return [positions.game(i).to_dict() for i in range(len(positions))]


def under_way(rules=None, seed=0, moves=30):
    return play_on(Game(rules, seed), random.Random(seed), moves)


def test_stepping_is_playing_each_game_and_its_forced_moves():
    rng = np.random.default_rng(0)
    for seed in range(40):
        first, chance = varied_game(seed)
        games = [play_on(first.copy(), chance, moves) for moves in (0, 3, 20)]
        positions, rules = Positions.of(games), first.rules
        for _ in range(25):
            assert stored(positions) == [game.to_dict() for game in games]
            assert positions.to_play.tolist() == [-1 if g.is_over else g.to_play for g in games]
            assert np.allclose(positions.rewards, [game.rewards for game in games])
            masks, seen = positions.action_mask(), positions.observation(2)
            actions = np.where(positions.is_over, -7, any_legal(masks, rng))
            for game, action, mask, row in zip(games, actions, masks, seen, strict=True):
                assert game.is_over != mask.any()
                if not game.is_over:
                    assert (row == game.view(game.to_play).observation(2)).all()
                    game.play(rules.move(action))
                    while len(game.legal_moves()) == 1:
                        game.play(game.legal_moves()[0])
            positions.step(actions)


def test_copies_are_independent_and_keep_their_histories():
    roots = Positions.of([under_way(seed=seed) for seed in range(3)])
    roots.step(roots.choose("greedy"))
    a, b, c = before = stored(roots)
    assert stored(roots.repeat(2)) == [a, a, b, b, c, c]
    assert stored(roots.repeat([0, 2, 1])) == [b, b, c]
    assert stored(roots[::-1]) == stored(roots[[2, 1, 0]]) == [c, b, a]
    assert stored(roots[np.array([True, False, False])]) == stored(roots[-3]) == [a]
    assert stored(Positions.of([roots[1:], roots.game(0)])) == [b, c, a]
    for twin in (
        roots.copy(),
        copy.copy(roots),
        copy.deepcopy(roots),
        pickle.loads(pickle.dumps(roots)),
    ):
        assert stored(twin) == before
        twin.play_out("random", 0)
    assert stored(roots) == before


def test_an_illegal_action_names_its_position_and_moves_none():
    positions = Positions.deal(slots=4, seed=0)
    before, actions = stored(positions), positions.choose("greedy")
    for bad, words in [(110, "must lead a card"), (111, "out of range"), (-1, "out of range")]:
        with pytest.raises(IllegalMoveError, match=f"position 2: .*{words}"):
            positions.step([*actions[:2], bad, actions[3]])
    for bad in (actions[:3], actions.astype(float), None):
        with pytest.raises(IllegalMoveError):
            positions.step(bad)
    assert stored(positions) == before


def test_a_position_that_is_not_stepped_keeps_its_forced_move():
    forced = Game.from_position(hands=["7H", "8H 9H"], trump="S")
    positions = Positions.of([forced, forced])
    positions.step([forced.rules.action("attack 7H"), -1], where=[0])
    assert [positions.game(i).moves_made for i in range(2)] == [2, 0]


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: Positions.of([]), PositionError, "no games"),
        (
            lambda: Positions.of([Game(seed=0), Game(Rules(players=3), 0)]),
            PositionError,
            "players=3",
        ),
        (lambda: Positions.of([Game(seed=0).view(0)]), PositionError, "sample_positions"),
        (lambda: ViewBatch.of(map(Game(seed=0).view, (0, 1))), PositionError, "not to play"),
        (lambda: Positions.deal(slots=2).repeat([1, [2]]), SettingError, "times"),
        (lambda: Positions.from_decks(Rules(), [[0], []]), PositionError, "each once"),
        (lambda: Positions(), SettingError, "Positions.of"),
        (lambda: Positions.deal(slots=2)[2], IndexError, "among 2"),
        (lambda: Positions.deal(slots=2).repeat(-1), SettingError, "times"),
        (lambda: Positions.deal(slots=2).repeat(10**12), SettingError, "times"),
        (lambda: Positions.along(Game(seed=0), [1]), SettingError, "moves"),
        (lambda: Positions.from_decks(Rules(), [[0] * 36]), PositionError, "each once"),
        (lambda: Positions.deal().play_out(["greedy"] * 3), SettingError, "2 seats"),
        (lambda: Positions.deal().play_out("greedy", seating=[[0, 1]]), SettingError, "seating"),
        (lambda: Game(seed=0).view(0).sample_positions(0), SettingError, "count"),
    ],
)
def test_bad_input_is_refused_with_its_reason(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_no_positions_at_all_can_be_read_and_played():
    none = Positions.deal(slots=2, seed=0)[:0]
    none.step([])
    assert none.play_out("expert").shape == (0, 2) and none.observation().shape == (0, 346)
    assert len(none.choose("expert")) == len(none.views()) == len(none.tokens()[0]) == 0


def test_deals_and_moments_are_those_of_game():
    rules = Rules(players=3)
    deals = [Game(rules, 4, slot=slot, purpose="validation").to_dict() for slot in (5, 0)]
    assert stored(Positions.deal(rules, [5, 0], 4, purpose="validation")) == deals
    game = under_way(rules)
    assert stored(Positions.along(game)) == [game.rewound(n).to_dict() for n in range(30)]
    assert stored(Positions.along(game, [30, 2])) == [game.to_dict(), game.rewound(2).to_dict()]


class OneAtATime:
    def __init__(self):
        self.inner, self.seat = load("greedy"), None

    def reset(self, seed):
        self.seat = None

    def act(self, view):
        assert self.seat in (None, view.seat) and not view.is_over
        self.seat = view.seat
        return self.inner.act(view)


def test_any_agent_chooses_and_plays_out_by_act_as_by_act_batch():
    roots = Positions.of([under_way(Rules(players=3), seed, 15 * seed) for seed in (0, 1, 99)])
    assert roots.is_over.tolist() == [False, False, True]
    chosen = roots.choose(OneAtATime())
    assert chosen[2] == -1 and (chosen == roots.choose("greedy")).all()
    together, in_turn = roots.copy(), roots.copy()
    rewards = together.play_out(["greedy", "random", "greedy"], seed=3)
    assert (in_turn.play_out([OneAtATime(), "random", OneAtATime()], seed=3) == rewards).all()
    assert together.is_over.all() and stored(together) == stored(in_turn)


def test_an_agents_illegal_move_names_the_agent():
    class Stubborn:
        def act(self, view):
            return "take"

    with pytest.raises(AgentError, match=r"Stubborn made an illegal move: seat \d cannot take"):
        Positions.deal(seed=0).play_out(Stubborn())


def test_worlds_fit_the_view_and_depend_on_it_and_the_seed_alone():
    changed = 0
    for seed in range(90):
        game, rng = varied_game(seed)
        if play_on(game, rng, rng.randrange(25)).is_over:
            continue
        twin = redealt(game, game.to_play, rng)
        changed += twin.hands != game.hands
        view, odds = (
            game.view(game.to_play),
            np.random.default_rng(seed).random((game.rules.deck, game.rules.players + 1)),
        )
        for given in (None, odds):
            worlds = view.sample_positions(3, seed, odds=given)
            assert all(worlds.game(i).view(view.seat) == view for i in range(3))
            assert stored(twin.view(view.seat).sample_positions(3, seed, odds=given)) == stored(
                worlds
            )
            for batch in (Positions.of([game, twin]).views(), ViewBatch.of([view, view])):
                assert stored(batch.sample_positions(3, seed, odds=given)) == 2 * stored(worlds)
    assert changed > 20


def test_a_batch_of_views_holds_no_hidden_card():
    game = under_way()
    twin = redealt(game, game.to_play, random.Random(0))
    assert twin.hands != game.hands
    assert pickle.dumps(Positions.of([game]).views(0)) == pickle.dumps(
        Positions.of([twin]).views(0)
    )


SMALL = Game.from_position(hands=["7H", "8H"], talon="9H 10H 6S")


def test_a_world_is_as_likely_as_the_product_of_its_odds():
    worlds = SMALL.view(0).sample_positions(
        6000, 0, odds={"8H": [1, 1, 1], "9h": [0, 4, 2], "10H": [1, 3, 1]}
    )
    held = Counter(str(worlds.game(i).hands[1][0]) for i in range(len(worlds)))
    assert [held[card] / 6000 for card in ("8H", "9H", "10H")] == pytest.approx(
        [1 / 6, 2 / 6, 3 / 6], abs=0.025
    )


def test_odds_of_zero_always_hold_or_are_refused():
    game = Game(Rules(first_attacker=0), seed=0)
    sure = dict.fromkeys(game.hands[1], (0, 1, 0))
    worlds = game.view(0).sample_positions(50, 0, odds=sure, sweeps=1)
    assert {worlds.game(i).hands[1] for i in range(50)} == {game.hands[1]}
    with pytest.raises(SettingError, match="rule out every deal"):
        SMALL.view(0).sample_positions(1, odds={"8H": [0, 1, 0], "9H": [0, 1, 0]})


@pytest.mark.parametrize(
    "odds", [np.ones((36, 2)), -np.ones((36, 3)), np.full((36, 3), np.nan), "even", {"8H": [1]}]
)
def test_bad_odds_are_refused(odds):
    with pytest.raises(SettingError, match="odds"):
        SMALL.view(0).sample_positions(1, odds=odds)


def test_a_sampler_goes_on_where_it_was_and_serves_only_its_own_view():
    game = under_way()
    view, sampler = game.view(0), game.view(0).sampler(3)
    parts = [view.sample_positions(2, sampler) for _ in range(2)]
    assert stored(Positions.of(parts)) == stored(view.sample_positions(4, 3))
    with pytest.raises(SettingError, match="another view's"):
        game.view(1).sample_positions(1, sampler)


def test_a_position_with_known_cards_is_stored_whole():
    game = Game.from_position(
        Rules(players=3), hands=["7H 9D", "8H 6C", ""], talon="KD 6S", known="8H", still_in=[2]
    )
    assert game.to_dict()["version"] == 2
    for twin in (pickle.loads(pickle.dumps(game)), game.view(0).sample_game(0)):
        assert (twin.known_cards[1], twin.still_in) == (("8H",), (0, 1, 2))


def test_moves_made_counts_forced_moves_too():
    games = Positions.deal(Rules(), 5, seed=0)
    games.play_out("greedy", seed=0)
    assert games.moves_made.tolist() == [len(games.game(i).history) for i in range(5)]


def test_a_reordered_talon_is_drawn_in_its_new_order_and_keeps_the_history():
    positions = Positions.deal(slots=2, seed=0)
    positions.step(positions.choose("greedy"))
    before = [positions.game(i) for i in range(2)]
    positions.reorder_talon([[2, 0, 1], [0, 1, 2]])
    game, talon = positions.game(0), before[0].talon
    assert list(game.talon) == [talon[2], talon[0], talon[1], *talon[3:]]
    assert (game.hands, game.history) == (before[0].hands, before[0].history)
    assert positions.game(1).talon == before[1].talon
    assert positions.talon_size.tolist() == [24, 24]
    positions.play_out("greedy", 0)
    assert positions.game(0).rewound().talon == game.talon


@pytest.mark.parametrize("orders", [[[0, 0]], [[1, 2]], [0, 1], [[0.0]], None, [range(24)[::-1]]])
def test_only_the_cards_that_lie_face_down_can_be_reordered(orders):
    positions = Positions.deal(seed=0)
    before = positions.state()
    with pytest.raises((SettingError, PositionError), match=r"orders|face down"):
        positions.reorder_talon(orders)
    assert (positions.state() == before).all()
