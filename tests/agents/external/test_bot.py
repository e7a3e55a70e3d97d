import copy
import json
import shlex
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest

from durak_agents import load
from durak_agents.external.bot import describe
from durak_agents.external.conversation import SHOWN_CHATTER, BotError
from durak_env import AgentError, Game, Rules, SettingError
from tests.agents.external.programs import assert_all_end, program

EXAMPLE = Path(__file__).parents[3] / "examples" / "bots" / "cheapest.js"


def opening_view():
    game = Game(seed=1)
    return game.view(game.to_play)


@pytest.mark.skipif(shutil.which("node") is None, reason="needs Node.js")
def test_the_javascript_example_plays_as_greedy_does():
    greedy = load("greedy")
    with closing(load(f'exec:node "{EXAMPLE}"')) as bot:
        for seed in range(3):
            game = Game(Rules(players=2 + seed, variant="perevodnoy", show_trump=True), seed)
            while not game.is_over:
                view = game.view(game.to_play)
                assert bot.act(view) == greedy.act(view)
                game.play(greedy.act(view))


def test_a_bot_is_told_the_rules_and_then_its_view_and_moves(tmp_path):
    view = opening_view()
    with closing(load(program("spy", tmp_path / "heard"), seed=5)) as bot:
        assert bot.act(view) == view.legal_moves()[0]
    start, move = map(json.loads, (tmp_path / "heard").read_text().splitlines())
    rules = Rules().to_dict()
    assert start == {"type": "start", "protocol": 1, "seed": 5, "seat": view.seat, "rules": rules}
    assert set(move) == {"type", "view", "legal"}
    assert move["view"]["hand"] == [str(card) for card in view.hand]
    assert move["legal"] == [str(legal) for legal in view.legal_moves()]


@pytest.mark.parametrize("history", [{}, {"history": 3}])
def test_a_bot_that_asks_for_its_observation_is_sent_it(tmp_path, history):
    view, wishes = opening_view(), json.dumps({"observation": True} | history)
    with closing(load(program("wishes", tmp_path / "heard", wishes))) as bot:
        bot.act(view)
    move = json.loads((tmp_path / "heard").read_text().splitlines()[1])
    assert move["observation"] == view.observation(**history).tolist()
    assert move["action_mask"] == view.action_mask().tolist()
    assert [str(view.rules.move(action)) for action in move["actions"]] == move["legal"]


def test_a_history_past_the_limit_is_the_bots_fault(tmp_path):
    name = program("wishes", tmp_path / "heard", '{"observation": true, "history": 33}')
    with closing(load(name)) as bot, pytest.raises(BotError, match=r"history.*32"):
        bot.act(opening_view())


def test_what_a_bot_is_told_does_not_change_with_the_hidden_cards():
    game, player = Game(Rules(players=3), seed=2), load("random", seed=0)
    while not game.is_over:
        view = game.view(game.to_play)
        assert describe(view.sample_game(seed=1).view(view.seat)) == describe(view)
        game.play(player.act(view))


@pytest.mark.parametrize(
    ("fault", "cause", "says"),
    [
        ("exit", "exit", "exited with status 3"),
        ("flood", "output", "more than 65,536 bytes"),
        ("flood-log", "output", "more than 1,000,000 bytes"),
        ("chat", "output", "thinking"),
        ("no-move", "output", "must be one of"),
        ("illegal", "illegal", "must be one of"),
    ],
)
def test_each_fault_has_its_cause_every_time(fault, cause, says, capsys):
    with closing(load(program(fault))) as bot:
        for _ in range(2):
            with pytest.raises(BotError, match=says) as failure:
                bot.act(opening_view())
            assert failure.value.cause == cause
    assert len(capsys.readouterr().err) < SHOWN_CHATTER + 100


def test_a_hanging_bot_is_ended_with_its_children(tmp_path):
    bot = load(program("hang-with-a-child", tmp_path / "pids"), time_limit=1)
    with pytest.raises(BotError, match="no answer within 1 s"):
        bot.act(opening_view())
    assert_all_end(tmp_path / "pids")


def test_a_bot_that_exits_between_games_is_started_again():
    view = opening_view()
    with closing(load(program("one-move"))) as bot:
        for seed in range(3):
            bot.reset(seed)
            assert bot.act(view) in view.legal_moves()


def test_a_copy_has_its_own_process_and_its_log_is_passed_on(capsys):
    view = opening_view()
    with closing(load(program("log"))) as bot:
        bot.act(view)
        with closing(copy.deepcopy(bot)) as other:
            other.act(view)
    assert capsys.readouterr().err == "a thought\n" * 2


def test_no_shell_sees_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(load(program("spy") + " $HOME; touch made > also")) as bot:
        bot.act(opening_view())
    assert [path.name for path in tmp_path.iterdir()] == ["$HOME;"]


@pytest.mark.parametrize(
    ("name", "says"),
    [("exec:", "needs a command"), ("exec:./absent", "cannot run"), ('exec:a "b', "quotation")],
)
def test_a_command_that_cannot_run_is_refused_on_loading(name, says):
    with pytest.raises(AgentError, match=says):
        load(name)


@pytest.mark.parametrize("limit", [0, -1, float("nan"), float("inf"), "1", True])
def test_a_time_limit_is_a_positive_number(limit):
    with pytest.raises(SettingError, match="time_limit"):
        load(program("none"), time_limit=limit)


def test_a_program_is_started_by_the_path_at_which_it_was_found(monkeypatch):
    """On Windows that is how `npx` becomes `npx.cmd`."""
    monkeypatch.setattr("shutil.which", {"launcher": sys.executable}.get)
    bot = load(program("none").replace(shlex.quote(sys.executable), "launcher", 1))
    view = Game.from_position(hands=["7H 9D", "8H 6C"], trump="S").view(0)
    assert bot.act(view) in view.legal_moves()
    bot.close()


def test_a_bot_hears_of_teams_only_where_there_are_some(tmp_path):
    for teams in (True, False):
        game = Game(Rules(players=4, teams=teams), seed=1)
        with closing(load(program("spy", tmp_path / f"heard-{teams}"))) as bot:
            bot.act(game.view(game.to_play))
        start = json.loads((tmp_path / f"heard-{teams}").read_text().splitlines()[0])
        assert start["rules"].get("teams") is (teams or None)
