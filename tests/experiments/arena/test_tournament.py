import json
from collections import Counter
from pathlib import Path

import pytest

from durak_agents import load
from durak_env import AgentError, Rules, SettingError
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.arena.tournament import tournament
from durak_experiments.arena.tournament_file import read_tournament
from durak_experiments.records import read_records
from tests.agents.external.programs import assert_all_end, program
from tests.experiments.arena import bots

CONFIGS = Path(__file__).parents[3] / "experiments" / "configs" / "tournaments"


def by_agent(rows):
    return {row["agent"]: row for row in rows}


def causes(result):
    return {(row["agent"], row["cause"]): row["games"] for row in result.forfeits}


def test_a_pairing_is_the_same_match_as_an_evaluation():
    result = tournament(["random", "greedy", "expert"], games=200, seed=3)
    match = evaluate("expert", "greedy", games=200, seed=3)
    cells = {(row["agent"], row["opponent"]): row for row in result.matrix}
    assert cells["expert", "greedy"]["score"] == pytest.approx(match.score)
    assert cells["expert", "greedy"]["interval"] == pytest.approx(match.interval)
    assert cells["greedy", "expert"]["score"] == pytest.approx(1 - match.score)
    assert (result.games, result.tables, result.ratings[-1]["agent"]) == (600, 3, "random")


def test_the_anchor_is_greedy_or_the_first_agent_or_as_asked():
    for agents, anchor, expected in [
        ({"a": "random", "b": "greedy"}, None, "b"),
        (["random", "expert"], None, "random"),
        (["random", "greedy"], "random", "random"),
    ]:
        result = tournament(agents, games=20, anchor=anchor)
        assert result.anchor == expected
        assert by_agent(result.ratings)[expected]["interval"] == (0, 0)


def test_a_gauntlet_plays_only_the_first_agents_tables():
    agents = dict.fromkeys("abcd", "greedy")
    result = tournament(agents, style="gauntlet", games=10)
    assert [by_agent(result.ratings)[name]["games"] for name in agents] == [30, 10, 10, 10]
    assert all("a" in (row["agent"], row["opponent"]) for row in result.matrix)


@pytest.mark.parametrize(("entrants", "players"), [(4, 3), (3, 4), (2, 6)])
def test_mixed_tables_share_deals_rotate_seats_and_agree_with_their_records(
    entrants, players, tmp_path
):
    agents = dict(zip("abcd", ["greedy", "random", "expert", "random"][:entrants], strict=False))
    path = tmp_path / "games.jsonl.gz"
    result = tournament(agents, Rules(players=players), games=12 * players, records=path)
    records = list(read_records(path))
    assert len(records) == result.games
    assert len({record.game.rewound().hands for record in records}) == 12
    seatings = Counter(
        (record.info["deal"], seat, name)
        for record in records
        for seat, name in enumerate(record.agents)
    )
    assert len(seatings) == 12 * players * entrants
    assert len(set(seatings.values())) == 1
    assert len({record.agents for record in records}) > players * result.tables
    duraks = Counter(
        (r.agents[r.game.durak], (r.game.durak - r.game.rewound().attacker) % players)
        for r in records
        if r.game.durak is not None
    )
    assert duraks == Counter({(row["agent"], row["seat"]): row["losses"] for row in result.by_seat})


def test_the_leader_is_known_even_when_forced_moves_end_the_game(tmp_path):
    rules = Rules(deck=6, suits=2, hand_size=1)
    batched = tournament({"a": "greedy", "b": "random"}, rules, games=60, seed=0)
    singly = {"a": bots.OneAtATime(load("greedy")), "b": "random"}
    assert tournament(singly, rules, games=60, seed=0, time_limit=None).by_seat == batched.by_seat


def test_an_agent_may_enter_twice():
    result = tournament(["greedy", "greedy"], games=20)
    assert {row["agent"]: row["rating"] for row in result.ratings} == {"greedy": 0, "greedy #2": 0}


def test_a_python_bot_forfeits_for_each_fault_and_leaves_no_process(tmp_path):
    faults = "raise+illegal+nothing+quit+hang+flood+crash+raise"
    bot = bots.named("Faulty", faults=faults, notes=tmp_path / "pids")
    result = tournament({"bad": bot, "good": "greedy"}, games=8, seed=0, time_limit=1.5)
    counts = {"error": 2, "illegal": 2, "exit": 2, "timeout": 1, "output": 1}
    assert causes(result) == {("bad", cause): n for cause, n in counts.items()}
    assert by_agent(result.ratings)["bad"]["losses"] == 8
    assert "KeyError: 'no idea' (bots.py, line" in str(result)
    assert_all_end(tmp_path / "pids")


def test_programs_forfeit_and_the_records_say_why(tmp_path):
    agents = {"a": program("exit"), "b": program("illegal"), "c": program("none"), "d": "greedy"}
    result = tournament(agents, Rules(players=3), games=3, seed=0, records=tmp_path / "games.jsonl")
    found = Counter(
        (record.agents[record.game.durak], record.info["forfeit"])
        for record in read_records(tmp_path / "games.jsonl")
        if record.game.forfeited
    )
    assert found == causes(result)
    assert set(found) == {("a", "exit"), ("b", "illegal")}


def test_a_guarded_bot_plays_as_it_does_unguarded():
    agents = {"a": bots.Seeded(), "b": bots.TwoPlayersOnly(), "c": "random"}
    guarded, unguarded = (tournament(agents, games=8, seed=0, time_limit=t) for t in (60, None))
    assert (guarded.ratings, guarded.forfeits) == (unguarded.ratings, [])


def test_a_failing_batch_loses_only_the_games_that_fail_by_themselves(tmp_path):
    agents, path = [bots.BadWithAnAce(), "greedy"], tmp_path / "games.jsonl"
    result = tournament(agents, games=60, seed=0, time_limit=None, records=path)
    aces = sum(record.game.trump_card.rank == 14 for record in read_records(path))
    assert causes(result) == {("BadWithAnAce", "illegal"): aces}
    assert 0 < aces < 60


def test_a_failed_reset_is_charged_to_its_own_seat():
    agents = [bots.BadReset(), "greedy", "random"]
    result = tournament(agents, Rules(players=3), games=9, seed=0, time_limit=None)
    assert by_agent(result.ratings)["BadReset"]["losses"] == 9


def test_an_agent_that_cannot_be_loaded_stops_the_tournament_before_it_begins(tmp_path):
    with pytest.raises(AgentError, match="did you mean 'First'"):
        tournament(["greedy", "random", bots.named("Frist")], out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"agents": ["greedy"]}, "from 2 to 64 agents"),
        ({"agents": "greedy"}, "from 2 to 64 agents"),
        ({"agents": ["greedy"] * 30, "rules": Rules(players=6)}, "593,775 tables"),
        ({"agents": ["greedy"] * 30, "games": 10**6}, "the limit is 100,000,000"),
        ({"agents": {"": "greedy", "b": "random"}}, "name is 1 to 200"),
        ({"style": "swiss"}, "unknown style"),
        ({"anchor": "gredy"}, "did you mean 'greedy'"),
    ],
)
def test_impossible_tournaments_are_refused(arguments, says):
    with pytest.raises(SettingError, match=says):
        tournament(**{"agents": ["greedy", "random"]} | arguments)


def test_a_config_reads_the_same_as_windows_saves_it(tmp_path):
    text = """Agents = ["greedy", {Name = "My-Bot", Agent = " random "}, "greedy"]
        Time-Limit = none
        [Rules]
        Draws = False"""
    (tmp_path / "t.toml").write_text(text.replace("\n", "\r\n"), "utf-16")
    assert read_tournament(tmp_path / "t.toml") == {
        "agents": {"greedy": "greedy", "My-Bot": "random", "greedy #2": "greedy"},
        "time_limit": None,
        "rules": {"draws": False},
    }


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("game = 3", "did you mean 'games'"),
        ("players = 3", r"belongs under \[rules\]"),
        ("[rules]\ngames = 3", r"belongs above \[rules\]"),
        ('agents = "greedy"', "must be a list"),
        ('agents = [{name = "x"}]', "must be a list"),
    ],
)
def test_a_wrong_config_names_the_file_and_the_setting(text, says, tmp_path):
    (tmp_path / "t.toml").write_text(text)
    with pytest.raises(SettingError, match=rf"t\.toml: .*{says}"):
        read_tournament(tmp_path / "t.toml")


def test_the_shipped_configs_run():
    paths = sorted(CONFIGS.glob("*.toml"))
    assert paths
    for path in paths:
        settings = read_tournament(path)
        settings |= {"rules": Rules.from_dict(settings["rules"]), "games": 1}
        stored = json.loads(tournament(**settings).render("json"))
        assert len(stored["ratings"]) == len(settings["agents"])
