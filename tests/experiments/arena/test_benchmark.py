import hashlib
import json
from pathlib import Path

import pytest

from durak_agents.loading.builtin import BUILT_IN
from durak_env import AgentError, Rules, SettingError
from durak_experiments.arena import suites
from durak_experiments.arena.benchmark import benchmark
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.cli.main import main
from tests.experiments.arena import bots


@pytest.fixture
def small(monkeypatch):
    """The quick suite without its searching opponent."""
    matches = [match for match in suites.SUITES["quick-v1"] if match.opponent == "greedy-v1"]
    monkeypatch.setitem(suites.SUITES, "quick-v1", matches)
    return matches


@pytest.mark.parametrize("name", suites.SUITES)
def test_a_suite_pins_its_opponents_and_covers_both_variants_at_three_table_sizes(name):
    matches = suites.SUITES[name]
    assert all(match.opponent.partition(":")[0] in BUILT_IN for match in matches)
    assert {match.rules for match in matches} == {
        Rules(players, variant) for players in (2, 4, 6) for variant in ("podkidnoy", "perevodnoy")
    }
    assert all(match.games % match.rules.players == 0 for match in matches)
    assert len({match.seed for match in matches}) == len(matches)


def test_the_first_suites_keep_their_matches():
    assert [suites.SUITES[f"{name}-v1"][17] for name in ("quick", "standard", "long")] == [
        ("ismcts-v1:iterations=200", Rules(6, "perevodnoy"), games, 36_205)
        for games in (12, 120, 1200)
    ]


def test_each_match_can_be_repeated_by_evaluate_and_the_overall_figure_is_their_mean(small):
    result = benchmark(["random", "expert", "greedy"], "quick")
    for row in result.matches:
        rules = Rules.from_dict(row["rules"])
        again = evaluate(row["agent"], row["opponent"], rules, games=row["games"], seed=row["seed"])
        assert (again.wins, again.losses, again.draws) == (row["wins"], row["losses"], row["draws"])
    last = result.leaderboard[-1]
    rewards = [row["mean_reward"] for row in result.matches if row["agent"] == "random"]
    assert (last["id"], len(rewards)) == ("random-v1", len(small))
    assert last["mean_reward"] == pytest.approx(sum(rewards) / len(rewards))
    assert last["interval"][0] < last["mean_reward"] < last["interval"][1] < 0


def test_the_result_says_what_was_played_and_with_what(small, tmp_path, capsys):
    flags = [
        "--quick",
        "--seed",
        "public",
        "--time-limit",
        "none",
        "--json",
        "--out",
        str(tmp_path),
    ]
    assert main(["benchmark", bots.named("First"), *flags]) == 0
    stored = json.loads(capsys.readouterr().out)
    (row,) = stored["leaderboard"]
    assert row["sha256"] == hashlib.sha256(Path(bots.__file__).read_bytes()).hexdigest()
    assert 0 < row["seconds_per_move"] < 1
    assert stored["suite"] == "quick-v1"
    assert {"durak-env", "numpy", "numba", "python"} <= set(stored["software"])
    assert [match["seed"] for match in stored["matches"]] == [match.seed for match in small]
    assert len((tmp_path / "matches.csv").read_text().splitlines()) == 1 + len(small)


def test_rules_that_an_agent_refuses_are_skipped_and_it_gets_no_overall_figure(small):
    with pytest.warns(UserWarning, match="two players only"):
        result = benchmark([bots.TwoPlayersOnly(), "random"], "quick", time_limit=None)
    assert [row["mean_reward"] is None for row in result.leaderboard] == [False, True]
    assert {row["rules"]["players"] for row in result.skipped} == {4, 6}
    assert "skipped some rules" in result.render("html")


def test_forfeits_are_counted(small):
    result = benchmark(bots.Faulty("raise"), "quick", time_limit=None)
    assert result.forfeits[0]["games"] == sum(row["forfeits"] for row in result.matches) > 0


def test_an_unknown_agent_or_suite_is_refused():
    with pytest.raises(AgentError, match="did you mean 'greedy'"):
        benchmark(["random", "gredy"], "quick")
    with pytest.raises(SettingError, match="standard-v1"):
        benchmark("greedy", "standard-v0")


def test_a_fresh_seed_gives_other_deals_and_is_printed_so_that_they_can_be_repeated(small):
    public, fresh, other = (benchmark("expert", "quick", seed=s) for s in (None, "fresh", "fresh"))
    seeds = [row["seed"] for result in (public, fresh, other) for row in result.matches]
    assert len(set(seeds)) == 3 * len(small)
    assert benchmark("expert", "quick", seed=fresh.seed).matches == fresh.matches
    assert (public.seed, fresh.to_dict()["seed"]) == (None, fresh.seed)
    for format in ("table", "markdown", "latex", "html"):
        assert f"deals of seed {fresh.seed}" in fresh.render(format)


def test_a_users_bot_plays_fresh_deals_unless_it_is_told_otherwise(small, tmp_path):
    options = {"time_limit": None, "out": tmp_path}
    result = benchmark([bots.First(), "random"], "quick", **options)
    assert not {row["seed"] for row in result.matches} & {match.seed for match in small}
    assert benchmark([bots.First(), "random"], "quick", resume=True, **options) == result


def test_a_seed_means_the_same_deals_in_every_release():
    assert suites.dealt_from(1, suites.SUITES["quick-v1"])[0].seed == 271_690_970_246_808


def test_a_run_on_a_fresh_seed_resumes_with_that_seed(small, tmp_path, capsys):
    def run(*flags):
        assert main(["benchmark", *flags, str(tmp_path), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    assert run("expert", "--quick", "--seed", "fresh", "--out") == run("--resume")
