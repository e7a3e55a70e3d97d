import pickle
import sys
import threading
import traceback
from contextlib import closing

import pytest

from durak_agents import TextAgent, load
from durak_env import AgentError, Game, MissingExtraError, SettingError
from tests.agents.language.chat_server import chat_server, completion

VIEW = Game.from_position(hands=["7H AS", "8H 6C"], trump="S").view(0)
KEY = "sk-secret/0123456789"


@pytest.fixture
def server():
    with chat_server() as server:
        yield server


def scripted(*replies, **settings):
    heard, replies = [], iter(replies)
    return TextAgent(lambda messages: heard.append(messages) or next(replies), **settings), heard


def test_a_model_is_told_why_not_and_asked_again():
    agent, heard = scripted("attack 8H", "hmm", "7♥")
    assert agent.act(VIEW) == "attack 7H"
    system, question = (message["content"] for message in heard[0])
    assert VIEW.rules.describe() in system and VIEW.describe() in question
    assert VIEW.why_not("attack 8H") in heard[1][-1]["content"]
    assert [m["role"] for m in heard[2]] == ["system", *["user", "assistant"] * 2, "user"]
    assert agent.report_counts() == {"calls": 3, "retries": 2, "illegal": 1, "unreadable": 1}


@pytest.mark.parametrize(("reply", "cause"), [("attack 2C", "illegal"), ("7H or AS", "output")])
def test_it_gives_up_after_its_retries(reply, cause):
    agent, heard = scripted(reply, reply, "7H", retries=1)
    with pytest.raises(AgentError, match="no legal move in 2 tries") as caught:
        agent.act(VIEW)
    assert (caught.value.cause, len(heard)) == (cause, 2)


def test_every_move_is_a_new_chat_and_a_forced_one_is_none():
    agent, heard = scripted("7H", "7H")
    assert agent.act(VIEW) == agent.act(VIEW) and heard[0] == heard[1]
    assert agent.act(Game.from_position(hands=["7H", "8H"], trump="S").view(0)) == "attack 7H"
    assert agent.report_counts()["calls"] == 0


def test_a_server_gets_the_settings_and_no_key_that_was_not_named(server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}\nAuthorization: {KEY}")
    with closing(load(f"{server.agent},temperature=0,max_tokens=9")) as agent:
        assert agent.act(VIEW) == "attack AS"
    ((path, headers, request),) = server.requests
    assert path == "/v1/chat/completions" and KEY not in str(headers)
    assert "Authorization" not in headers
    del request["messages"]
    assert request == {"model": "tiny:1b", "temperature": 0, "max_tokens": 9}
    counts = agent.report_counts()
    assert (counts["prompt_tokens"], counts["completion_tokens"]) == (100, 7)


def test_a_named_key_is_sent_and_never_shown(server, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY + "\n")
    answers = iter([completion(f"{KEY} it is"), (401, f"{KEY}, {KEY.replace('/', chr(92) + '/')}")])
    server.fault = lambda request: next(answers)
    with closing(load(f"{server.agent},key_env=MY_KEY")) as agent:
        with pytest.raises(AgentError, match="status 401") as caught:
            agent.act(VIEW)
        shown = [traceback.format_exception(caught.value), agent.transcript, pickle.dumps(agent)]
    assert server.requests[0][1]["Authorization"] == f"Bearer {KEY}"
    assert "0123456789" not in str(shown) and caught.value.__context__ is None


def test_a_busy_or_slow_server_is_asked_again(server):
    def hang():
        woken.wait(30)

    woken, faults = threading.Event(), iter([lambda: (429, {}), lambda: (503, ""), hang])
    server.fault = lambda request: next(faults, woken.set)()
    with closing(load(f"{server.agent},timeout=1")) as agent:
        assert agent.act(VIEW) == "attack AS"
    assert agent.report_counts()["server_retries"] >= 3 and agent.report_counts()["calls"] == 1


@pytest.mark.parametrize(
    ("answer", "says", "requests"),
    [
        ((429, "slow down"), "429: 'slow down'", 2),
        ((400, "\x1b[2J too long"), r"400: '\\x1b", 1),
        ((307, ""), "307", 1),
        ((200, "<html>"), "other than a chat completion", 1),
        ((200, {"choices": []}), "other than a chat completion", 1),
        (completion(["a", "list"]), "other than a chat completion", 1),
    ],
)
def test_a_servers_fault_is_not_the_models(server, answer, says, requests):
    server.fault = lambda request: answer
    agent = load(f"{server.agent},server_retries=1")
    with closing(agent), pytest.raises(AgentError, match=says) as caught:
        agent.act(VIEW)
    assert (caught.value.cause, len(server.requests)) == ("error", requests)


def test_a_server_that_has_gone_is_named():
    with chat_server() as server:
        agent = load(f"{server.agent},server_retries=0")
    with closing(agent), pytest.raises(AgentError, match=r"127\.0\.0\.1.*cannot be reached"):
        agent.act(VIEW)


def test_a_reply_that_was_cut_off_is_counted_and_not_played(server):
    answers = iter([completion("Move: attack 7H", "length"), completion(None), None])
    server.fault = lambda request: next(answers)
    with closing(load(server.agent)) as agent:
        assert agent.act(VIEW) == "attack AS"
    assert [agent.report_counts()[name] for name in ("cut_off", "unreadable")] == [1, 1]


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ("", "needs a model and a url"),
        (",url=127.0.0.1:1", "url must be"),
        (",url=http://me:0123456789@127.0.0.1:1", "no password"),
        (",url=http://127.0.0.1:1?key=0123456789", "no password or query"),
        (f",url=http://127.0.0.1:1,key_env={KEY}", "name of an environment variable"),
        (f",url=http://127.0.0.1:1,api_key={KEY}", "unknown setting"),
        (",url=http://127.0.0.1:1,max_tokens=0", "max_tokens"),
    ],
)
def test_a_bad_setting_is_refused_without_showing_a_secret(settings, says, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1")
    with pytest.raises(SettingError, match=says) as caught:
        load(f"llm:model=m{settings}")
    assert "0123456789" not in str(caught.value)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(MissingExtraError, match=r"\[llm\]"):
        load("llm:model=m,url=http://127.0.0.1:1")
