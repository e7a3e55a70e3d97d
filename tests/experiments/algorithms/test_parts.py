"""What algorithms are made of."""

import ast
import importlib
from pathlib import Path

import numpy as np
import pytest

from durak_env import GameBatch, Layout, Rules, SettingError, TrainingError, preset
from durak_experiments import algorithms
from durak_experiments.algorithms import Decisions, Games, Memory, summed_back
from durak_experiments.training.tables import Tables


def at_random(seen):
    return seen.action_mask / seen.action_mask.sum(axis=1, keepdims=True)


def games(rules, size=16, **settings):
    batch, tables = GameBatch(rules, size, 0, **settings), Tables([rules], 0, None, False)
    return Games({0: batch}, tables, np.random.default_rng(0))


@pytest.mark.parametrize(
    "file", sorted(Path(algorithms.__file__).parent.glob("[a-z]*.py")), ids=lambda f: f.stem
)
def test_an_algorithm_imports_only_public_names_and_other_algorithms(file):
    imports = [n for n in ast.walk(ast.parse(file.read_text())) if isinstance(n, ast.ImportFrom)]
    ours = [node for node in imports if node.module.startswith("durak")]
    assert ours
    for node in ours:
        names = {name.name for name in node.names if not file.with_stem(name.name).exists()}
        assert names <= {*importlib.import_module(node.module).__all__}


def test_games_come_whole_and_once_with_each_seats_outcome():
    table, returned = games(Rules(players=3)), []
    for _ in range(3):
        played = table.play(at_random, 600)
        assert len(played) >= 600
        returns = summed_back(played.reward, 1, played.following)
        for game in np.unique(played.game):
            rows = played.game == game
            returned.append(game)
            by_seat = [set(returns[rows & (played.seat == seat)]) for seat in range(3)]
            assert sorted(value for own in by_seat for value in own) in ([-1, 0.5, 0.5], [0, 0, 0])
            assert len(set(played.lot[rows])) == 3
            assert (played.next[rows] < 0).tolist() == [False] * (rows.sum() - 1) + [True]
            talon = played.observation[rows][0, Layout(Rules(players=3))["talon_size"]]
            assert talon == 18
    assert len(set(returned)) == len(returned)


def test_a_shaped_reward_goes_to_the_decision_that_earned_it():
    table = games(Rules(), reward=lambda before, after, reward: reward + 0.25)
    played = table.play(at_random, 300)
    assert set(played.reward[played.following >= 0]) == {0.25}


def test_games_of_one_deal_share_its_number():
    played = games(preset("tiny")).play(at_random, 2000)
    assert 1 < len(set(played.deal)) <= 24 < len(set(played.game))


@pytest.mark.parametrize(
    "policy",
    [
        lambda seen: seen.action_mask.argmax(1),
        lambda seen: np.full(seen.action_mask.shape, 1 / seen.action_mask.shape[1]),
        lambda seen: seen.action_mask * np.nan,
        lambda seen: seen.action_mask,
    ],
)
def test_a_policy_that_gives_no_probabilities_is_refused(policy):
    with pytest.raises(TrainingError, match="probabilit"):
        games(Rules()).play(policy, 10)


def test_links_that_no_longer_fit_their_rows_are_refused():
    for links in ([0, -1], [2, -1], [-1]):
        with pytest.raises(SettingError, match="later row"):
            summed_back([1, 2], 1, links)


@pytest.mark.parametrize(("reservoir", "mean"), [(False, 9500), (True, 5000)])
def test_a_memory_keeps_the_newest_or_an_even_sample_across_a_restart(reservoir, mean):
    memory, random = Memory(1000, reservoir=reservoir), np.random.default_rng(0)
    for first in range(0, 10_000, 400):
        memory.add(Decisions(number=np.arange(first, first + 400)), random)
        saved, memory = memory.state_dict(), Memory(1000, reservoir=reservoir)
        memory.load_state_dict(saved)
    assert len(memory) == 1000
    assert memory.sample(20_000, random).number.mean() == pytest.approx(mean, abs=250)


def test_a_memory_favours_priorities_among_its_newest_and_its_weights_undo_that():
    memory, random = Memory(150), np.random.default_rng(0)
    for first in (0, 60, 120):
        numbers = np.arange(first, first + 60)
        memory.add(Decisions(number=numbers, error=numbers >= 170), random)
    drawn = memory.sample(50_000, random, newest=100, priority="error")
    assert set(drawn.number) == set(range(80, 180)) and (drawn.number >= 170).mean() > 0.8
    assert np.average(drawn.number, weights=drawn.weight) == pytest.approx(129.5, abs=1.5)


def test_moves_are_drawn_by_their_chances():
    actions = algorithms.draw(np.tile([0, 0.25, 0, 0.75], (8000, 1)), np.random.default_rng(0))
    assert np.bincount(actions) / 8000 == pytest.approx([0, 0.25, 0, 0.75], abs=0.02)
