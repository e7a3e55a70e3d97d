"""Language models in the arena: games at once, counts, transcripts and resuming."""

import json
import threading
from pathlib import Path

import pytest

from durak_agents import TextAgent, load
from durak_env import AgentError, Rules, SettingError
from durak_experiments import compare, crossplay, evaluate, sprt, tournament
from durak_experiments.arena import arena
from durak_experiments.cli.main import main
from durak_experiments.records import read_records
from tests.agents.external.programs import program, wait_for
from tests.agents.language.chat_server import chat_server, completion, first_move
from tests.experiments.arena import bots

SMALL = Rules(deck=12, hand_size=3)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    with chat_server() as server:
        yield server


def transcripts(folder="run"):
    return list(map(json.loads, Path(folder, "transcripts.jsonl").read_text().splitlines()))


def test_so_many_games_are_played_at_once_into_the_same_result():
    barrier, waited = threading.Barrier(12, timeout=60), set()

    def ask(messages):
        if threading.get_ident() not in waited:
            waited.add(threading.get_ident())
            barrier.wait()
        return first_move(messages)

    options = {"games": 20, "seed": 0}
    at_once = evaluate(TextAgent(ask), load("random"), concurrency=12, records="12", **options)
    in_turn = evaluate(TextAgent(first_move), load("random"), records="1", **options)
    assert len(waited) == 12
    assert at_once == in_turn and at_once.agents[0]["counts"] == in_turn.agents[0]["counts"]
    assert Path("12").read_bytes() == Path("1").read_bytes()
    assert at_once.wins == evaluate(bots.First(), "random", **options).wins


@pytest.mark.parametrize(
    "run",
    [
        lambda agent, **o: sprt(agent, "random", SMALL, games=40, **o),
        lambda agent, **o: compare(agent, "greedy", "random", SMALL, games=10, **o),
        lambda agent, **o: crossplay([agent, "greedy"], games=2, **o),
        lambda agent, **o: tournament(
            [agent, "greedy", "random", program("none")], SMALL, games=4, **o
        ),
    ],
    ids=["sprt", "compare", "crossplay", "tournament"],
)
def test_every_command_plays_at_once_and_reports_the_counts(run):
    result = run(TextAgent(first_move), seed=0, concurrency=3)
    assert result.to_dict() == run(TextAgent(first_move), seed=0).to_dict()
    assert "calls " in str(result) and "wording 1" in str(result)


def test_each_transcript_has_the_key_of_its_game_and_move(server):
    places = {"out": "run", "records": "games.jsonl", "concurrency": 4}
    result = tournament(["greedy", "random", server.agent], SMALL, games=10, **places)
    records, lines = list(read_records("games.jsonl")), transcripts()
    for line in lines:
        record = records[line["game"] - 1]
        assert record.info["game"] == line["game"]
        assert record.agents[line["seat"]] == line["agent"] == "llm:model=tiny:1b"
        assert record.game.history[line["move"] - 1] == (line["seat"], line["played"])
        view = record.game.rewound(line["move"] - 1).view(line["seat"])
        assert view.describe() in line["messages"][1]["content"]
    counts = result.agents[2]["counts"]
    assert counts["calls"] == len(lines) == len(server.requests) == counts["prompt_tokens"] / 100


@pytest.mark.parametrize("answered", [0, 5, 40])
def test_a_server_that_fails_stops_a_run_which_resumes_without_paying_twice(answered, server):
    def run(agent=server.agent, **options):
        return tournament([agent, "random"], SMALL, games=24, seed=0, **options)

    whole = run(f"{server.agent},server_retries=0", records="whole.jsonl")
    calls, places = len(server.requests), {"out": "run", "records": "games.jsonl"}
    server.requests.clear()
    server.fault = lambda request: (503, "") if len(server.requests) > answered else None
    with pytest.raises(AgentError, match=r"status 503.*--resume run"):
        run(f"{server.agent},server_retries=0", **places)
    with Path("run/transcripts.jsonl").open("a") as file:
        file.write('[1]\n{"version": 1, "game": ')
    server.requests.clear()
    server.fault = lambda request: None
    assert run(f"{server.agent},timeout=99", resume=True, concurrency=2, **places) == whole
    assert len(server.requests) == calls - answered
    assert Path("games.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()
    assert run(resume=True, **places) == whole and len(server.requests) == calls - answered


def test_a_last_line_without_its_line_end_is_kept_and_not_paid_for_again():
    def run(limit, **options):
        def ask(messages):
            if len(heard) == limit:
                raise ConnectionError("down")
            heard.append(messages)
            return first_move(messages)

        return evaluate(TextAgent(ask), "random", games=2, seed=0, out="run", **options)

    heard, file = [], Path("run/transcripts.jsonl")
    with pytest.raises(AgentError, match="ConnectionError"):
        run(2)
    file.write_bytes(file.read_bytes().rstrip())
    run(None, resume=True, trust_agents=True)
    assert len(transcripts()) == len(heard) > 2


def test_games_that_ended_before_an_earlier_one_are_not_paid_for_again():
    heard, others_ended = [], threading.Event()

    def ask(messages):
        heard.append(messages[1]["content"])
        if heard[-1] == first and not others_ended.is_set():
            wait_for(lambda: Path("run/transcripts.jsonl").read_bytes().count(b"\n") == others)
            others_ended.set()
            raise ConnectionError("down")
        return first_move(messages)

    def run(**options):
        return evaluate(TextAgent(ask), "random", games=4, seed=0, forfeits=True, **options)

    first = None
    whole = run(out="whole")
    first, others = heard[0], sum(line["game"] > 1 for line in transcripts("whole"))
    with pytest.raises(AgentError, match="ConnectionError"):
        run(out="run", concurrency=4)
    heard.clear()
    assert run(out="run", resume=True) == whole
    assert len(heard) == len(transcripts("whole")) - others


@pytest.mark.parametrize("change", ["wording", "model", "url"])
def test_a_run_does_not_resume_with_other_words_or_another_model(change, server, monkeypatch):
    evaluate(server.agent, "random", SMALL, games=2, out="run")
    if change == "wording":
        monkeypatch.setattr(Rules, "wording_version", 2)
    agent = {"model": server.agent.replace("1b", "2b"), "url": server.agent + "/other"}
    with pytest.raises(SettingError, match=change):
        evaluate(agent.get(change, server.agent), "random", SMALL, games=2, out="run", resume=True)


def test_a_model_that_names_no_move_forfeits_and_its_words_reach_no_report(
    server, monkeypatch, capsys
):
    monkeypatch.setenv("MY_KEY", "sk-0123456789")
    server.fault = lambda request: completion("\x1b[2J<script>\ud800 sk-0123456789")
    line = ["eval", f"{server.agent},key_env=MY_KEY", "greedy", "--games", "2", "--out", "run"]
    assert main([*line, "--concurrency", "2"]) == main([*line, "--resume"]) == 0
    shown = "".join(capsys.readouterr())
    assert "forfeited 2 (output)" in shown and "unreadable 6" in shown and "<script>" not in shown
    stored = b"".join(path.read_bytes() for path in Path("run").iterdir())
    assert b"<script>" in stored and b"\x1b" not in stored and b"0123456789" not in stored


def test_what_a_failing_function_quotes_stays_text_in_the_terminal(capsys):
    Path("loud.py").write_text(SLOW.replace("time.sleep(0.01)", "raise OSError(chr(27) + '[2J')"))
    assert main(["eval", "loud.py:Slow", "greedy"]) == 2
    assert r"OSError: \x1b[2J" in capsys.readouterr().err


SLOW = """
import re, time
from durak_agents import TextAgent
class Slow(TextAgent):
    def __init__(self):
        super().__init__(self.reply)
    def reply(self, messages):
        time.sleep(0.01)
        move = re.search("Legal moves: ([^,.]+)", messages[-1]["content"])[1]
        return "so " * 30_000 + "\\n" + move
"""


@pytest.mark.parametrize("given", [str, load], ids=["name", "object"])
def test_a_text_agent_has_a_time_limit_only_if_one_is_given(given, monkeypatch):
    Path("slow.py").write_text(SLOW)
    monkeypatch.setattr(arena, "TIME_LIMIT", 0.001)
    agents = [given("slow.py:Slow"), "greedy"]
    result = tournament(agents, SMALL, games=2, seed=0, out="run")
    assert not result.forfeits and result.agents[0]["counts"]["calls"] == len(transcripts())
    assert all(len(line["messages"]) == 3 for line in transcripts())
    assert tournament(agents, SMALL, games=2, seed=0, time_limit=0.001).forfeits


class Counting(bots.First):
    def __init__(self, counts):
        self.counts = counts

    def report_counts(self):
        return self.counts


def test_any_agent_may_report_counts():
    Path("bot.py").write_text(
        "import json, sys\n"
        "for message in map(json.loads, sys.stdin):\n"
        "    answer = {'move': message.get('legal', [0])[0], 'report_counts': {'=nodes': 3}}\n"
        "    print(json.dumps(answer | {'ready': True}), flush=True)\n"
    )
    agents = [Counting({"=nodes": 1.5}), program().rpartition(" ")[0] + " bot.py"]
    python, external = (evaluate(agent, "greedy", games=4, seed=0).agents for agent in agents)
    assert external[0]["counts"]["=nodes"] == 2 * python[0]["counts"]["=nodes"] > 0
    assert "counts" not in python[1]
    with pytest.raises(AgentError, match="reported the counts"):
        evaluate(Counting({"nodes": float("nan")}), "greedy", games=2)


@pytest.mark.parametrize("options", [{"concurrency": 0}, {"concurrency": 2, "workers": 2}], ids=str)
def test_a_concurrency_that_cannot_be_is_refused(options):
    with pytest.raises(SettingError, match="concurrency"):
        evaluate("greedy", "random", **options)
