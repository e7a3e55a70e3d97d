import hashlib
import json
from unittest import mock

import pytest

from durak_agents import TextAgent, solve
from durak_env import Rules, SettingError, preset
from durak_experiments import benchmark
from durak_experiments.arena import endgames
from durak_experiments.cli.main import main
from durak_experiments.records import read_records
from tests.agents.language.chat_server import chat_server
from tests.experiments.arena import bots


@pytest.fixture
def few(monkeypatch):
    monkeypatch.setattr(endgames, "POSITIONS", 20)
    monkeypatch.setattr(endgames, "_MOST_GAMES", 500)


class Perfect:
    """It has only the view, so it shows that the seat can name every card."""

    def act(self, view):
        return solve(view.sample_game()).line[0]


def test_the_public_positions_stay_as_they_were_released():
    posed = endgames.endgames(Rules(), endgames.PUBLIC_SEED, "evaluation")
    assert len(posed) == 200 and {each.depth for each in posed} == set(endgames.DEPTHS)
    assert all(0 < len(each.winning) < len(each.game.legal_moves()) for each in posed)
    told = [(each.game.view(0).information_state(), sorted(each.winning)) for each in posed]
    assert hashlib.sha256(str(told).encode()).hexdigest()[:12] == "ab1756092833"


@pytest.mark.parametrize(
    "rules", [Rules(), Rules(players=4, teams=True, variant="perevodnoy", deck=24)], ids=str
)
def test_a_perfect_player_finds_every_win_beside_the_references(rules, few):
    result = benchmark(Perfect(), "endgames", rules=rules, seed=1, time_limit=None)
    shares = {row["name"]: row["share"] for row in result.leaderboard}
    assert shares.keys() == {"Perfect", *endgames.REFERENCES}
    assert shares["Perfect"] == 1 > shares["random-v1"]
    assert 0.8 < result.leaderboard[0]["interval"][0] < 0.9
    assert sum(row["positions"] for row in result.matches) == 5 * 20
    assert all("Perfect" in result.render(format) for format in ("csv", "html", "markdown"))


def test_a_users_agent_gets_positions_that_nobody_has_seen(few):
    first, second = (benchmark(bots.First(), "endgames", time_limit=None) for _ in range(2))
    assert None is not first.seed != second.seed
    ours = benchmark("greedy", "endgames")
    assert ours.seed is None and len(ours.leaderboard) == 4


def test_the_progress_bar_counts_the_entrants_moves_alone(few, monkeypatch):
    monkeypatch.setattr("durak_experiments.arena.arena.tqdm", tqdm := mock.MagicMock())
    benchmark("greedy", "endgames", progress=True)
    updates = tqdm.return_value.__enter__.return_value.update.call_args_list
    assert tqdm.call_args.kwargs["total"] == sum(call.args[0] for call in updates) == 20


def test_a_forfeit_is_a_miss(few):
    result = benchmark(TextAgent(lambda messages: "no idea"), "endgames", seed=1)
    last = result.leaderboard[-1]
    assert (last["share"], last["counts"]["calls"], result.forfeits[0]["games"]) == (0, 60, 20)


def test_a_model_is_asked_once_for_each_position_even_if_the_run_is_resumed(few, tmp_path, capsys):
    def run(*flags):
        return main(["benchmark", *map(str, flags), "--json"]), capsys.readouterr().out

    with chat_server() as server:
        server.fault = lambda request: (400, "") if len(server.requests) == 12 else None
        places = "--out", tmp_path, "--records", tmp_path / "games.jsonl"
        assert run(server.agent, "--suite", "endgames", "--deck", 24, *places)[0] == 2
        status, out = run("--resume", tmp_path, "--concurrency", 4)
        assert (status, len(server.requests)) == (0, 21)
    stored = json.loads(out)
    assert stored["rules"]["deck"] == 24 and len(list(read_records(places[-1]))) == 5 * 20
    same = benchmark(
        bots.First(),
        "endgames",
        rules=Rules(deck=24),
        seed=stored["seed"],
        workers=2,
        time_limit=None,
    )
    assert [row["share"] for row in same.leaderboard] == [r["share"] for r in stored["leaderboard"]]


def test_rules_are_refused_where_they_cannot_serve(few):
    with pytest.raises(SettingError, match="only endgames takes others"):
        benchmark("greedy", "quick", rules=Rules(deck=24))
    with pytest.raises(SettingError, match="only 0 endgames"):
        benchmark("greedy", "endgames", rules=preset("tiny"))
