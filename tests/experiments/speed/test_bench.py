import numpy as np

from durak_env import Rules, env
from durak_experiments import Speeds
from durak_experiments.speed import loops


def test_the_picker_is_legal_and_even():
    masks = np.zeros((30_000, 111), np.int8)
    masks[:, [0, 57, 110]] = 1
    actions, counts = np.unique(loops.Picker()(masks), return_counts=True)
    assert list(actions) == [0, 57, 110] and counts.min() > 9_000


def test_the_loops_count_only_the_callers_moves():
    aec = env(skip_forced=False)
    assert loops.aec_loop(aec)() == len(aec.game.history)
    assert loops.batch_loop(Rules(), 7)() == loops.vector_loop(7)() == loops.sb3_loop(7)() == 7
    lone = loops.gymnasium_loop("greedy"), loops.gymnasium_loop("random")
    for loop in (*lone, loops.cartpole_loop(), loops.openspiel_loop("durak")):
        assert 5 < loop() < 500


def test_the_table_gives_ratios_and_says_how_to_get_missing_peers():
    rates = {"aec": 600.0, "pettingzoo_holdem": 20.0, "batch": 9.0, "batch_large": 6.0}
    speeds = Speeds(rates, 800, {"help": 0.1}, {"numpy": "2"})
    lines = [" ".join(line.split()) for line in str(speeds).splitlines()]
    assert "AEC / PettingZoo texas_holdem 30.00 x" in lines
    assert "Pgx Leduc steps, 1,024 games not installed" in lines and "[bench]" in lines[-1]
    assert speeds.to_dict()["per_second"] == rates
