import json

import numpy as np
import pytest
import torch

from durak_env import SettingError
from durak_experiments import evaluate, train
from tests.experiments.training.runs import both, tiny, weights


def logged(folder):
    rows = list(map(json.loads, (folder / "figures.jsonl").read_text().splitlines()))
    assert {row.pop("version") for row in rows} == {1}
    return rows


def events(rows):
    return [(row["event"], row["steps"]) for row in rows]


@both
def test_the_callback_and_the_file_get_the_same_figures(tmp_path, algo):
    seen = []
    result = train(tiny(algo), tmp_path / "watched", callback=seen.append)
    assert events(seen) == [("curve", 0), ("update", 256), ("update", 512), ("curve", 512)]
    assert seen == logged(tmp_path / "watched")
    assert 0 < seen[1]["seconds"] < seen[2]["seconds"] and seen[1]["loss"] != seen[2]["loss"]
    assert seen[-1]["score/random"] == seen[-1]["validation_score"] == result.validation_score
    train(tiny(algo), tmp_path / "alone")
    assert np.array_equal(weights(tmp_path / "alone"), weights(tmp_path / "watched"))


def test_the_validation_score_is_the_mean_on_validation_deals(tmp_path):
    def expected(*opponents):
        each = (evaluate(tmp_path, name, games=60, purpose="validation") for name in opponents)
        return pytest.approx(np.mean([result.score for result in each]))

    first = train(tiny(eval_against=["random", "greedy"], curve_games=60), tmp_path)
    assert first.validation_score == expected("random", "greedy")
    rescored = train(tiny(curve_games=60), tmp_path, resume=True)
    assert rescored.validation_score == expected("random") != first.validation_score
    assert train(tiny(eval_against=[]), tmp_path, resume=True).validation_score is None


@both
@pytest.mark.parametrize("answer", [bool, np.bool_, torch.tensor])
def test_a_callback_stops_the_run_which_is_saved_and_scored(tmp_path, algo, answer):
    settings = tiny(algo, steps=10**6)
    result = train(settings, tmp_path, callback=lambda figures: answer(figures["steps"] < 500))
    assert (result.steps, result.stopped, result.interrupted) == (512, True, False)
    assert events(logged(tmp_path))[-2:] == [("update", 512), ("curve", 512)]
    assert result.scores["random"].wins == evaluate(tmp_path, "random", games=20).wins
    assert not train(tiny(algo, steps=768), tmp_path, resume=True).stopped


@both
@pytest.mark.parametrize("error", [OSError("its own"), KeyboardInterrupt()])
def test_a_callback_that_raises_leaves_a_run_that_resumes(tmp_path, algo, error):
    def failing(figures):
        if figures["steps"]:
            raise error

    with pytest.raises(type(error)) as raised:
        train(tiny(algo), tmp_path, callback=failing)
    assert raised.value is error
    seen = []
    train(out=tmp_path, resume=True, callback=seen.append)
    assert events(seen) == [("update", 512), ("curve", 512)]
    assert events(logged(tmp_path)) == [("curve", 0), ("update", 256), *events(seen)]


def test_figures_from_after_the_last_checkpoint_are_dropped_on_resuming(tmp_path):
    train(tiny(), tmp_path)
    before = logged(tmp_path)
    with (tmp_path / "figures.jsonl").open("a") as file:
        file.write('{"version": 1, "event": "update", "steps": 768}\n{"version": 1, "eve')
    seen = []
    train(tiny(steps=768), tmp_path, resume=True, callback=seen.append)
    assert logged(tmp_path) == before + seen


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"progress": print}, "callback="),
        ({"callback": "print"}, "one dict of figures"),
        ({"callback": lambda steps, figures: None}, "one dict of figures"),
    ],
)
def test_a_function_that_could_never_be_called_is_refused(tmp_path, given, words):
    with pytest.raises(SettingError, match=words):
        train(tiny(), tmp_path / "run", **given)
    assert not (tmp_path / "run").exists()
