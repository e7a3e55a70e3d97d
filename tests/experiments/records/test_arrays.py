import json
import random

import numpy as np
import pytest

from durak_env import Game, Rules, ViewBatch, env
from durak_experiments import evaluate
from durak_experiments.records import Record, RecordError, export_arrays, read_records, to_arrays
from tests.env.playing import play_on
from tests.experiments.records.games import played

RULES = Rules(players=3, variant="perevodnoy")
RECORDS = [played(RULES, seed) for seed in range(3)]


@pytest.mark.parametrize("forced", [False, True])
def test_the_arrays_are_what_the_environment_shows_in_the_same_games(forced):
    arrays, row = to_arrays(RECORDS, history=2, forced=forced), 0
    aec = env(rules=RULES, history=2, skip_forced=not forced)
    for index, record in enumerate(RECORDS):
        aec.reset(options={"game": record.game.rewound()})
        rows = slice(row, row + np.count_nonzero(arrays["games"] == index))
        for row in range(rows.start, rows.stop):
            seen = aec.last()[0]
            assert aec.agent_selection == f"player_{arrays['seats'][row]}"
            assert (seen["observation"] == arrays["observations"][row]).all()
            assert (seen["action_mask"] == arrays["masks"][row]).all()
            aec.step(arrays["actions"][row])
        assert all(aec.terminations.values())
        seats = arrays["seats"][rows].tolist()
        assert arrays["outcomes"][rows].tolist() == [aec.rewards[f"player_{s}"] for s in seats]
        assert arrays["last"][rows].tolist() == [
            s not in seats[k + 1 :] for k, s in enumerate(seats)
        ]
        row += 1


def test_one_agents_decisions_can_be_kept():
    every, own = to_arrays(RECORDS), to_arrays(RECORDS, agent="Аня")
    assert (own["actions"] == every["actions"][every["seats"] == 0]).all()
    assert set(own["agent_names"][own["agents"]]) == {"Аня"}


def test_an_unfinished_game_has_no_outcome():
    arrays = to_arrays([played(moves=0), played(moves=9)])
    assert len(arrays["outcomes"])
    assert np.isnan(arrays["outcomes"]).all()


def test_the_file_holds_the_same_arrays_and_needs_no_pickle(tmp_path):
    records = [*RECORDS, played(RULES, moves=0)]
    arrays = to_arrays(records)
    assert export_arrays(tmp_path / "a.npz", iter(records)) == len(arrays["actions"])
    with np.load(tmp_path / "a.npz", allow_pickle=False) as stored:
        assert set(stored) == set(arrays)
        for name, array in arrays.items():
            np.testing.assert_array_equal(stored[name], array, strict=True)
        assert json.loads(stored["about"].item())["rules"] == RULES.to_dict()


@pytest.mark.parametrize(
    ("records", "agent", "says"),
    [([], None, "no games"), (RECORDS, "bib", "'bob'"), ([*RECORDS, played()], None, "game 4 has")],
)
def test_a_refused_export_leaves_no_file(records, agent, says, tmp_path):
    with pytest.raises(RecordError, match=says):
        export_arrays(tmp_path / "a.npz", records, agent=agent)
    assert not list(tmp_path.iterdir())


def deals_of(arrays):
    return json.loads(arrays["about"].item())["deals"]


def test_the_arrays_say_which_deals_they_hold(tmp_path):
    records = []
    for purpose, seed, games in [("training", 7, 4), ("evaluation", 0, 2)]:
        path = tmp_path / purpose
        evaluate("greedy", "random", games=games, seed=seed, purpose=purpose, records=path)
        records += read_records(path)
    training = {"purpose": "training", "seed": 7, "games": 4}
    assert deals_of(to_arrays(records[:4])) == [training]
    export_arrays(tmp_path / "a.npz", records, for_training=False)
    with np.load(tmp_path / "a.npz") as stored:
        assert deals_of(stored) == [training, {"purpose": "evaluation", "seed": 0, "games": 2}]


def test_deals_of_unknown_origin_and_too_many_seeds_are_counted_together(monkeypatch):
    monkeypatch.setattr("durak_experiments.records.arrays._MAX_SEEDS", 1)
    notes = [{"seed": 1}, {"seed": 2}, {"seed": 1}, {"purpose": [], "seed": {}}, {}]
    arrays = to_arrays(Record(RECORDS[0].game, RECORDS[0].agents, info) for info in notes)
    assert [tuple(row.values()) for row in deals_of(arrays)] == [(None, 1, 2), (None, None, 3)]


def test_tokens_are_those_of_each_decisions_view(tmp_path):
    game = play_on(Game(seed=2), random.Random(0), 40)
    export_arrays(tmp_path / "a.npz", [Record(game, ["a", "b"])], forced=True, tokens=30)
    with np.load(tmp_path / "a.npz") as arrays:
        assert arrays["tokens"].shape == (40, 30, 4)
        for row in (0, 39):
            moment = game.rewound(row)
            tokens, (length,) = ViewBatch.of([moment.view(moment.to_play)]).tokens(30)
            assert arrays["token_lengths"][row] == length
            assert arrays["tokens"][row].tolist() == tokens[0].tolist() + [[0] * 4] * (30 - length)
