import json
import threading
import tracemalloc

import pytest

from durak_agents import load
from durak_env import AgentError, Game, Rules, SettingError
from durak_experiments import bench, compare, crossplay, exploitability, tournament
from durak_experiments.analysis import analyse
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.arena.sprt import sprt
from durak_experiments.records import Record, read_records
from tests.experiments.arena import bots
from tests.formats.contents import RULES, SAMPLES


def figures(result):
    return result.wins, result.losses, result.draws, result.truncated, result.interval


@pytest.mark.parametrize("players", [2, 3, 6])
def test_an_agent_against_itself_is_exactly_at_par(players):
    result = evaluate("greedy", "greedy", Rules(players=players), games=301)
    assert result.games == -(-301 // players) * players
    assert result.wins + result.losses + result.draws + result.truncated == result.games
    assert result.wins == result.losses * (players - 1)
    assert result.durak_rate == pytest.approx(result.par)
    assert result.mean_reward == pytest.approx(0)


@pytest.mark.parametrize("purpose", ["evaluation", "validation"])
def test_each_deal_is_played_from_every_seat_and_counted_as_it_ended(purpose, tmp_path):
    rules, path = Rules(players=3), tmp_path / "games.jsonl"
    result = evaluate("random", "greedy", rules, games=30, seed=4, purpose=purpose, records=path)
    records = list(read_records(path))
    for number, record in enumerate(records):
        deal = Game(rules, 4, slot=number // 3, purpose=purpose)
        assert record.game.rewound().to_dict() == deal.to_dict()
        assert record.agents.index("random-v1") == number % 3
        assert record.info == {"purpose": purpose, "seed": 4, "deal": number // 3}
    assert len(records) == result.games
    assert result.losses == sum(r.game.durak == k % 3 for k, r in enumerate(records))
    assert result.draws == sum(r.game.durak is None for r in records)


@pytest.mark.parametrize("rules", [Rules(players=3), Rules(deck=4, suits=2, hand_size=1)])
def test_games_are_the_same_in_batches_and_one_at_a_time(rules, tmp_path):
    games = []
    for k, agent in enumerate([bots.InBatches(load("random")), bots.OneAtATime(load("random"))]):
        evaluate(agent, "random", rules, games=30, seed=0, records=tmp_path / str(k))
        games.append([record.game.to_dict() for record in read_records(tmp_path / str(k))])
    assert games[0] == games[1]


def test_one_object_in_several_seats_is_copied_for_each():
    agent, rules = bots.Seeded(), Rules(players=3)
    apart = evaluate(bots.named("Seeded"), bots.named("Seeded"), rules, games=12, seed=0)
    assert figures(evaluate(agent, agent, rules, games=12, seed=0)) == figures(apart)


def test_truncated_games_count_half():
    result = evaluate("greedy", "random", Rules(max_bouts=2), games=20)
    assert (result.truncated, result.score, result.mean_reward) == (20, 0.5, 0)


def test_the_json_has_the_promised_keys_and_the_agents_versions():
    stored = json.loads(json.dumps(evaluate("greedy", "random", games=10).to_dict()))
    promised = "games wins losses draws truncated score interval mean_reward durak_rate par version"
    assert set(promised.split()) <= set(stored)
    assert [agent["id"] for agent in stored["agents"]] == ["greedy-v1", "random-v1"]


def test_a_result_says_how_a_model_chose_its_moves():
    result = evaluate("net-v1", "net-v1:temperature=1", games=2)
    ways = [agent["played_as"] for agent in result.agents]
    assert ways == ["at its likeliest move", "drawing from its policy"]
    assert "net-v1:temperature=1 played drawing from its policy" in str(result)
    assert "outside" not in str(result)


@pytest.mark.filterwarnings("ignore:.*may play badly")
@pytest.mark.parametrize("run", [evaluate, compare, tournament, crossplay])
def test_a_result_names_a_model_that_played_outside_its_rules(run):
    model, rules = "net-v1", Rules(players=4, teams=True, throwers="attacker")
    agents = {evaluate: [model, "greedy"], compare: ["random", "greedy", model]}
    result = run(*agents.get(run, [["greedy", model]]), rules=rules, games=2)
    sheets = [result.render("csv")] if hasattr(result, "render") else []
    for text in (str(result), json.dumps(result.to_dict()), *sheets):
        assert "the model net-v1 was trained with" in text and "at its likeliest move" in text


def test_memory_does_not_grow_with_the_games():
    evaluate("greedy", "greedy", games=2)
    peaks = []
    for games in (4096, 40_960):
        tracemalloc.start()
        evaluate("greedy", "greedy", games=games)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize(
    ("agent", "says"),
    [
        (bots.Faulty("raise"), r"deal 0, seat \d.*Faulty raised KeyError.*bots.py, line"),
        (bots.Faulty("illegal"), "Faulty made an illegal move: .*cannot show"),
        (bots.Faulty("nothing"), "None is not a move"),
        (bots.Faulty("quit"), "raised SystemExit"),
        (bots.BadReset(), "BadReset raised KeyError"),
        (bots.BadWithAnAce(), "in act_batch, BadWithAnAce made an illegal move"),
    ],
)
def test_a_failing_agent_stops_the_run_with_its_name_and_the_place(agent, says):
    with pytest.raises(AgentError, match=says):
        evaluate("greedy", agent, games=4)


@pytest.mark.parametrize("opponent", ["random", bots.First()], ids=["in a batch", "in turn"])
@pytest.mark.parametrize("kind", ["built-in", "model"])
def test_a_failure_of_our_own_code_is_never_a_forfeit(kind, opponent, monkeypatch):
    name = "greedy" if kind == "built-in" else SAMPLES / "selfplay-run"
    for method in ("act", "act_batch"):
        monkeypatch.setattr(type(load(name)), method, lambda self, view: 1 / 0)
    with pytest.raises(AgentError, match=r"(greedy|selfplay-run) raised ZeroDivisionError"):
        evaluate(opponent, name, RULES, games=4, forfeits=True)


def test_an_agent_that_cannot_travel_to_a_worker_is_named():
    agent = bots.First()
    agent.lock = threading.Lock()
    with pytest.raises(AgentError, match=r"First cannot be copied.*give it by name"):
        evaluate(agent, "greedy", workers=2)


@pytest.mark.parametrize(
    "setting",
    [
        {"games": 0},
        {"games": 10**10},
        {"seed": -1},
        {"workers": 0},
        {"worker": 2},
        {"purpose": "fun"},
        {"time_limit": 0},
        {"resume": True},
        {"records": 3},
        {"ray": True},
        {"progress": print},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        evaluate("greedy", "random", **setting)


def test_progress_is_a_flag_in_the_other_measures_too():
    record = Record(Game(seed=0), ["a", "b"])
    measures = {bench: (), exploitability: ("greedy", "tiny"), analyse: (record,)}
    for measure, arguments in measures.items():
        with pytest.raises(SettingError, match="progress must be True or False"):
            measure(*arguments, progress=print)


@pytest.mark.parametrize("players", [2, 4])
def test_the_sequential_test_stops_early_with_the_right_answer(players):
    rules = Rules(players=players)
    better, worse = sprt("greedy", "random", rules), sprt("random", "greedy", rules)
    assert (better.verdict, worse.verdict) == ("better", "not better")
    assert max(better.evaluation.games, worse.evaluation.games) < 1000
    assert sprt("greedy", "greedy", rules).verdict == "not better"


def test_the_sequential_test_prints_the_evidence_for_its_verdict_or_for_both():
    better, undecided = sprt("greedy", "random"), sprt("greedy", "random", games=2)
    reached = f"reached {better.llr[0]:.2f}; that verdict needs 3.00"
    assert f'the evidence for "better" (a log likelihood ratio) {reached}' in str(better)
    assert "not better" not in str(better)
    assert str(undecided).count("that verdict needs 3.00") == 2


def test_the_sequential_test_reports_and_records_only_the_games_that_it_used(tmp_path):
    options = {"records": tmp_path / "games.jsonl", "out": tmp_path / "run"}
    result = sprt("greedy", "random", **options)
    games = result.evaluation.games
    assert result.evaluation == evaluate("greedy", "random", games=games)
    assert sprt("greedy", "random", games=games - 2).verdict == "undecided"
    assert sprt("greedy", "random", resume=True, **options) == result
    assert len(list(read_records(options["records"]))) == games


@pytest.mark.parametrize("setting", [{"elo1": 0}, {"alpha": 0}, {"beta": 0.9}, {"elo0": "x"}])
def test_impossible_hypotheses_are_refused(setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        sprt("greedy", "random", **setting)
