"""A model knows its feature function by what it computes."""

import dataclasses

import numpy as np
import pytest

from durak_agents import load
from durak_agents.loading.identity import Origin, trusted
from durak_agents.networks.feature_probe import feature_probe
from durak_env import ModelError, Rules
from tests.agents.networks.models import random_model


def sizes(fields):
    return fields["hand_sizes"] / 6


def noisy(scale):
    random = np.random.default_rng(scale)
    return lambda fields: scale * sizes(fields) + random.normal(0, 0.1, sizes(fields).shape)


def written(folder, features):
    model = random_model(features="mine.py:sizes", feature_width=2)
    probe = feature_probe(model.rules, 0, features)
    dataclasses.replace(model, feature_probe=probe).write(folder / "model.safetensors")
    return folder


def test_what_stored_models_hold_is_what_every_release_computes():
    assert feature_probe([Rules()], 0, sizes) == pytest.approx((1.1545602, 1.1745152), rel=1e-6)


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        (lambda fields: sizes(fields) * 1.01, "column 0 and 1 more"),
        (lambda fields: sizes(fields)[:, ::-1], "column 0 and 1 more"),
        (lambda fields: sizes(fields) * [1, -1], "column 1 from"),
        (lambda fields: sizes(fields) * (fields["talon_size"][:, None] != 0), "column 0"),
    ],
    ids=["rescaled", "swapped", "one negated", "in the endgame"],
)
def test_changed_features_are_refused_unless_trusted(tmp_path, changed, words):
    path = written(tmp_path, sizes)
    for name, settings in [(path, {}), ("champion", {"model": path})]:
        with pytest.raises(ModelError, match=rf"{words}.*mine\.py:sizes.*trust_agents=true"):
            load(name, features=changed, **settings)
        with pytest.warns(UserWarning, match=words):
            load(name, features=changed, trust_agents=True, **settings)


def test_a_new_name_rounding_and_noise_are_no_change(tmp_path, recwarn):
    load(written(tmp_path, sizes), features=lambda f: f["hand_sizes"] * np.float32(1 / 6))
    load(written(tmp_path, noisy(1)), features=noisy(1))
    assert not recwarn
    with pytest.raises(ModelError, match="differ"):
        load(tmp_path, features=noisy(2))


@pytest.mark.parametrize("name", ["runs/mine:features=f.py:g", "champion:model=m,features=f.py:g"])
def test_trusting_a_model_does_not_make_it_another_agent(name):
    assert trusted(name) == f"{name},trust_agents=true" == trusted(trusted(name))
    assert Origin.of(trusted(name))() == Origin.of(name)()


def test_trust_is_added_to_no_other_name():
    for name in ("greedy", "runs/mine", "bot.py:Bot:features=3", "exec:bot a:features=3"):
        assert trusted(name) == name
