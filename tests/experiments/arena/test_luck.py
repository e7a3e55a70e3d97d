"""Scores with the luck of the cards removed by a critic."""

import json
import zlib

import numpy as np
import pytest

from durak_env import AgentError, ModelError, Player, Positions, Rules, SettingError, preset
from durak_experiments import evaluate, sprt
from durak_experiments.arena.playing import luck
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.schedule import Chunk, Table
from durak_experiments.arena.statistics.sequential import Evidence
from durak_experiments.cli.main import main
from durak_experiments.exploit.deals import all_deals

DRAWING = Rules(deck=6, suits=2, hand_size=1, first_attacker=0, trump="S")  # three hidden cards


class Wrong:
    """Its values hang on every card, the talon's order included, and mean nothing."""

    def values(self, positions):
        keys = np.array([zlib.crc32(state.tobytes()) for state in positions.state()])
        return 3 * np.sin(keys[:, None] * np.arange(1.0, 1 + positions.rules.players)) + 0.5


class Answering:
    def __init__(self, values):
        self.values = values


def every_game(rules):
    """Each deal twice, with `expert` in seat 0 and then in seat 1, against `greedy`."""
    games = all_deals(rules)[0].repeat(2)
    sides = np.arange(len(games)) % 2
    rewards = games.play_out(["expert", "greedy"], 0, seating=np.stack([sides, 1 - sides], 1))
    return games, (1 + rewards[np.arange(len(games)), sides].mean()) / 2


def test_the_luck_of_draws_sums_to_zero_over_all_deals_whatever_the_critic(monkeypatch):
    samples = luck._samples
    monkeypatch.setattr(luck, "_samples", lambda game, key: list(samples(game, key))[2:])
    games = every_game(DRAWING)[0]
    table = Table(DRAWING, (0, 1), len(games) // 2, 0)
    judge = luck.Luck(
        Entrant.of(Wrong()), {0: Player("expert", DRAWING), 1: Player("greedy", DRAWING)}
    )
    found = judge.of(Chunk(0, table, range(table.deals)), list(map(games.game, range(len(games)))))
    assert found.std() > 0.02
    assert found.mean() == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize("rules", [preset("small"), DRAWING], ids=str)
def test_the_adjusted_score_is_the_exact_one_with_a_wrong_critic(rules):
    result = evaluate("expert", "greedy", rules, games=1500, critic=Wrong())
    assert result.adjusted_score != result.score
    assert result.adjusted_interval[0] < every_game(rules)[1] < result.adjusted_interval[1]


def test_what_really_came_is_judged_with_the_rest_of_the_talon_shuffled():
    games = Positions.deal(Rules(), 1, 0)
    games.play_out("greedy", 0)
    opening = games.game(0).rewound()
    deal, _, first_draw = list(luck._samples(games.game(0), 0))[:3]
    assert {deal.game(i).hands for i in range(len(deal))} == {opening.hands}
    for positions in (deal, first_draw):
        drawn = [positions.game(i) for i in range(len(positions))]
        assert len({game.hands for game in drawn}) == 1
        assert len({game.talon[0] for game in drawn}) == len(drawn) > 1


def test_a_wild_critic_keeps_within_the_bound_of_the_sequential_test(monkeypatch):
    games = Positions.deal(Rules(), 1, 0).repeat(2)
    games.play_out("greedy", 0)
    real, other = Positions.deal(Rules(), 1, 1), Positions.deal(Rules(), 1, 2)
    monkeypatch.setattr(luck, "_samples", lambda game, key: [real, other] * 20)
    critic = Answering(
        lambda p: np.where((p.state() == real.state()).all(1), 9, -9)[:, None] * [1, 1]
    )
    chunk = Chunk(0, Table(Rules(), (0, 1), 1, 0), range(1))
    found = luck.Luck(Entrant.of(critic), {}).of(chunk, [games.game(0), games.game(1)])
    assert found.tolist() == [luck.MAX_LUCK]


def test_the_error_rate_holds_for_scores_that_are_rarely_as_far_out_as_luck_can_take_them():
    random, rare = np.random.default_rng(0), 0.02
    usual = (0.5 + rare * luck.MAX_LUCK) / (1 - rare)  # The mean is then 0.5.
    verdicts = []
    for _ in range(1000):
        evidence = Evidence(0.5, 0.6, 0.05, 0.05, luck.MAX_LUCK)
        evidence.add(np.where(random.random(2000) < rare, -luck.MAX_LUCK, usual))
        assert np.isfinite(evidence.ratios).all()
        verdicts.append(evidence.verdict)
    assert verdicts.count("better") <= 50


def test_a_critic_changes_no_game_and_without_one_nothing_is_added(tmp_path):
    plain = evaluate("expert", "random", DRAWING, games=80, out=tmp_path / "plain").to_dict()
    judged = evaluate("expert", "random", DRAWING, games=80, critic=Wrong()).to_dict()
    assert judged.keys() - plain.keys() == {"critic", "adjusted_score", "adjusted_interval"}
    assert [name for name in plain if plain[name] != judged[name]] == ["agents"]
    for file in ("plan.json", "chunks.log", "results.json"):
        assert not any(
            word in (tmp_path / "plain" / file).read_text() for word in ("critic", "luck")
        )


def test_workers_and_resuming_change_nothing(tmp_path):
    def run(**options):
        return sprt("expert", "random", DRAWING, elo1=2, games=200, critic=Wrong(), **options)

    whole, log = run(out=tmp_path), tmp_path / "chunks.log"
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:2]))
    assert run(out=tmp_path, resume=True, workers=2) == whole
    assert whole.llr != sprt("expert", "random", DRAWING, elo1=2, games=200).llr
    with pytest.raises(SettingError, match="begun with critic"):
        sprt("expert", "random", DRAWING, elo1=2, games=200, out=tmp_path, resume=True)


@pytest.mark.filterwarnings("ignore:the model net-v2 was trained with teams")
@pytest.mark.parametrize("flags", ["", "--players 3", "--players 4 --teams --partner greedy"])
def test_the_command_judges_by_net_and_gives_both_scores(flags, capsys):
    assert main(f"eval expert greedy --games 2 {flags} --critic --json".split()) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["critic"], result["agents"][-1]["kind"]) == ("net", "built-in")
    assert 0 < abs(result["adjusted_score"] - result["score"]) < 1


def test_a_users_bot_is_asked_nothing_more_and_may_forfeit():
    class Quitter:
        asked = 0

        def act(self, view):
            Quitter.asked += 1
            return "resign"

    result = evaluate(Quitter(), "greedy", games=2, seed=0, critic="net", forfeits=True)
    assert (Quitter.asked, result.losses) == (2, 2)
    assert "with the luck removed by net: score" in str(result)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"critic": "greedy"}, SettingError, "greedy cannot be a critic"),
        ({"critic": "ismcts"}, SettingError, "ismcts cannot be a critic"),
        ({"critic": "exec:true"}, SettingError, "cannot be a critic"),
        ({"critic": True}, SettingError, "cannot be a critic"),
        ({"critic": "net-v2"}, ModelError, "the critic net-v2: the model net-v2 was trained with"),
        (
            {"critic": Answering(lambda p: np.zeros(len(p)))},
            AgentError,
            r"shape \(2, 2\), not \(2,\)",
        ),
        (
            {"critic": Answering(lambda p: p.rewards * np.nan)},
            AgentError,
            "must return finite numbers",
        ),
        ({"critic": Answering(lambda p: 1 / 0)}, AgentError, "values failed: ZeroDivision"),
        ({"critic": Wrong(), "starts": Positions.deal(DRAWING)}, SettingError, "fixed order"),
    ],
)
def test_a_bad_critic_is_refused_before_anything_is_written(options, error, words, tmp_path):
    with pytest.raises(error, match=words):
        evaluate("expert", "greedy", DRAWING, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
