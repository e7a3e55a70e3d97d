"""Two agents against a third, on the same deals."""

import json

import numpy as np
import pytest

from durak_env import Rules
from durak_experiments import compare, evaluate
from durak_experiments.arena.statistics.intervals import Sums
from durak_experiments.cli.main import main


@pytest.mark.parametrize(
    "rules", [Rules(), Rules(players=3, max_bouts=14), Rules(players=4, teams=True)], ids=str
)
def test_each_agent_gets_its_own_evaluation_and_the_difference_is_theirs(rules):
    result = compare("expert", "random", "greedy", rules, games=2400, seed=3)
    assert result.first == evaluate("expert", "greedy", rules, games=2400, seed=3)
    assert result.second == evaluate("random", "greedy", rules, games=2400, seed=3)
    assert result.difference == pytest.approx(result.first.score - result.second.score)
    assert 0 < result.interval[0] < result.difference < result.interval[1]
    assert "expert does better" in str(result)


def test_pairing_leaves_next_to_no_doubt_between_agents_that_play_alike():
    result = compare("expert", "expert", "greedy", games=1000)
    assert result.difference == 0
    assert 0 < result.interval[1] < np.ptp(result.first.interval) / 10
    assert "no clear difference" in str(result)


@pytest.mark.parametrize(("deals", "unlike"), [(30, 0.05), (30, 0.6), (400, 0.2)])
def test_the_interval_of_a_difference_covers_the_truth(deals, unlike):
    odds = [unlike / 4, 1 - unlike, 3 * unlike / 4]
    runs = np.random.default_rng(0).choice([-0.5, 0, 0.5], (3000, deals), p=odds)
    spans = [Sums().add(run[:7]).add(run[7:]).mean_and_interval()[1] for run in runs]
    assert np.mean([low < unlike / 4 < high for low, high in spans]) >= 0.94


def test_the_command_resumes_to_the_same_result(capsys, tmp_path):
    assert main(f"compare expert random greedy --games 60 --json --out {tmp_path}".split()) == 0
    whole, log = capsys.readouterr().out, tmp_path / "chunks.log"
    assert json.loads(whole) == json.loads((tmp_path / "results.json").read_text())
    assert (json.loads(whole)["version"], json.loads(whole)["second"]["agent"]) == (1, "random")
    log.write_bytes(log.read_bytes().splitlines(keepends=True)[0])
    assert main(["compare", "--resume", str(tmp_path), "--json"]) == 0
    assert capsys.readouterr().out == whole


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "name the agents"),
        ("expert greedy", "name three agents"),
        ("expert greedy random --games 0", "games must be"),
        ("expert gredy random", "did you mean 'greedy'"),
    ],
)
def test_a_mistake_is_one_line(line, words, capsys):
    assert main(["compare", *line.split()]) == 2
    assert words in capsys.readouterr().err
