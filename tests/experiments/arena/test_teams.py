"""Evaluation, tests, tournaments and cross-play with teams."""

import json

import pytest

from durak_env import Rules, SettingError
from durak_experiments import crossplay, evaluate, sprt, tournament
from durak_experiments.cli.main import main
from durak_experiments.records import read_records, to_arrays

FOUR, SIX = Rules(players=4, teams=True), Rules(players=6, teams=True)


@pytest.mark.parametrize("rules", [FOUR, SIX], ids=str)
def test_each_deal_is_played_both_ways_so_equals_score_half(rules):
    result = evaluate("greedy", "greedy", rules, games=100)
    assert (result.games, result.score, result.mean_reward) == (100, 0.5, 0)
    assert not result.forfeits


@pytest.mark.parametrize("partner", ["random", "ismcts:iterations=2"])
def test_the_score_is_that_of_the_agents_team_in_the_records(tmp_path, partner):
    path = tmp_path / "games.jsonl"
    result = evaluate(
        "expert", "greedy", SIX, games=24, partner=partner, records=path, purpose="training"
    )
    records, rewards, seats = list(read_records(path)), [], set()
    for record in records:
        seat = record.agents.index("expert-v1")
        partners = [record.agents[(seat + steps) % 6].partition("-")[0] for steps in range(1, 6)]
        assert partners == 2 * ["greedy", partner.partition(":")[0]] + ["greedy"]
        assert record.result["losers"] == list(record.game.losers) and not record.game.forfeited
        rewards.append(record.game.rewards[seat])
        seats.add(seat)
    assert len(seats) == 6 and result.mean_reward == pytest.approx(sum(rewards) / 24)
    assert result.to_dict()["partner"] == partner and f"expert with {partner} against" in str(
        result
    )
    assert set(to_arrays(records)["outcomes"].tolist()) <= {-1, 0, 1}


def test_a_partner_without_teams_is_refused():
    with pytest.raises(SettingError, match="add --teams"):
        evaluate("greedy", "greedy", Rules(players=4), partner="expert")
    with pytest.raises(SettingError, match="add --teams"):
        crossplay(["greedy", "expert"], rules=Rules(players=4))


def test_results_without_teams_do_not_mention_them():
    written = json.dumps(
        [
            evaluate("greedy", "random", games=2).to_dict(),
            tournament(["greedy", "random"], games=2).to_dict(),
        ]
    )
    assert not any(word in written for word in ("teams", "partner", "starts"))


def test_a_forfeit_loses_for_the_bots_team():
    class Failing:
        def act(self, view):
            raise RuntimeError

    result = evaluate("greedy", "random", FOUR, games=6, seed=0, partner=Failing(), forfeits=True)
    assert result.losses == 6 == result.forfeits[0]["games"]


def test_sequential_tests_and_tournaments_take_teams():
    assert sprt("greedy", "random", FOUR).verdict == "better"
    assert sprt("random", "greedy", FOUR).verdict == "not better"
    result = tournament(["random", "greedy", "expert"], FOUR, games=400)
    assert [row["agent"] for row in result.ratings] == ["expert", "greedy", "random"]
    cell = next(r for r in result.matrix if (r["agent"], r["opponent"]) == ("expert", "greedy"))
    assert cell["score"] == pytest.approx(evaluate("expert", "greedy", FOUR, games=400).score)
    assert "teams=True" in str(result)


@pytest.mark.parametrize("rules", [FOUR, SIX], ids=str)
def test_each_cell_of_a_cross_play_is_that_teams_evaluation(rules):
    names = ["random", "expert"]
    result = crossplay(names, "greedy", rules, games=60)
    cells = {(row["agent"], row["partner"]): row for row in result.matrix}
    for agent, partner in [("random", "random"), ("random", "expert"), ("expert", "expert")]:
        alone = evaluate(agent, "greedy", rules, games=60, partner=partner)
        assert (cells[agent, partner]["score"], cells[agent, partner]["interval"]) == (
            alone.score,
            alone.interval,
        )
    own = [
        cells[name, name]["score"] for name in ["random", *["expert"] * (rules.players // 2 - 1)]
    ]
    mixed = cells["random", "expert"]
    assert mixed["gap"] == pytest.approx(mixed["score"] - sum(own) / len(own))
    assert mixed["gap_interval"][0] < mixed["gap"] < mixed["gap_interval"][1]


def test_the_commands_take_teams_and_resume(tmp_path, capsys):
    assert (
        main(["eval", "expert", "greedy", "--players", "4", "--teams", "--json", "--games", "20"])
        == 0
    )
    assert json.loads(capsys.readouterr().out)["rules"]["teams"]
    assert main(["eval", "expert", "greedy", "--teams"]) == 2
    assert "4, 6 or 8 players" in capsys.readouterr().err

    run, picture = str(tmp_path / "run"), tmp_path / "map.png"
    assert (
        main(["crossplay", "random", "greedy", "--games", "20", "--players", "6", "--out", run])
        == 0
    )
    table = capsys.readouterr().out
    assert main(["crossplay", "--resume", run, "--heat-map", str(picture)]) == 0
    assert capsys.readouterr().out == table and picture.read_bytes().startswith(b"\x89PNG")


def test_a_team_run_with_records_resumes(tmp_path):
    def run(**options):
        paths = {"out": tmp_path / "run", "records": tmp_path / "games.jsonl"}
        return evaluate(
            "ismcts:iterations=2", "greedy", SIX, games=24, partner="expert", **paths, **options
        )

    whole, records = run(), (tmp_path / "games.jsonl").read_bytes()
    journal = tmp_path / "run" / "chunks.log"
    journal.write_bytes(journal.read_bytes().splitlines(keepends=True)[0])
    assert run(resume=True) == whole and (tmp_path / "games.jsonl").read_bytes() == records


def test_resuming_finds_a_changed_partner(tmp_path):
    class Fickle:
        def act(self, view):
            return view.legal_moves()[choice[0]]

    choice = [0]
    crossplay(["greedy", Fickle()], games=8, seed=0, out=tmp_path)
    journal = tmp_path / "chunks.log"
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:2]))
    choice[0] = -1
    with pytest.raises(SettingError, match="has changed"):
        crossplay(["greedy", Fickle()], games=8, seed=0, out=tmp_path, resume=True)
