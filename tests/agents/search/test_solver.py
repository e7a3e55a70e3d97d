"""The solver against exhaustive play, which prunes nothing and shares only the rules with it."""

import collections
import functools
import itertools
import pickle
import random

import pytest

from durak_agents import load, solve
from durak_agents.search.solver import prover
from durak_env import Game, Rules
from durak_env.errors import PositionError, SettingError

TRANSFERS = {"variant": "perevodnoy"}


def position(game):
    """Everything that the rest of the game depends on, but for the count of bouts."""
    flags = ("phase", "limit", "passed", "volley_open", "taken", "trump_shown", "first_bout")
    facts = game.hands, game.table, game.talon_size, game.to_play, game.attacker, game.durak
    return *facts, *(int(game._fields[name]) for name in flags)


def after(game, *moves):
    game = game.copy()
    for move in moves:
        game.play(move)
    return game


def result(game, seat):
    return 0 if game.durak is None else -1 if game.durak == seat else 1


def exhaustive_values(game, count_bouts=False):
    """Each move's value, by listing every position and working back from the ends."""

    def key(game):
        return position(game), game.bouts * count_bouts

    games, parents, waiting = {key(game): game}, collections.defaultdict(list), [key(game)]
    unrefuted, values, seat = {}, {}, game.to_play
    for parent in waiting:
        moves = games[parent].legal_moves()
        unrefuted[parent] = len(moves)
        for child in (after(games[parent], move) for move in moves):
            parents[name := key(child)].append(parent)
            if name not in games:
                games[name] = child
                waiting.append(name)
    values = {name: result(end, seat) for name, end in games.items() if end.durak is not None}
    decided = list(values)
    for child in decided:
        for parent in parents[child]:
            unrefuted[parent] -= 1
            suits_mover = (values[child] == 1) == (games[parent].to_play == seat)
            if parent not in values and (suits_mover or not unrefuted[parent]):
                values[parent] = values[child]
                decided.append(parent)
    return {move: values.get(key(after(game, move)), 0) for move in game.legal_moves()}


def assert_exact(game, count_bouts=False):
    solution, expected = solve(game), exhaustive_values(game, count_bouts)
    assert solution.values == expected, game.to_dict()
    assert solution.value == max(expected.values()) == expected[solution.line[0]]
    end = after(game, *solution.line)
    assert end.is_over
    assert result(end, game.to_play) == solution.value


def small_games(rules, cards, talon=0, number=8):
    """Random positions among the top ranks, where ties are common, a few moves into a bout."""
    rng = random.Random(str(rules))
    for _ in range(number):
        lowest = rng.choice([13, 12, 12, 10])
        deck = rng.sample([card for card in rules.cards if card.rank >= lowest], cards)
        cut = rng.randrange(1, cards - talon)
        hands = [deck[:cut], deck[cut : cards - talon]] + [""] * (rules.players - 2)
        game = Game.from_position(
            rules, hands=hands, talon=deck[cards - talon :], trump=deck[-1].suit
        )
        for _ in range(rng.choice([0, 0, 1, 2, 3, 4])):
            if not (child := after(game, rng.choice(game.legal_moves()))).is_over:
                game = child
        yield game


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"draws": False},
        {"max_attacks": 1},
        {"throw_after_take": False},
        {"throwers": "none"},
        {"players": 4, "throwers": "neighbours"},
        TRANSFERS,
        TRANSFERS | {"show_trump": True},
        TRANSFERS | {"throw_after_take": False, "max_attacks": 2},
    ],
    ids=str,
)
def test_values_and_lines_match_exhaustive_play(options):
    for game in small_games(Rules(**options), 5 if "variant" in options else 6):
        assert_exact(game)


@pytest.mark.parametrize("options", [{}, TRANSFERS], ids=str)
def test_a_talon_is_solved_with_its_cards_open(options):
    for game in small_games(Rules(hand_size=2, **options), 6, talon=2):
        assert_exact(game)


def test_a_dealt_game_keeps_the_rules_of_its_first_bout():
    rules = Rules(deck=6, suits=2, hand_size=2, first_bout_transfer=False, **TRANSFERS)
    for seed in range(6):
        assert_exact(Game(rules, seed))


@pytest.mark.parametrize("max_bouts", [1, 2, 3, 4])
def test_a_win_must_come_before_the_game_is_cut_off(max_bouts):
    for game in small_games(Rules(max_bouts=max_bouts, **TRANSFERS), 5):
        assert_exact(game, count_bouts=True)


@pytest.mark.parametrize(
    ("k", "figures"),
    [(2, (3, 1, 2)), (3, (10, 3, 7)), (4, (35, 7, 28)), (5, (125, 22, 105)), (6, (468, 65, 391))],
)
def test_one_suit_games_give_the_known_figures(k, figures):
    rules = Rules(suits=1, deck=2 * k, hand_size=k, first_attacker=0)
    values = collections.Counter(
        solve(Game.from_position(rules, hands=[hand, set(rules.cards) - {*hand}], trump="S")).value
        for hand in itertools.combinations(rules.cards, k)
    )
    assert (values[1], values[0], values[-1]) == figures


@pytest.mark.parametrize(
    "hands", [["7H 8S", "7S 8C"], ["7H 8S 9H", "7S 8C"], ["7H 8S", "7S 8C 7D"]]
)
def test_positions_that_recur_are_solved_exactly(hands):
    game = Game.from_position(Rules(show_trump=True, **TRANSFERS), hands=hands, trump="S")
    start = position(game)
    for move in ("attack 7H", "show", "take", "attack 8C", "show", "take"):
        game.play(move)
        assert_exact(game)
        while "pass" in map(str, game.legal_moves()):
            game.play("pass")
    assert position(game) == start


@functools.cache
def endgame(variant, seed):
    game, agent = Game(Rules(variant=variant), seed), load("greedy")
    while game.talon_size:
        game.play(agent.act(game.view(game.to_play)))
    return game


@pytest.mark.parametrize("variant", ["podkidnoy", "perevodnoy"])
def test_a_real_endgame_keeps_its_value_along_the_line(variant):
    for seed in range(6):
        game = endgame(variant, seed).copy()
        seat, solution = game.to_play, solve(game)
        for move in solution.line:
            here = solve(game)
            assert here.value == solution.value * (1 if game.to_play == seat else -1)
            assert here.values[move] == here.value
            game.play(move)
        assert result(game, seat) == solution.value


@pytest.mark.parametrize("variant", ["podkidnoy", "perevodnoy"])
def test_a_crowded_table_changes_no_value(variant, monkeypatch):
    games = [endgame(variant, seed) for seed in range(30)]
    games = [game for game in games if sum(game.hand_sizes) <= 10 and not game.is_over]
    expected = [solve(game).values for game in games]
    monkeypatch.setattr(prover, "_MAX_ENTRIES", 2**8)
    monkeypatch.setattr(prover, "workspace", functools.partial(prover.workspace, 2**8, 2, 2))
    assert len(games) >= 5
    assert [solve(game).values for game in games] == expected


def test_a_small_budget_says_unknown_and_never_guesses():
    game = endgame("podkidnoy", 0)
    full = solve(game)
    unknown = solve(game, nodes=1)
    assert (unknown.value, unknown.line, set(unknown.values.values())) == (None, (), {None})
    for nodes in (2**power for power in range(16)):
        part = solve(game, nodes=nodes)
        assert part.nodes <= nodes
        assert part.value == (full.value if nodes >= full.nodes else None)
        assert all(value in (None, full.values[move]) for move, value in part.values.items())


def test_a_time_limit_ends_a_hopeless_search():
    assert solve(Game(Rules(deck=52), seed=0), nodes=10**15, seconds=0.05).value is None


def test_a_solution_does_not_follow_its_game_and_can_be_pickled():
    game = endgame("podkidnoy", 1).copy()
    before, expected, solution = game.to_dict(), solve(game).values, solve(game)
    assert game.to_dict() == before
    game.play(solution.line[0])
    assert pickle.loads(pickle.dumps(solution)).values == solution.values == expected


def test_what_cannot_be_solved_is_refused_with_the_reason():
    with pytest.raises(PositionError, match="3 players still in"):
        solve(Game(Rules(players=3), seed=0))
    with pytest.raises(PositionError, match="sample_game"):
        solve(Game(seed=0).view(0))
    game = Game(seed=0)
    game.forfeit()
    with pytest.raises(PositionError, match="over"):
        solve(game)


@pytest.mark.parametrize("name", ["nodes", "seconds"])
@pytest.mark.parametrize("value", [0, -1, True, "many", float("nan"), float("inf"), 10**30])
def test_a_senseless_budget_is_refused(name, value):
    with pytest.raises(SettingError, match=f"{name} must be"):
        solve(Game(seed=0), **{name: value})


def test_play_without_end_has_the_value_of_a_draw():
    hands = ["KS QD QC AC", "QS QH KD AD KC"]
    game = Game.from_position(Rules(show_trump=True, **TRANSFERS), hands=hands, trump="D")
    solution = solve(game)
    assert solution.value == 0
    assert after(game, *solution.line).truncated
